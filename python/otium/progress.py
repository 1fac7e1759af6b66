"""Shows a job's progress and what otiumctl says about it: in a notebook, on a terminal or in a log."""

import html
import shutil
import sys
import time
from collections.abc import Mapping
from typing import Any

Event = Mapping[str, Any]  # a progress line of otiumctl's: total, ended, failed, cost_usd and remarks

BAR_WIDTH = 20
SECONDS_BETWEEN_LOG_LINES = 10


def format_cost(dollars: float | None) -> str:
    if dollars is None:
        return "unpriced"
    return f"${dollars:.6f}" if 0 < dollars < 0.01 else f"${dollars:,.2f}"


def describe(event: Event) -> str:
    cost = format_cost(event["cost_usd"])
    counts = f"{event['ended']:,}/{event['total']:,} done, {event['failed']:,} failed, {cost}"
    return "; ".join([counts, *event["remarks"]])


class Display:
    """This one shows nothing."""

    def show_progress(self, event: Event) -> None:
        pass

    def show_line(self, line: str) -> None:
        pass

    def end_progress(self) -> None:
        pass


class LogDisplay(Display):
    def __init__(self) -> None:
        self._logged_at = time.monotonic()
        self._logged = ""

    def show_progress(self, event: Event) -> None:
        line = describe(event)
        if line != self._logged and time.monotonic() - self._logged_at >= SECONDS_BETWEEN_LOG_LINES:
            self._logged, self._logged_at = line, time.monotonic()
            self.show_line(line)

    def show_line(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)


class TerminalDisplay(Display):
    """Redraws a bar. A remark can be longer than the line, so each is printed once, above the bar."""

    def __init__(self) -> None:
        self._remarks: list[str] = []

    def show_progress(self, event: Event) -> None:
        for remark in event["remarks"]:
            if remark not in self._remarks:
                self.show_line(remark)
        self._remarks = event["remarks"]
        filled = BAR_WIDTH * event["ended"] // max(event["total"], 1)
        line = f"{'█' * filled:░<{BAR_WIDTH}} {describe({**event, 'remarks': []})}"
        self._replace_line(line[: shutil.get_terminal_size().columns - 1])

    def show_line(self, line: str) -> None:
        self._replace_line(f"{line}\n")

    def end_progress(self) -> None:
        self._replace_line("")

    def _replace_line(self, text: str) -> None:
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


class NotebookDisplay(Display):
    """Keeps the bar and the text in one output of the cell. It needs no widgets, and is saved with the notebook."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._event: Event | None = None
        self._output: Any = None

    def show_progress(self, event: Event) -> None:
        if event != self._event:
            self._event = event
            self._draw()

    def show_line(self, line: str) -> None:
        self._lines.append(line)
        self._draw()

    def end_progress(self) -> None:
        if self._event:
            self._event = None
            self._draw()

    def _draw(self) -> None:
        text = "\n".join(self._lines)
        markup = f"<pre>{html.escape(text)}</pre>"
        if event := self._event:
            text += f"\n{describe(event)}"
            markup += f'<progress value="{event["ended"]}" max="{event["total"]}"></progress> '
            markup += html.escape(describe(event))
        forms = {"text/plain": text, "text/html": markup}
        if self._output is None:
            self._output = sys.modules["IPython.display"].display(forms, raw=True, display_id=True)
        else:
            self._output.update(forms, raw=True)


def display_for_this_process() -> Display:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return NotebookDisplay()
    return TerminalDisplay() if sys.stderr.isatty() else LogDisplay()
