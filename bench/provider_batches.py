"""What a provider's Batch API saves, whether the deadline holds, and what submitted calls cost in memory."""

import itertools
import json
import subprocess
from pathlib import Path
from typing import Any

from harness import Call, MockServer, Reply, eventually, program

from .contenders import new_server
from .measure import NO_LIMIT, memory_mb, metered
from .report import Row, at_most, exactly, note, print_table
from .workload import Workload

# The shortest and the longest time of a batch, and when its lines finish.
QUICK = ("10m", "4h", "evenly")
SLOW = {
    "24 hours, lines finish evenly": ("24h", "24h", "evenly"),
    "24 hours, no line before the end": ("24h", "24h", "at-the-end"),
}


def trial(items: int, seed: int, times: tuple[str, str, str]) -> Any:
    note(f"batches of {times[0]} to {times[1]}, seed {seed}")
    done = subprocess.run(
        [program("provider_batch_bench"), str(items), str(seed), *times], stdout=subprocess.PIPE, check=True
    )
    result = json.loads(done.stdout)
    assert result["ledger"] == result["bill"], result
    return result


def bills(items: int, seeds: int) -> list[Row]:
    direct = trial(items, 1, ("0s", "0s", "evenly"))
    quick = {f"10 minutes to 4 hours, seed {seed}": trial(items, seed, QUICK) for seed in range(1, seeds + 1)}
    always_longest = {"always 4 hours": trial(items, 1, ("4h", "4h", "evenly"))}
    slow = {name: trial(items, 1, times) for name, times in SLOW.items()}
    trials = {"no batches": direct} | quick | always_longest | slow
    print_table(
        [
            {
                "The provider's batches take": name,
                "Bill": f"{result['bill'] / direct['bill']:.1%}",
                "Hours": f"{result['hours']:.1f}",
                "Batches": result["batches"],
                "Direct calls": f"{result['direct_calls']:,}",
                "Succeeded": f"{result['succeeded']:,}",
            }
            for name, result in trials.items()
        ]
    )

    def dearest(results: dict[str, Any]) -> float:
        return float(max(result["bill"] for result in results.values()) / direct["bill"])

    return [
        at_most("Bill, with batches of up to 4 hours", dearest(quick | always_longest), 0.52, ".1%"),
        at_most("Bill, with batches of 24 hours", dearest(slow), 1, ".1%"),
        at_most("Hours, in the slowest", max(result["hours"] for result in trials.values()), 24, ".1f"),
        exactly(
            "Items that did not succeed", sum(items - result["succeeded"] for result in trials.values()), 0
        ),
    ]


class Sinkhole(MockServer):
    """A provider that counts the lines that it is sent, keeps none, and never finishes a batch."""

    def __init__(self) -> None:
        super().__init__()
        self.submitted = 0
        self._lines: dict[str, int] = {}
        self._numbers = itertools.count()

    def answer(self, call: Call) -> Reply:
        name = f"id-{next(self._numbers)}"
        if call.path.endswith("/files"):
            self._lines[name] = call.body.count(b'{"custom_id":')
        elif call.path.endswith("/batches"):
            self.submitted += self._lines[call.json["input_file_id"]]
        return Reply({"id": name, "status": "in_progress"})

    def answer_other_method(self, call: Call) -> Reply:
        return self.answer(call)


def memory(scratch: Path, calls: int) -> Row:
    note(f"{calls:,} submitted calls")
    workload = Workload(calls, classify=False)
    with (
        Sinkhole() as provider,
        new_server(scratch, provider.url, kind="openai", batch_api={"gather": "10s"}) as server,
    ):
        workload.publish(server)
        with metered() as usage:
            server.create_batch(server.upload(workload.batch_file()))
            eventually(lambda: provider.submitted == calls, "every call to be submitted", NO_LIMIT)
        peak, resident = memory_mb(server.pid), memory_mb(server.pid, "VmRSS")
    row = {"Submitted calls": f"{calls:,}", "Seconds": f"{usage.seconds:.0f}"}
    print_table([row | {"Peak MB": f"{peak:.0f}", "Resident MB, once submitted": f"{resident:.0f}"}])
    return at_most(f"Peak MB, for {calls:,} submitted calls", peak, 256)


def provider_batch(scratch: Path, items: int = 10_000, seeds: int = 3, calls: int = 1_000_000) -> None:
    """A three-step workflow through a provider's batches, beside direct calls, in virtual time.

    Then the memory of a real server with `calls` submitted. `--items 0` or `--calls 0` leaves a part out.
    """
    verdicts = bills(items, seeds) if items else []
    print_table([*verdicts, memory(scratch, calls)] if calls else verdicts)
