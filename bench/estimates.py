"""How close an estimate comes after a pilot."""

import json
import time
from pathlib import Path

from branching import WORKFLOW, SteadyModel, write_tickets
from harness import MockServer, otiumctl

from .measure import NO_LIMIT
from .report import Row, at_most, note, print_table

# The calls that a backend works on at once, the most that it is sent, and the seconds of a short call.
BACKENDS = {
    "8 slots, sent 8 at once": (8, 8, 0.03),
    "8 slots, sent 256 at once": (8, 256, 0.03),
    "No queue, sent 256 at once": (1000, 256, 1.0),
}


def compare(folder: Path, backend: str, rows: int, size: int, seed: int) -> tuple[Row, float, float]:
    """Also gives the errors of the cost and of the duration."""
    note(f"{backend}, seed {seed}")
    slots, in_flight, seconds = BACKENDS[backend]
    folder.mkdir()
    (folder / "flow.json").write_text(json.dumps(WORKFLOW))
    write_tickets(folder / "in.csv", rows)
    with MockServer(SteadyModel(slots, seconds)) as model:

        def run(*more: object) -> dict[str, float]:
            command = [
                "exec",
                "flow.json",
                "in.csv",
                f"--backend={model.url}",
                f"--max-in-flight={in_flight}",
            ]
            done = otiumctl(*command, "--json", *more, cwd=folder, status=None, timeout=NO_LIMIT)
            return dict(json.loads(done.stdout))

        before = run("--dry-run")
        after = run("--dry-run", "--pilot", size, "--seed", seed)
        began = time.monotonic()
        cost = run()["cost_usd"]
        duration = time.monotonic() - began
    cost_error = after["est_cost_p50_usd"] / cost - 1
    duration_error = after["est_duration_seconds"] / duration - 1
    row = {
        "Backend": backend,
        "Seed": seed,
        "Quote without a pilot": f"${before['est_cost_p50_usd']:.2f}",
        "Quote for the rest": f"${after['est_cost_p50_usd']:.2f} ({cost_error:+.1%})",
        "At p95": f"${after['est_cost_p95_usd']:.2f}",
        "Cost": f"${cost:.2f}",
        "Quoted seconds": f"{after['est_duration_seconds']:.1f} ({duration_error:+.1%})",
        "Seconds": f"{duration:.1f}",
    }
    return row, abs(cost_error), abs(duration_error)


def pilot(scratch: Path, rows: int = 3000, size: int = 300, seeds: int = 2) -> None:
    """The quote after `exec --dry-run --pilot`, against the real run of a branching workflow with retries."""
    trials = [backend for backend in BACKENDS for _ in range(seeds)]
    results = [compare(scratch / str(seed), backend, rows, size, seed) for seed, backend in enumerate(trials)]
    print_table([row for row, _, _ in results])
    print_table(
        [
            at_most("The largest error of a cost", max(error for _, error, _ in results), 0.15, ".1%"),
            at_most("The largest error of a duration", max(error for _, _, error in results), 0.15, ".1%"),
        ]
    )
