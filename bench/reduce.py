"""A `reduce` over many elements, through `otiumctl exec`."""

import json
import random
import subprocess
from pathlib import Path
from typing import Any

from harness import program

from .backends import nginx
from .measure import MemoryWatch, metered
from .report import Row, at_most, exactly, note, print_table
from .workload import filled, model_step

Finding = dict[str, str]
ELEMENTS_OF_ITEM = 10


def workflow(chunk: int) -> dict[str, Any]:
    """The items' own step makes no call, so every call is the reduction's."""
    reduce = {"in": "set.nodes.found.outputs[*].output[*]", "by": "group", "chunk": chunk}
    themes = model_step("Sum up ${each.key}: ${each.value}") | {"scope": "set", "reduce": reduce}
    return {"name": "themes", "nodes": {"found": {"value": "${input.findings}"}, "themes": themes}}


def findings_of(item: int, groups: int) -> list[Finding]:
    chance = random.Random(item)
    return [
        {"group": f"group {chance.randrange(groups)}", "text": filled(f"Finding {item}.{n}. ", 120)}
        for n in range(ELEMENTS_OF_ITEM)
    ]


def run_exec(
    folder: Path, url: str, items: int, groups: int, edits: dict[int, list[Finding]]
) -> tuple[Row, float]:
    """Gives its row of the table and its peak memory."""
    elements = 0
    with (folder / "in.jsonl").open("w") as lines:
        for item in range(items):
            findings = edits.get(item) or findings_of(item, groups)
            elements += len(findings)
            print(json.dumps({"custom_id": f"item-{item}", "findings": findings}), file=lines)
    log = folder / "requests.log"
    calls_before = log.read_text().count("POST")
    command = [str(program("otiumctl")), "exec", "workflow.json", "in.jsonl", f"--backend={url}"]
    command += ["--model=small", "--out=out.jsonl"]
    with (
        (folder / "set.json").open("w") as set_line,
        metered() as usage,
        subprocess.Popen(command, cwd=folder, stdout=set_line) as process,
        MemoryWatch(process) as memory,
    ):
        assert process.wait() == 0
    themes = json.loads((folder / "set.json").read_text())["nodes"]["themes"]["body"]
    assert sum(theme["count"] for theme in themes) == elements
    calls = log.read_text().count("POST") - calls_before
    return {
        "Groups": len(themes),
        "Calls": calls,
        "Seconds": f"{usage.seconds:.1f}",
        "Peak MB": f"{memory.peak_mb:.0f}",
    }, memory.peak_mb


def reduce(scratch: Path, elements: int = 1_000_000, groups: int = 1000, chunk: int = 40) -> None:
    """A `reduce` by group over a whole set, and again after one item has changed."""
    items = elements // ELEMENTS_OF_ITEM
    (scratch / "workflow.json").write_text(json.dumps(workflow(chunk)))
    changed = findings_of(items // 2, groups)
    changed[0]["text"] = "Changed."
    passes = {
        "The first run": {},
        "One element of one item changed": {items // 2: changed},
        "That item's ten elements replaced by others": {items // 2: findings_of(-1, groups)},
    }
    rows, peaks = [], []
    # Each answer is different, as a model's would be, so that a changed call changes the one above it.
    with nginx(
        scratch, answer=filled("Summary $request_id. ", 400), request_log=scratch / "requests.log"
    ) as url:
        for name, edits in passes.items():
            note(name)
            row, peak = run_exec(scratch, url, items, groups, edits)
            rows.append({"": name, **row})
            peaks.append(peak)
    print_table(rows)
    print_table([exactly("Groups", int(str(rows[0]["Groups"])), groups), at_most("Peak MB", max(peaks), 256)])
