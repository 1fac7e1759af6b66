"""How long `otiumctl workflow validate` takes, from the start of the process to its end."""

import statistics
import subprocess
from pathlib import Path
from typing import Any

import yaml

from harness import program

from .measure import metered
from .report import at_most, print_table
from .workload import filled, user


def step(number: int) -> dict[str, Any]:
    """It reads the two steps before it, and has a condition and a schema of its own."""
    reads = " ".join(f"${{nodes.step{n}.output.label}}" for n in range(max(0, number - 2), number))
    schema = {"type": "object", "required": ["label"], "properties": {"label": {"type": "string"}}}
    return {
        "when": f"size(input.text) > {number}",
        "target": {"product": "otium-small"},
        "body": {"messages": [user(f"{filled('Label it.', 400)} ${{input.text}} {reads}")]},
        "output": {"validators": [{"type": "json_schema", "schema": schema}], "on_invalid": {"retry": 1}},
    }


def median_ms(repeats: int, *arguments: str | Path) -> float:
    seconds = []
    for _ in range(repeats):
        with metered() as usage:
            subprocess.run([program("otiumctl"), *arguments], check=True, capture_output=True)
        seconds.append(usage.seconds)
    return 1000 * statistics.median(seconds)


def validate(scratch: Path, steps: int = 256, repeats: int = 21) -> None:
    """Validating documents of growing size, beside a process that does nothing."""
    start_ms = median_ms(repeats, "--version")
    rows = [{"": "`otiumctl --version`", "Median ms": f"{start_ms:.1f}"}]
    for size in (steps // 8, steps // 4, steps // 2, steps):
        path = scratch / f"{size}.yaml"
        document = {"name": "long", "nodes": {f"step{n}": step(n) for n in range(size)}}
        path.write_text(yaml.safe_dump(document, sort_keys=False))
        ms = median_ms(repeats, "workflow", "validate", path)
        rows.append(
            {
                "": f"{size} steps, {path.stat().st_size // 1000} KB",
                "Median ms": f"{ms:.1f}",
                "µs a step, start-up aside": f"{1000 * (ms - start_ms) / max(size, 1):.0f}",
            }
        )
    print_table(rows)
    print_table([at_most(f"{steps} steps, ms", ms, 100)])
