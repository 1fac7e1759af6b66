import { render } from "preact";
import { adoptOldDrafts } from "./screens/editor/drafts";
import { App } from "./shell/App";
import { ignoreSecondClicks } from "./shell/clicks";
import "./styles/index.css";

adoptOldDrafts();
ignoreSecondClicks();
render(<App />, document.body);
