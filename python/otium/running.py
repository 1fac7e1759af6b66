"""`otium.run`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol, Unpack, overload

from .client import Finished
from .errors import Stopped
from .job import Job, open_job
from .options import LOCAL_OPTIONS, Document, FilePath, RunOptions, given
from .runners import LocalRunner, Runner, ServerRunner


class Table(Protocol):
    """A pandas or Polars frame, or an Arrow table. Naming their types would need all three installed."""

    @property
    def shape(self) -> tuple[int, int]: ...


type Rows = list[dict[str, Any]]
type RowsOrPath = Sequence[Mapping[Any, Any]] | FilePath
type Items = Table | RowsOrPath


@overload
def run[TableKind: Table](
    workflow: Document, items: TableKind, **options: Unpack[RunOptions]
) -> TableKind: ...
@overload
def run(workflow: Document, items: RowsOrPath, **options: Unpack[RunOptions]) -> Rows: ...
@overload
def run(workflow: Document, items: Items, *, out: FilePath, **options: Unpack[RunOptions]) -> Path: ...
@overload
def run(
    workflow: Document, items: Items, *, dry_run: Literal[True], **options: Unpack[RunOptions]
) -> dict[str, Any]: ...
@overload
def run(workflow: Document, items: Items, *, explain: str | int, **options: Unpack[RunOptions]) -> str: ...
def run(workflow: Document, items: Items, **options: Any) -> Any:
    """Runs a workflow over the items, and returns them with its outputs, `status` and `error` as more columns.

    `workflow` is a file's path or a dict. `items` is a pandas or Polars frame, an Arrow table or a list of dicts,
    and the same kind comes back. The path of a file or a folder gives a list of dicts.

    The keywords are the flags of `otiumctl exec`, such as `model`, `backend`, `sample` and `max_cost`. With
    `server` and `key`, an otiumd does the work. Three keywords change what is returned: `out` writes the results
    to that file and returns its path, `dry_run=True` returns the estimate, and `explain` returns the story of
    the item with that id.

    A row that fails has its reason in `error`. WorkflowError is raised for mistakes in the workflow, Stopped at a
    limit, and Error for anything else that otiumctl refuses. Every answer is stored as it arrives, so after an
    interrupt or an edit the same call pays only for what is missing.
    """
    known = [*RunOptions.__annotations__, "out", "dry_run", "explain"]
    return run_job(workflow, items, given(options, known))[0]


@overload
def run_with_set_outputs[TableKind: Table](
    workflow: Document, items: TableKind, **options: Unpack[RunOptions]
) -> tuple[TableKind, dict[str, Any]]: ...
@overload
def run_with_set_outputs(
    workflow: Document, items: RowsOrPath, **options: Unpack[RunOptions]
) -> tuple[Rows, dict[str, Any]]: ...
@overload
def run_with_set_outputs(
    workflow: Document, items: Items, *, out: FilePath, **options: Unpack[RunOptions]
) -> tuple[Path, dict[str, Any]]: ...
def run_with_set_outputs(workflow: Document, items: Items, **options: Any) -> tuple[Any, dict[str, Any]]:
    """Returns what `run` does, and the output of each step with `scope: set`, by its key."""
    return run_job(workflow, items, given(options, [*RunOptions.__annotations__, "out"]))


def run_job(workflow: Document, items: Items, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    on_server = "server" in options
    if not on_server and "key" in options:
        raise TypeError(
            "key= is for server=; a provider's key goes in its usual variable, such as OPENAI_API_KEY, and that of backend= in OTIUM_BACKEND_API_KEY"
        )
    if on_server and (local := sorted(LOCAL_OPTIONS.intersection(options))):
        raise TypeError(f"{local[0]}= is for a job that runs here, and cannot go with server=")

    with open_job(items, options) as job:
        runner = ServerRunner(job, workflow) if on_server else LocalRunner(job, workflow)
        if "explain" in options:
            return runner.run().checked_output(), {}
        if options.get("dry_run"):
            return estimate(runner), {}

        # Failed rows then leave the exit status at 0. On a server, a limit is also what makes the same call
        # wait for the batch that an interrupt left running, and not submit another.
        options.setdefault("max_failed", "100%")
        finished, results = write_results(job, runner) if "out" in options else read_results(job, runner)
    if finished.status != 0:
        raise Stopped(finished.message, finished.status, results)
    return results, set_outputs_in(finished.output)


def estimate(runner: Runner) -> Any:
    finished = runner.run("--json")
    return json.loads(finished.output or finished.checked_output())  # bad rows are counted, with the status 1


def write_results(job: Job, runner: Runner) -> tuple[Finished, Path]:
    """Raises Error unless otiumctl wrote the file, as it also does when a limit stops it."""

    def written_at() -> int | None:
        return path.stat().st_mtime_ns if path.exists() else None

    path = Path(job.options["out"])
    earlier = written_at()
    finished = runner.run()
    if written_at() == earlier:
        finished.checked_output()
    return finished, path


def read_results(job: Job, runner: Runner) -> tuple[Finished, Any]:
    job.options |= {"out": job.scratch / "results.jsonl", "flat": True}
    finished, path = write_results(job, runner)
    with path.open("rb") as lines:
        if job.frame is None:
            return finished, [json.loads(line) for line in lines]
        document = runner.document()
        keeps_columns = "columns" not in document.get("result", {})
        id_column = job.options.get("id_column")
        return finished, job.frame.with_results(lines, id_column, keeps_columns, document["nodes"].keys())


def set_outputs_in(output: str) -> dict[str, Any]:
    steps = json.loads(output)["nodes"] if output else {}
    return {key: step.get("body") for key, step in steps.items()}
