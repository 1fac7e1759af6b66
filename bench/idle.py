"""What waiting runs cost, and whether ending or reviving them all holds up anyone else."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from harness import Api, Server, eventually

from .backends import nginx
from .contenders import new_server
from .measure import NO_LIMIT, Latency, memory_mb, metered
from .report import at_most, note, print_table
from .workload import NAME, Workload

PARKING = {"name": NAME, "nodes": {"approve": {"external": {"request": "${input.text}", "timeout": "12h"}}}}


def await_all(api: Api, subject: Any, status: str, runs: int) -> None:
    eventually(lambda: api.run_set(subject)["counts"].get(status) == runs, f"{status} runs", NO_LIMIT)


@contextmanager
def waiting_runs(scratch: Path, url: str, status: str, items: int) -> Iterator[tuple[Server, Api, str]]:
    """Gives a new server, an account whose runs are all `parked` or all `held`, and their run set."""
    note(f"{items:,} {status}")
    workload = Workload(items)
    with new_server(scratch, url) as server:
        api = server.new_account(balance_usd=0 if status == "held" else 1000)
        workload.publish(api)
        if status == "parked":
            api.publish(PARKING)
        batch = api.create_batch(api.upload(workload.batch_file()))
        await_all(api, batch, status, items)
        yield server, api, batch["run_set_id"]


def at_rest(server: Server, seconds: int) -> tuple[float, float]:
    """Gives its share of a core, and its resident megabytes."""
    time.sleep(2)  # the last checkpoint belongs to the work before
    with metered(server.pid) as usage:
        time.sleep(seconds)
    return usage.cpu_seconds / usage.seconds, memory_mb(server.pid, "VmRSS")


def idle(scratch: Path, items: int = 100_000, seconds: int = 8) -> None:
    """Parked and held runs at rest, beside an empty server."""
    with nginx(scratch) as url:
        with new_server(scratch, url) as server:
            resting = {"none": at_rest(server, seconds)}
        for status in ("parked", "held"):
            with waiting_runs(scratch, url, status, items) as (server, _, _):
                resting[f"{items:,} {status}"] = at_rest(server, seconds)
    print_table(
        [
            {"Runs": runs, "CPU, of one core": f"{cpu:.2%}", "Resident MB": f"{mb:.0f}"}
            for runs, (cpu, mb) in resting.items()
        ]
    )
    most_cpu, most_mb = map(max, zip(*resting.values(), strict=True))
    print_table([at_most("CPU, of one core", most_cpu, 0.01, ".2%"), at_most("Resident MB", most_mb, 100)])


def beside_others(server: Server, action: Callable[[], object]) -> tuple[float, Latency, Latency]:
    """Gives the seconds that `action` took, and another account's status requests and credits meanwhile."""
    other = server.new_account("other", balance_usd=1)
    Workload(1).publish(other)
    run_set = other.wait(other.create_batch(other.upload(Workload(1).batch_file())))
    credit = f"/v1/admin/accounts/{other.account_id}/credit"
    with (
        Latency(lambda: other.run_set(run_set)) as reads,
        Latency(lambda: server.post(credit, {"amount_usd": 1})) as writes,
        metered() as usage,
    ):
        action()
    return usage.seconds, reads, writes


def order(api: Api, path: str, status: str, runs: int) -> None:
    await_all(api, api.post(path, {}), status, runs)


def cancel(scratch: Path, items: int = 100_000) -> None:
    """Another account's requests while many runs are cancelled and continued, beside a quiet server."""
    with nginx(scratch) as url:
        with new_server(scratch, url) as server:
            timings = {"nothing": beside_others(server, lambda: time.sleep(2))}
        for status in ("parked", "held"):
            with waiting_runs(scratch, url, status, items) as (server, api, run_set):
                for verb, after in {"cancel": "cancelled", "continue": status}.items():
                    action = partial(order, api, f"/v1/run-sets/{run_set}/{verb}", after, items)
                    timings[f"{verb} {items:,} {status}"] = beside_others(server, action)
    print_table(
        [
            {
                "": title,
                "Seconds": f"{seconds:.1f}",
                "Status p99 / max ms": reads,
                "Write p99 / max ms": writes,
            }
            for title, (seconds, reads, writes) in timings.items()
        ]
    )
    print_table(
        [
            at_most("Status p99 ms", max(reads.p99_ms for _, reads, _ in timings.values()), 50),
            at_most("Slowest write, ms", max(writes.slowest_ms for _, _, writes in timings.values()), 500),
        ]
    )
