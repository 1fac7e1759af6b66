"""How much one account's trouble slows another account's job."""

import math
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness import Api, Postgres, Server, backend_config, eventually, free_port, workflow_lines

from . import demands
from .backends import FaultyServer
from .measure import metered
from .report import Row, at_most, chosen, note, print_table
from .workload import model_step

SLOTS, CALL_SECONDS = 64, 0.05
HEAD_START_SECONDS = 0.3  # for the neighbour's trouble to reach the server
SAY = {"name": "job", "nodes": {"say": model_step("${input.text}")}}


@dataclass
class Scene:
    """A new server, with an account for the job that is timed and another for its neighbour."""

    server: Server
    cluster: Postgres | None
    healthy: Api
    neighbour: Api
    cleanup: ExitStack
    scale: float
    job_items: int

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def endpoint(self, seconds: float = CALL_SECONDS) -> str:
        """Starts a tool or a receiver of webhooks, and gives its URL."""
        return self.cleanup.enter_context(FaultyServer(SLOTS, seconds)).url

    def set_balance(self, dollars: float) -> None:
        self.server.patch(f"/v1/admin/accounts/{self.neighbour.account_id}", {"balance_usd": dollars})

    def execute(self, statement: str) -> None:
        if self.cluster and self.server.database:
            self.cluster.sql(self.server.database, statement)
        else:
            with closing(sqlite3.connect(self.server.data_dir / "otium.db")) as store, store:
                store.execute(statement)


def items(count: int, status: int = 0, one_in: int = 1) -> list[dict[str, str]]:
    """With a status, the first item and each `one_in`th after it always get that from a FaultyServer."""
    fault = FaultyServer.marker(status) if status else ""
    return [{"text": f"item {n}{'' if n % one_in else fault}"} for n in range(count)]


def submit(api: Api, document: dict[str, Any], inputs: list[dict[str, str]]) -> Any:
    return api.submit(api.publish(document)["name"], inputs)


# Each of these sets a neighbour to work. Its defaults are the healthy neighbour.


def rows(scene: Scene, status: int = 0, one_in: int = sys.maxsize) -> None:
    submit(scene.neighbour, SAY, items(scene.scaled(2000), status, one_in))


def tool_calls(scene: Scene, status: int = 0) -> None:
    scene.neighbour.post("/v1/tools", {"name": "crm", "url": scene.endpoint()})
    find = {"tool": {"endpoint": "crm", "name": "find", "args": {"text": "${input.text}"}}}
    submit(scene.neighbour, {"name": "job", "nodes": {"find": find}}, items(scene.scaled(20_000), status, 10))


def estimated_at_nothing(scene: Scene, balance: float = 1000) -> None:
    scene.set_balance(balance)
    say = model_step("${input.text}") | {"estimate": {"tokens_in": 0, "tokens_out": 0}}
    submit(scene.neighbour, {"name": "job", "nodes": {"say": say}}, items(scene.scaled(4000)))


def stored_rows(scene: Scene, damage: str = "") -> None:
    """The rows wait for money over a restart, so that the server has to read them from its store."""
    scene.set_balance(0)
    rows(scene)
    scene.server.stop()
    if damage:
        scene.execute(damage)
    scene.server.start()
    scene.set_balance(1000)


def cut_short(table: str, pick: str) -> str:
    """SQL that takes a byte from one sealed value: `pick` is min for the table's first, and max for its last."""
    return f"UPDATE {table} SET sealed = substr(sealed, 2) WHERE id = (SELECT {pick}(id) FROM {table})"


def many_batches(scene: Scene, product: str = "otium-medium", balance: float = 100_000) -> None:
    scene.set_balance(balance)
    scene.neighbour.publish({"name": "job", "nodes": {"say": model_step("${input.text}", product)}})
    file = scene.neighbour.upload(workflow_lines("job", items(16)))
    for _ in range(scene.scaled(2100)):
        scene.neighbour.create_batch(file)


def own_batches(scene: Scene, sizes: tuple[int, ...] = (220_000,)) -> None:
    """Here the job is a small trial, behind batches of its own account."""
    scene.job_items = 50
    for size in sizes:
        scene.healthy.submit("job", items(scene.scaled(size)))


def workflow_tests(scene: Scene, together: bool = False) -> None:
    times = scene.scaled(200)
    sending = demands.workflow_tests(scene.neighbour, times, times if together else 1, scene.scaled(500))
    scene.cleanup.enter_context(sending)


def downloads(scene: Scene, stalled: bool = False) -> None:
    download = demands.stalled_downloads if stalled else demands.finished_downloads
    scene.cleanup.enter_context(download(scene.neighbour, scene.scaled(300)))


def webhooks(scene: Scene, seconds: float = CALL_SECONDS) -> None:
    scene.healthy.post("/v1/webhooks", {"url": scene.endpoint(), "events": ["run_set.finished"]})
    receiver = scene.endpoint(seconds)
    for _ in range(32):
        scene.neighbour.post("/v1/webhooks", {"url": receiver, "events": ["run.finished"]})
    submit(scene.neighbour, SAY, items(20))


SetUp = Callable[[Scene], None]


@dataclass
class Neighbour:
    title: str
    healthy: SetUp
    sick: SetUp


def neighbour(title: str, set_up: Callable[..., None], **sickness: object) -> Neighbour:
    return Neighbour(title, set_up, partial(set_up, **sickness))


NEIGHBOURS = {
    "403": neighbour("Every 20th row gets 403", rows, status=403, one_in=20),
    "404": neighbour("Every 20th row gets 404", rows, status=404, one_in=20),
    "503": neighbour("Every 20th row gets 503", rows, status=503, one_in=20),
    "one-503": neighbour("One row gets 503", rows, status=503),
    "one-429": neighbour("One row gets 429 and `Retry-After: 20`", rows, status=429),
    "tool": neighbour("A tool answers 500 to every tenth row", tool_calls, status=500),
    "money": neighbour("No money, and an estimate of 0", estimated_at_nothing, balance=0),
    "input": neighbour("A stored input is damaged", stored_rows, damage=cut_short("inputs", "min")),
    "workflow": neighbour(
        "A stored workflow is damaged", stored_rows, damage=cut_short("workflow_versions", "max")
    ),
    "dead-pool": neighbour("Many batches wait on a dead pool", many_batches, product="otium-large"),
    "held": neighbour("Many batches wait for money", many_batches, balance=0),
    "trial": neighbour("A trial behind two large batches", own_batches, sizes=(200_000, 20_000)),
    "tests": neighbour("Workflow tests, all at once", workflow_tests, together=True),
    "downloads": neighbour("Stalled downloads", downloads, stalled=True),
    "webhooks": neighbour("32 webhooks that never answer", webhooks, seconds=3600),
}


def three_pools(shared_url: str, other_url: str) -> dict[str, Any]:
    """otium-small is on the pool that both accounts use, otium-medium on another, and otium-large on a dead one."""
    config = backend_config(shared_url, max_in_flight=SLOTS)
    others = {"otium-medium": other_url, "otium-large": f"http://127.0.0.1:{free_port()}/v1"}
    for product, url in others.items():
        config["pools"][product] = {"url": url, "max_in_flight": SLOTS}
        config["products"][product]["pool"] = product
    return config


def time_job(api: Api, count: int, patience: float) -> float:
    """From the upload until the results are read and any webhook is delivered. Infinite if that never comes."""

    def is_done() -> bool:
        if api.run_set(batch)["counts"] != {"succeeded": count}:
            return False
        return not has_webhook or any(
            delivery["status"] == "delivered" for delivery in api.get("/v1/webhooks/deliveries")["deliveries"]
        )

    try:
        has_webhook = bool(api.get("/v1/webhooks")["endpoints"])
        with metered() as usage:
            batch = api.submit("job", items(count))
            eventually(is_done, timeout=patience, interval=0.01)
            assert len(api.output(batch)) == count
    except TimeoutError, ConnectionError:
        return math.inf
    return usage.seconds


@dataclass
class Trials:
    """Times the job on one kind of store, each time on a new server."""

    scratch: Path
    cluster: Postgres | None
    scale: float
    runs: int
    patience: float

    def median_seconds(self, set_up: SetUp) -> float:
        return statistics.median(self._seconds(set_up) for _ in range(self.runs))

    def _seconds(self, set_up: SetUp) -> float:
        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=self.scratch)))
            pools = [cleanup.enter_context(FaultyServer(SLOTS, CALL_SECONDS)).url for _ in range(2)]
            server = Server(
                folder, three_pools(*pools), database=self.cluster.new_database() if self.cluster else None
            )
            cleanup.callback(server.kill)  # a gentle stop would wait for the neighbour
            server.start()
            healthy, other = (server.new_account(name, balance_usd=1000) for name in ("healthy", "neighbour"))
            job_items = max(1, round(1000 * self.scale))
            scene = Scene(server, self.cluster, healthy, other, cleanup, self.scale, job_items)
            scene.healthy.publish(SAY)
            set_up(scene)
            time.sleep(HEAD_START_SECONDS)
            return time_job(scene.healthy, scene.job_items, self.patience)


def compare(store: str, trials: Trials, cases: list[Neighbour]) -> None:
    def shown(seconds: float) -> str:
        return f"{seconds:.2f}" if math.isfinite(seconds) else f"not in {trials.patience:g}"

    table: list[Row] = [
        {store: "No neighbour", "Beside a healthy one, s": shown(trials.median_seconds(lambda _: None))}
    ]
    baselines: dict[SetUp, float] = {}
    for case in cases:
        note(f"{store}: {case.title}")
        if case.healthy not in baselines:
            baselines[case.healthy] = trials.median_seconds(case.healthy)
        healthy, sick = baselines[case.healthy], trials.median_seconds(case.sick)
        # Without a baseline there is no ratio, and NaN meets no target.
        verdict = at_most("", sick / healthy if math.isfinite(healthy) else math.nan, 1.3, ".2f")
        table.append(
            {
                store: case.title,
                "Beside a healthy one, s": shown(healthy),
                "Beside the sick one, s": shown(sick),
                "Ratio": verdict["Measured"],
                "At most 1.3": verdict["Met"],
            }
        )
    print_table(table)


STORES = {"sqlite": "SQLite", "postgres": "PostgreSQL"}


def neighbours(
    scratch: Path,
    scale: float = 1,
    runs: int = 1,
    patience: float = 15,
    only: str = ",".join(NEIGHBOURS),
    stores: str = ",".join(STORES),
) -> None:
    """A healthy account's job beside each kind of sick neighbour, and beside a healthy one of the same size.

    --scale multiplies the sizes. A figure is the median of --runs. A job gets --patience seconds.
    """
    cases = list(chosen("--only", only, NEIGHBOURS).values())
    for name, store in chosen("--stores", stores, STORES).items():
        with ExitStack() as stack:
            cluster = stack.enter_context(Postgres(durable=True)) if name == "postgres" else None
            compare(store, Trials(scratch, cluster, scale, runs, patience), cases)
