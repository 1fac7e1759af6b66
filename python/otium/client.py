"""Runs otiumctl."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import programs
from .errors import Error
from .progress import Display

# How otiumctl names a frame in its messages, which would mean nothing to the caller.
STANDARD_INPUT = re.compile("^((?:error: |warning: )?)standard input")
GAVE_UP = 4  # the exit status at --give-up-after


@dataclass
class Finished:
    """An otiumctl command that has ended."""

    status: int = 0
    output: str = ""
    remarks: list[str] = field(default_factory=list)  # standard error, up to any error
    error: list[str] = field(default_factory=list)  # the lines from "error: " on
    holds: list[str] = field(default_factory=list)  # what the job was last waiting for

    @property
    def message(self) -> str:
        """Why it failed."""
        text = "\n".join(self.error or self.remarks).removeprefix("error: ").partition("\n\nUsage: ")[0]
        if self.status == GAVE_UP:
            return "\n".join([text, *self.holds])
        if self.status < 0 or not text:
            return f"otiumctl ended with the status {self.status}\n{text}".strip()
        return text

    def checked_output(self) -> str:
        if self.status != 0:
            raise Error(self.message, self.status)
        return self.output


@dataclass
class Client:
    """`scratch` is a private folder that lasts as long as the job. Its name is kept out of what the user sees."""

    scratch: Path
    display: Display
    variables: Mapping[str, str]

    def run(self, arguments: Sequence[str], stdin: Path | None = None) -> Finished:
        """Shows standard error as it comes. On any exception, such as Ctrl-C, otiumctl is stopped and waited for."""
        finished = Finished()
        with (
            open(stdin or os.devnull, "rb") as input_file,
            tempfile.TemporaryFile("w+", encoding="utf-8", dir=self.scratch) as output,
            subprocess.Popen(
                [programs.path_of("otiumctl"), *arguments],
                stdin=input_file,
                stdout=output,
                stderr=subprocess.PIPE,
                env={**programs.environment(), **self.variables, "OTIUM_PROGRESS": "json"},
                encoding="utf-8",
                errors="replace",
            ) as process,
        ):
            assert process.stderr is not None
            try:
                self._follow(process.stderr, finished)
            except BaseException:
                process.terminate()
                self._follow(process.stderr, finished)
                raise
            finally:
                self.display.end_progress()
            finished.status = process.wait()
            output.seek(0)
            finished.output = output.read()
        return finished

    def quietly(self) -> Client:
        return Client(self.scratch, Display(), self.variables)

    def _follow(self, lines: Iterable[str], finished: Finished) -> None:
        for line in lines:
            if line.startswith('{"event":"progress"'):
                event = json.loads(line)
                finished.holds = event["remarks"] or finished.holds
                self.display.show_progress(event)
                continue
            if line.startswith(f"  results   {self.scratch}/"):
                continue
            text = line.rstrip("\n").replace(f"{self.scratch}/", "")
            text = STANDARD_INPUT.sub(r"\1the table", text)
            if finished.error or text.startswith("error: "):  # for the exception to show
                finished.error.append(text)
            else:
                finished.remarks.append(text)
                self.display.show_line(text)
