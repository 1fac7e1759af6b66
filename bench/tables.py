"""Large tables through `otiumctl exec`."""

import csv
import json
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import program

from .backends import nginx
from .contenders import folder_bytes
from .measure import MemoryWatch, metered
from .report import Row, at_most, exactly, note, print_table
from .workload import Workload


@dataclass
class Pass:
    """One `exec`, from the start of its process to the end."""

    rows: int
    seconds: float
    peak_mb: float
    table_mb: float
    state_mb: float

    def row(self) -> Row:
        return {
            "Rows": f"{self.rows:,}",
            "CSV in, MB": f"{self.table_mb:,.0f}",
            "Seconds": f"{self.seconds:.1f}",
            "Rows/s": f"{self.rows / self.seconds:,.0f}",
            "Peak MB": f"{self.peak_mb:,.0f}",
            "State folder, MB": f"{self.state_mb:,.0f}",
        }


def run_exec(folder: Path, url: str, workload: Workload, rows: Iterable[dict[str, str]]) -> Pass:
    note(f"{workload.items:,} rows")
    folder.mkdir(exist_ok=True)
    (folder / "workflow.json").write_text(json.dumps(workload.document()))
    (folder / "assets.json").write_text(json.dumps({"policy": workload.policies}))
    with (folder / "in.csv").open("w", newline="") as table:
        writer = csv.DictWriter(table, ["text", "topic"])
        writer.writeheader()
        writer.writerows(rows)

    command = [str(program("otiumctl")), "exec", "workflow.json", "in.csv", "--assets=assets.json"]
    command += [f"--backend={url}", "--model=small", "--out=out.csv", "--state=state"]
    with (
        metered() as usage,
        subprocess.Popen(command, cwd=folder, stdout=2) as process,
        MemoryWatch(process) as memory,
    ):
        assert process.wait() == 0
    with (folder / "out.csv").open(newline="") as table:
        assert sum(row["status"] == "succeeded" for row in csv.DictReader(table)) == workload.items
    return Pass(
        rows=workload.items,
        seconds=usage.seconds,
        peak_mb=memory.peak_mb,
        table_mb=(folder / "in.csv").stat().st_size / 1e6,
        state_mb=folder_bytes(folder / "state") / 1e6,
    )


def spreadsheet(scratch: Path, rows: int = 1_000_000) -> None:
    """A large CSV in and out through `otiumctl exec` and one step, beside one a tenth of its size."""
    workloads = [Workload(size, classify=False) for size in (rows // 10, rows)]
    with nginx(scratch) as url:
        small, large = (run_exec(scratch / str(w.items), url, w, w.inputs()) for w in workloads)
    print_table([small.row(), large.row()])
    print_table([at_most("Peak MB", large.peak_mb, 256)])


def edited(workload: Workload, places: range) -> Iterator[dict[str, str]]:
    for place, row in enumerate(workload.inputs()):
        yield row | {"text": f"{row['text']} Edited."} if place in places else row


def repeat(scratch: Path, rows: int = 1_000_000, one_in: int = 100) -> None:
    """`otiumctl exec` on a large CSV, and again after an edit to one row in a hundred."""
    workload, edits = Workload(rows, classify=False), range(0, rows, one_in)
    folder, log = scratch / "job", scratch / "requests.log"
    with nginx(scratch, request_log=log) as url:
        first = run_exec(folder, url, workload, workload.inputs())
        first_calls = log.read_text().count("POST")
        second = run_exec(folder, url, workload, edited(workload, edits))
        second_calls = log.read_text().count("POST") - first_calls
    print_table(
        [
            {"": "The first run", "Calls": f"{first_calls:,}", **first.row()},
            {"": f"With {len(edits):,} rows edited", "Calls": f"{second_calls:,}", **second.row()},
        ]
    )
    print_table(
        [
            exactly("The repeat's calls", second_calls, len(edits)),
            at_most("Its share of the first run's time", second.seconds / first.seconds, 0.5, ".0%"),
            at_most("Peak MB, of either run", max(first.peak_mb, second.peak_mb), 256),
        ]
    )


def scoring(scratch: Path, rows: int = 1_000_000, labels: int = 77) -> None:
    """`otiumctl eval` of two models on a large labelled CSV, with the table of every row's answers."""
    workload = Workload(rows, classify=False)
    (scratch / "workflow.json").write_text(json.dumps(workload.document()))
    (scratch / "assets.json").write_text(json.dumps({"policy": workload.policies}))
    with (scratch / "in.csv").open("w", newline="") as table:
        writer = csv.DictWriter(table, ["text", "topic", "label"])
        writer.writeheader()
        writer.writerows(row | {"label": f"label {n % labels}"} for n, row in enumerate(workload.inputs()))

    (step,) = workload.document()["nodes"]
    command = [str(program("otiumctl")), "eval", "workflow.json", "in.csv", "--assets=assets.json"]
    command += ["--model=small", "--model=large", f"--expect={step}=label", "--out=out.csv", "--json"]
    with (
        nginx(scratch) as url,
        (scratch / "report.json").open("w") as report,
        metered() as usage,
        subprocess.Popen([*command, f"--backend={url}"], cwd=scratch, stdout=report) as process,
        MemoryWatch(process) as memory,
    ):
        assert process.wait() == 0
    variants = json.loads((scratch / "report.json").read_text())["variants"]
    print_table([{"Rows": f"{rows:,}", "Variants": len(variants), "Seconds": f"{usage.seconds:.1f}"}])
    print_table(
        [
            exactly("Answers scored", sum(one["scores"][0]["total"] for one in variants), 2 * rows),
            at_most("Peak MB", memory.peak_mb, 256),
        ]
    )
