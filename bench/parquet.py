"""A large Parquet file through `otiumctl exec`."""

import json
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import otium.programs
from harness import program

from .backends import nginx
from .measure import memory_mb, metered
from .report import at_most, exactly, note, print_table
from .workload import Workload


def write_items(path: Path, workload: Workload) -> pa.Table:
    """In one row group, which is the hardest to read in little memory, and with three more typed columns."""
    table = pa.Table.from_pylist(list(workload.inputs()))
    numbers = pa.array(range(workload.items), pa.int64())
    table = table.append_column("number", numbers.cast(pa.int32()))
    table = table.append_column("at", numbers.cast(pa.timestamp("ms", "Europe/Paris")))
    table = table.append_column("price", numbers.cast(pa.decimal128(22, 2)))
    pq.write_table(table, path, row_group_size=workload.items)
    return table


def peaks_until_exit(process: subprocess.Popen[bytes]) -> dict[str, float]:
    """The peak MB of otiumctl, of its Parquet program, and of what both hold at one moment."""
    peaks = {"otiumctl": 0.0, "otium-parquet": 0.0, "both": 0.0}
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
            # A child that has not yet become the Parquet program shows otiumctl's memory as its own.
            children = [one.pid for one in psutil.Process(process.pid).children() if one.name() != "otiumctl"]
            peaks["otiumctl"] = max(peaks["otiumctl"], memory_mb(process.pid))
            peaks["otium-parquet"] = max([peaks["otium-parquet"], *map(memory_mb, children)])
            peaks["both"] = max(
                peaks["both"], sum(memory_mb(pid, "VmRSS") for pid in [process.pid, *children])
            )
        time.sleep(0.05)
    return peaks


def parquet(scratch: Path, rows: int = 1_000_000) -> None:
    """A large Parquet file in and out through `otiumctl exec` and one step."""
    note(f"{rows:,} rows")
    workload = Workload(rows, classify=False)
    (scratch / "workflow.json").write_text(json.dumps(workload.document()))
    (scratch / "assets.json").write_text(json.dumps({"policy": workload.policies}))
    items = write_items(scratch / "in.parquet", workload)

    command = [str(program("otiumctl")), "exec", "workflow.json", "in.parquet", "--assets=assets.json"]
    command += ["--model=small", "--out=out.parquet"]
    env = otium.programs.environment()
    with (
        nginx(scratch) as url,
        metered() as usage,
        subprocess.Popen([*command, f"--backend={url}"], cwd=scratch, env=env, stdout=2) as process,
    ):
        peaks = peaks_until_exit(process)
    assert process.returncode == 0

    results = pq.read_table(scratch / "out.parquet")
    unchanged = sum(results[name].equals(items[name]) for name in items.column_names)
    figures = {
        "Rows": f"{rows:,}",
        "Seconds": f"{usage.seconds:.1f}",
        "Rows/s": f"{rows / usage.seconds:,.0f}",
    }
    print_table([figures | {f"Peak MB, {name}": f"{peak:,.0f}" for name, peak in peaks.items()}])
    print_table(
        [
            exactly("Rows that succeeded", pc.sum(pc.equal(results["status"], "succeeded")).as_py(), rows),
            exactly("Input columns that came back unchanged", unchanged, items.num_columns),
            at_most("Peak MB of otiumctl", peaks["otiumctl"], 256),
        ]
    )
