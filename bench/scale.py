"""Large batches, and more than one server."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .backends import SlotServer, nginx
from .contenders import database, download_size, finish, new_server
from .measure import Latency, memory_mb, metered
from .report import Row, at_least, at_most, note, print_table
from .workload import Workload


@dataclass
class Batch:
    items: int
    steps_per_second: float
    accepted_per_second: float
    exported_per_second: float
    peak_mb: float
    status: dict[str, Latency]  # by phase

    def row(self) -> Row:
        return {
            "Items": f"{self.items:,}",
            "Steps/s": f"{self.steps_per_second:,.0f}",
            "Peak MB": f"{self.peak_mb:,.0f}",
            "Accepted lines/s": f"{self.accepted_per_second:,.0f}",
            "Exported lines/s": f"{self.exported_per_second:,.0f}",
            **{f"Status p99 / max ms, {phase}": latency for phase, latency in self.status.items()},
        }


def one_batch(scratch: Path, url: str, workload: Workload) -> Batch:
    note(f"{workload.items:,} items")
    content = workload.batch_file()
    with new_server(scratch, url) as server:
        workload.publish(server)
        earlier = server.wait(server.create_batch(server.upload(Workload(1).batch_file())))
        with Latency(lambda: server.run_set(earlier)) as while_accepting, metered() as accepting:
            batch = server.create_batch(server.upload(content))
        with metered() as running, Latency(lambda: server.run_set(batch)) as while_running:
            finish(server, batch, workload)
        with Latency(lambda: server.run_set(batch)) as while_exporting, metered() as exporting:
            _, lines = download_size(server, f"/v1/run-sets/{batch['run_set_id']}/output")
        assert lines == workload.items
        return Batch(
            items=workload.items,
            steps_per_second=workload.steps / (accepting.seconds + running.seconds),
            accepted_per_second=workload.items / accepting.seconds,
            exported_per_second=workload.items / exporting.seconds,
            peak_mb=memory_mb(server.pid),
            status={"accepting": while_accepting, "running": while_running, "exporting": while_exporting},
        )


def million(scratch: Path, items: int = 1_000_000) -> None:
    """One large batch, beside one a tenth of its size."""
    with nginx(scratch) as url:
        small, large = (one_batch(scratch, url, Workload(size)) for size in (items // 10, items))
    print_table([small.row(), large.row()])
    print_table(
        [
            at_least(
                "Share of the smaller one's rate", large.steps_per_second / small.steps_per_second, 0.8, ".0%"
            ),
            at_most("Peak MB", large.peak_mb, 256),
            at_least("Accepted lines/s", large.accepted_per_second, 100_000),
            at_least("Exported lines/s", large.exported_per_second, 200_000),
            at_most("Status p99 ms, in the worst phase", max(s.p99_ms for s in large.status.values()), 50),
        ]
    )


def on_replicas(scratch: Path, count: int, workload: Workload) -> tuple[float, list[int]]:
    """Gives the steps a second, and the calls that each replica made."""
    note(f"{count} replica(s)")
    content = workload.batch_file()
    with database() as (_, store), ExitStack() as stack:
        gateways = [stack.enter_context(SlotServer(slots=64, seconds=0.05)) for _ in range(count)]
        servers = [
            stack.enter_context(new_server(scratch, gateway.url, database=store)) for gateway in gateways
        ]
        first = servers[0]
        workload.publish(first)
        with metered() as usage:
            finish(first, first.create_batch(first.upload(content)), workload)
        return workload.steps / usage.seconds, [len(gateway.record().spans) for gateway in gateways]


def replicas(scratch: Path, items: int = 12_000) -> None:
    """One run set on one replica and on two, each held to 1,280 calls a second by a backend of its own."""
    alone, together = (on_replicas(scratch, count, Workload(items)) for count in (1, 2))
    print_table(
        [
            {
                "Replicas": len(calls),
                "Steps/s": f"{rate:,.0f}",
                "× one replica": f"{rate / alone[0]:.2f}",
                "Calls by replica": " + ".join(f"{count:,}" for count in calls),
            }
            for rate, calls in (alone, together)
        ]
    )
    _, calls = together
    print_table(
        [at_least("The less busy replica's share of the calls", min(calls) / sum(calls), 1 / 3, ".0%")]
    )
