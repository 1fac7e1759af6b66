"""What `run` and `evaluate` raise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


class Error(Exception):
    """otiumctl refused the job, or could not finish it. The message and `exit_status` are its own."""

    def __init__(self, message: str, exit_status: int = 1) -> None:
        super().__init__(message)
        self.exit_status = exit_status


class Stopped(Error):
    """A limit stopped the job, or a step over the whole set failed. `results` is what the call would have returned."""

    def __init__(self, message: str, exit_status: int = 1, results: Any = None) -> None:
        super().__init__(message, exit_status)
        self.results = results


@dataclass(frozen=True)
class Finding:
    """A mistake in a workflow. One that was given as a dict has a `path`, but no file, line or column."""

    severity: str  # "error" or "warning"
    code: str
    message: str
    path: str | None  # such as "nodes.topic.body.messages[1].content"
    file: str | None
    line: int | None  # from 1, as is the column
    column: int | None

    def __str__(self) -> str:
        parts = [self.file, self.line, self.column] if self.file else [self.path]
        place = ":".join(str(part) for part in parts if part)
        return f"{place or 'workflow'}: {self.severity}[{self.code}]: {self.message}"


class WorkflowError(Error):
    """The workflow has errors, so nothing was spent. `findings` has them, and any warnings."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.findings = list(findings)

    def __reduce__(self) -> tuple[Any, ...]:
        return WorkflowError, (self.findings,)
