"""A large workbook in and out through `otiumctl exec`."""

import datetime
import json
import subprocess
from pathlib import Path

import openpyxl
import xlsxwriter

from harness import program

from .backends import nginx
from .measure import MemoryWatch, metered
from .report import at_most, exactly, note, print_table
from .workload import Workload


def write_workbook(path: Path, workload: Workload) -> None:
    """With shared strings, as Excel writes them."""
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "topic", "received", "amount", "urgent"])
        for n, row in enumerate(workload.inputs(), start=1):
            received = datetime.date(2026, 1, 1) + datetime.timedelta(n % 365)
            sheet.write_row(n, 0, [row["text"], row["topic"], received, n / 100, n % 7 == 0])


def workbook(scratch: Path, rows: int = 500_000) -> None:
    """A large .xlsx in and out through `otiumctl exec` and one step."""
    workload = Workload(rows, classify=False)
    (scratch / "workflow.json").write_text(json.dumps(workload.document()))
    (scratch / "assets.json").write_text(json.dumps({"policy": workload.policies}))
    note(f"writing {rows:,} rows")
    write_workbook(scratch / "in.xlsx", workload)

    command = [str(program("otiumctl")), "exec", "workflow.json", "in.xlsx", "--assets=assets.json"]
    command += ["--model=small", "--out=out.xlsx"]
    with (
        nginx(scratch) as url,
        metered() as usage,
        subprocess.Popen([*command, f"--backend={url}"], cwd=scratch) as process,
        MemoryWatch(process) as memory,
    ):
        assert process.wait() == 0
    results = openpyxl.load_workbook(scratch / "out.xlsx", read_only=True)["results"]
    succeeded = sum("succeeded" in row for row in results.iter_rows(values_only=True))
    sizes = {
        f"{name}, MB": f"{(scratch / name).stat().st_size / 1e6:.0f}" for name in ("in.xlsx", "out.xlsx")
    }
    print_table([{"Rows": f"{rows:,}", **sizes, "Seconds": f"{usage.seconds:.1f}"}])
    print_table([exactly("Rows that succeeded", succeeded, rows), at_most("Peak MB", memory.peak_mb, 256)])
