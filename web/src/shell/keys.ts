import { useRef } from "preact/hooks";
import { useKeys } from "../lib/hooks";
import { go } from "../lib/location";
import { sectionsFor } from "./sections";
import { useSession } from "./session";

function isTyping(event: KeyboardEvent): boolean {
  const target = event.composedPath()[0] as HTMLElement;
  return target.isContentEditable || target.closest("input, textarea, select, dialog") !== null;
}

function moveFocus(by: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>(".row-link")];
  rows[rows.indexOf(document.activeElement as HTMLElement) + by]?.focus();
}

/** "g" and a letter opens a section; "j" and "k" walk the rows of a list. */
export function useNavigationKeys(): void {
  const sections = sectionsFor(useSession().account.admin);
  const previous = useRef("");
  useKeys((event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
    const section = previous.current === "g" && sections.find(({ key }) => key === event.key);
    previous.current = event.key;
    if (section) go(section.href);
    else if (event.key === "j") moveFocus(1);
    else if (event.key === "k") moveFocus(-1);
  });
}
