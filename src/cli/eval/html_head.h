#pragma once

#include <string_view>

namespace otium::cli {

// The start of the HTML report, up to its content. The policy lets the page load and run nothing.
inline constexpr std::string_view html_head = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Evaluation</title>
<style>
:root { color-scheme: light dark; --ink: #1c2230; --faint: #5d6678; --line: #dde1e9; --page: #fff; --accent: #2f5fd0;
        --good: #17703c; --bad: #b3261e; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9f0; --faint: #a0a8b8; --line: #343a48; --page: #14171e; --accent: #86a8ff;
          --good: #6fd394; --bad: #ff9a90; }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page); max-width: 72rem;
       margin: 2rem auto; padding: 0 1.25rem; }
h1 { margin-bottom: 0; }
h2 { margin-top: 2.5rem; }
h3 { margin: 2rem 0 .25rem; font-size: 1rem; }
.note, i { color: var(--faint); }
.note { margin: .25rem 0 .75rem; }
.scroll, .beside > div { overflow-x: auto; max-width: 100%; }
.beside { display: flex; flex-wrap: wrap; gap: 1rem 3rem; align-items: flex-start; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .35rem .7rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { font-weight: 600; white-space: nowrap; }
td { white-space: pre-line; overflow-wrap: break-word; max-width: 28rem; unicode-bidi: isolate; }
.number { text-align: right; white-space: nowrap; }
.badge { display: inline-block; min-width: 1.4em; border-radius: .7em; background: var(--accent); color: var(--page);
         font-size: .85em; font-weight: 600; line-height: 1.4; text-align: center; }
.right::before { content: "✓\a0"; color: var(--good); }
.wrong { color: var(--bad); }
.wrong::before { content: "✗\a0"; }
.matrix { font-size: .85rem; }
.matrix th { font-weight: 400; vertical-align: bottom; max-width: 16rem; overflow: hidden; text-overflow: ellipsis; }
.matrix th span { writing-mode: vertical-rl; rotate: 180deg; max-height: 12rem; overflow: hidden; text-overflow: ellipsis; }
.matrix td { border: 1px solid var(--line); text-align: center; white-space: nowrap; }
.hit { background: rgb(40 170 90 / var(--shade)); }
.miss { background: rgb(230 70 55 / var(--shade)); }
svg { width: 100%; max-width: 40rem; font-size: 12px; fill: var(--faint); }
.grid { stroke: var(--line); }
.dot { fill: var(--accent); }
.dot path { stroke: var(--accent); stroke-width: 2; }
.dot text { fill: var(--page); font-weight: 600; }
</style>
)html";

}  // namespace otium::cli
