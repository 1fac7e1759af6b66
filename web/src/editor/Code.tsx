import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { unifiedMergeView } from "@codemirror/merge";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, highlightActiveLine, type KeyBinding, keymap, lineNumbers } from "@codemirror/view";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useLatest } from "../lib/hooks";
import { theme } from "./theme";

/** In a shadow root CodeMirror adopts its style sheets, where it would otherwise need inline styles allowed. */
function mount(host: HTMLElement, label: string, doc: string, extensions: Extension): EditorView {
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  const common = [
    lineNumbers(),
    yaml(),
    theme,
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": label }),
  ];
  return new EditorView({ root, parent: root, doc, extensions: [common, extensions] });
}

/** Left to replace a selection itself, Chromium writes an inline style, which the policy refuses. */
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** Escape frees Tab for a moment. It goes no further, lest it close a dialog and lose the text. */
const leaveWithTab: KeyBinding = {
  key: "Escape",
  run(view) {
    view.setTabFocusMode(2000);
    return true;
  },
};

interface EditorProps {
  label: string;
  text: string;
  hidden?: boolean;
  onChange: (text: string) => void;
  onView?: (view: EditorView) => void;
}

export function CodeEditor(props: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const latest = useLatest(props);
  const editor = useRef<EditorView>(null);
  useLayoutEffect(() => {
    if (!host.current) return;
    const view = mount(host.current, latest.current.label, latest.current.text, [
      history(),
      typingOverSelection,
      highlightActiveLine(),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab, leaveWithTab]),
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        const isFromOutside = transactions.some((change) => change.annotation(Transaction.remote));
        if (docChanged && !isFromOutside) latest.current.onChange(state.doc.toString());
      }),
    ]);
    editor.current = view;
    latest.current.onView?.(view);
    return () => view.destroy();
  }, [latest]);
  // The text can also change from outside: by a discard, or in another tab.
  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || view.state.doc.toString() === props.text) return;
    view.dispatch({
      changes: { from: 0, to: view.state.doc.length, insert: props.text },
      annotations: Transaction.remote.of(true),
    });
  }, [props.text]);
  return <div ref={host} class="code" hidden={props.hidden} />;
}

/** Read-only text; with `before`, what changed since that. */
export function CodeView({ label, text, before }: { label: string; text: string; before?: string }) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!host.current) return;
    const changes =
      before === undefined
        ? []
        : unifiedMergeView({
            original: before,
            mergeControls: false,
            collapseUnchanged: { margin: 3 },
            diffConfig: { scanLimit: 20_000, timeout: 500 },
          });
    const view = mount(host.current, label, text, [EditorState.readOnly.of(true), changes]);
    return () => view.destroy();
  }, [label, text, before]);
  return <div ref={host} class="code" />;
}
