"""What `run` and `evaluate` share: turning the caller's objects into files and flags for otiumctl."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .client import Client, Finished
from .errors import Finding, WorkflowError
from .options import Document, flags_of
from .progress import Display, display_for_this_process

# pyarrow is slow to import, and a job whose `items` is a path does not need it.
lazy from .frames import frame_of
lazy from .frames.frame import Frame


def operand(path: str | os.PathLike[str]) -> str:
    """A path that otiumctl cannot take for a flag, or for standard input. `~` is expanded, as a shell would."""
    text = os.path.expanduser(path)
    return f"./{text}" if text.startswith("-") else text


class Job:
    """Takes its own keywords out of `options`. Those that are left become flags."""

    def __init__(self, scratch: Path, items: object, options: dict[str, Any]) -> None:
        variables = {"OTIUM_API_URL": options.pop("server", None), "OTIUM_TOKEN": options.pop("key", None)}
        display = Display() if options.pop("quiet", False) else display_for_this_process()
        self.client = Client(
            scratch, display, {name: text for name, text in variables.items() if text is not None}
        )
        self.options = options
        self.scratch = scratch
        self._written: set[str] = set()
        for name in options.keys() & {"out", "config", "state", "files_root"}:
            options[name] = operand(options[name])
        if "assets" in options:
            options["assets"] = self.file_of(options["assets"], "assets")

        self.frame: Frame | None = None
        self._stdin = None
        if isinstance(items, str | os.PathLike):
            self._items = operand(items)
        else:
            self.frame = frame_of(items)
            self._items, self._stdin = "-", scratch / "items.parquet"
            self.frame.write_parquet(self._stdin)
            options.setdefault("files_root", ".")

    def file_of(self, document: Document, name: str) -> str:
        """Its path. A dict is first written to a file called `name`."""
        if not isinstance(document, Mapping):
            return operand(document)
        path = self.scratch / name
        path.write_text(
            json.dumps(dict(document), indent=2, ensure_ascii=False, default=str), encoding="utf-8"
        )
        self._written.add(str(path))
        return str(path)

    def run(self, command: Sequence[str], workflows: Sequence[str] = ()) -> Finished:
        """Runs `command` on the workflows' files and the items, with the options."""
        finished = self.client.run([*command, *workflows, self._items, *flags_of(self.options)], self._stdin)
        self.raise_findings(finished, workflows)
        return finished

    def raise_findings(self, finished: Finished, workflows: Sequence[str]) -> None:
        """Raises WorkflowError if the command failed for errors in one of those files."""
        if finished.status != 1:
            return
        flags = flags_of({"config": self.options["config"]}) if "config" in self.options else []
        for workflow in workflows:
            report = self.client.quietly().run(["workflow", "validate", workflow, "--json", *flags]).output
            findings = [
                self._finding(one, workflow) for one in json.loads(report or "{}").get("diagnostics", [])
            ]
            # The job may have had other products than `validate` knows, so an error counts only if both saw it.
            if any(f"error[{finding.code}]" in line for finding in findings for line in finished.remarks):
                raise WorkflowError(findings)

    def _finding(self, fields: Mapping[str, Any], workflow: str) -> Finding:
        place = (
            (None, None, None) if workflow in self._written else (workflow, fields["line"], fields["column"])
        )
        return Finding(fields["severity"], fields["code"], fields["message"], fields["path"], *place)


@contextmanager
def open_job(items: object, options: dict[str, Any]) -> Iterator[Job]:
    """The job's files, which hold the caller's data, are removed at the end."""
    with tempfile.TemporaryDirectory(prefix="otium-") as scratch:
        yield Job(Path(scratch), items, options)
