import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { Decoration, EditorView, MatchDecorator, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const tint = (colour: string, share: number) => `color-mix(in srgb, var(${colour}) ${share}%, transparent)`;
const underline = (colour: string) => ({
  // The stock underlines are data: images, which the Content-Security-Policy forbids.
  backgroundImage: "none",
  textDecoration: `underline wavy var(${colour})`,
  textDecorationSkipInk: "none",
  textUnderlineOffset: "3px",
});

const surfaces = EditorView.theme({
  "&": { height: "100%", maxHeight: "inherit", color: "var(--text)", fontSize: "12.5px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", fontVariantLigatures: "none", lineHeight: "1.65" },
  "&.cm-editor .cm-content": { padding: "10px 0", caretColor: "var(--text)" },
  "&.cm-editor .cm-gutters": { background: "var(--surface)", color: "var(--faint)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { padding: "0 10px 0 14px" },
  "&.cm-editor .cm-activeLine": { background: "none" },
  "&.cm-editor.cm-focused .cm-activeLine": { background: tint("--text", 4) },
  ".cm-binding, .cm-binding *": { color: "var(--code-binding)" },
  "&.cm-editor .cm-lintRange-error": underline("--bad"),
  "&.cm-editor .cm-lintRange-warning": underline("--partial"),
  "&.cm-editor .cm-tooltip": {
    background: "var(--surface)",
    border: "1px solid var(--border)",
    boxShadow: "var(--floating)",
  },
  ".cm-diagnostic": { maxWidth: "480px", padding: "6px 10px", fontFamily: "var(--sans)" },
  "&.cm-editor .cm-panels": {
    background: "var(--sunken)",
    color: "var(--text)",
    borderColor: "var(--border)",
  },
  "&.cm-editor .cm-button, &.cm-editor .cm-textfield": {
    background: "var(--surface)",
    border: "1px solid var(--border)",
    borderRadius: "4px",
    fontSize: "12px",
  },
  "&.cm-editor .cm-collapsedLines": {
    background: "var(--sunken)",
    color: "var(--muted)",
    fontFamily: "var(--sans)",
  },
  // The stock ornaments are a character that few fonts have.
  "&.cm-editor .cm-collapsedLines:before, &.cm-editor .cm-collapsedLines:after": { content: "none" },
  "&.cm-editor .cm-deletedChunk": { background: tint("--bad", 10) },
  "&.cm-editor .cm-deletedChunk .cm-deletedText": { background: tint("--bad", 24) },
  "&.cm-editor.cm-merge-b .cm-changedLine": { background: tint("--good", 10) },
  "&.cm-editor.cm-merge-b .cm-changedText": { background: tint("--good", 24) },
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--code-key)" },
  { tag: [tags.string, tags.labelName, tags.typeName], color: "var(--code-string)" },
  { tag: tags.comment, color: "var(--muted)" },
  { tag: [tags.punctuation, tags.meta], color: "var(--muted)" },
]);

const bindingMatcher = new MatchDecorator({
  regexp: /(?<!\$)\$\{[^}\n]*\}/g,
  decoration: Decoration.mark({ class: "cm-binding" }),
});

const bindings = ViewPlugin.define(
  (view) => ({
    marks: bindingMatcher.createDeco(view),
    update(update: ViewUpdate) {
      this.marks = bindingMatcher.updateDeco(update, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

const indentMatcher = new MatchDecorator({
  regexp: /^[ -]+/g,
  decorate(add, from, to) {
    const depth = Math.min(to - from, 24);
    const style = `padding-left: calc(6px + ${depth}ch); text-indent: -${depth}ch`;
    add(from, from, Decoration.line({ attributes: { style } }));
  },
});

/** A long line wraps under its own start, so that the indentation still shows the structure. */
const hangingIndent = EditorView.decorations.of((view) => indentMatcher.createDeco(view));

export const theme = [surfaces, syntaxHighlighting(colours), bindings, hangingIndent];
