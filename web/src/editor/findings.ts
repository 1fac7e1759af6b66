import { setDiagnostics } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { Finding } from "../api/types";

/** From a place to the end of its word. The compiler counts characters; the editor counts UTF-16 units. */
function rangeAt(text: Text, lineNumber: number, column: number) {
  const line = text.line(Math.min(Math.max(lineNumber, 1), text.lines));
  const offset = Array.from(line.text)
    .slice(0, column - 1)
    .join("").length;
  const word = /^(\$\{[^}]*\}|[^\s,:}]+)/.exec(line.text.slice(offset))?.[0] ?? "";
  return { from: line.from + offset, to: line.from + offset + word.length };
}

export function showFindings(view: EditorView, findings: Finding[]): void {
  const diagnostics = findings.map(({ severity, code, message, line, column }) => ({
    ...rangeAt(view.state.doc, line, column),
    severity: severity === "warn" ? ("warning" as const) : severity,
    source: code,
    message,
  }));
  view.dispatch(setDiagnostics(view.state, diagnostics));
}

export function jumpTo(view: EditorView, line: number, column = 1): void {
  const { from } = rangeAt(view.state.doc, line, column);
  view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
  view.focus();
}
