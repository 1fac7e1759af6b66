"""Runs a workload on Otium, or on one of the peers in bench/peers, and meters it."""

import os
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import ROOT, Api, Postgres, Server, backend_config

from .measure import NO_LIMIT, Usage, memory_mb, metered
from .workload import Workload


@dataclass
class Result:
    steps: int
    usage: Usage
    peak_mb: float
    stored_bytes: int
    run_set: Any = None

    @property
    def rate(self) -> float:
        return self.steps / self.usage.seconds


def new_server(
    scratch: Path, url: str, in_flight: int = 256, database: str | None = None, **pool: Any
) -> Server:
    config = backend_config(url, max_in_flight=in_flight, **pool)
    return Server(Path(tempfile.mkdtemp(dir=scratch)), config, database=database)


def finish(api: Api, batch: Any, workload: Workload) -> Any:
    run_set = api.wait(batch, NO_LIMIT)
    assert run_set["counts"].get("succeeded") == workload.items, run_set
    assert sum(node["attempts"] for node in run_set["nodes"]) >= workload.steps, run_set
    return run_set


def download_size(api: Api, path: str) -> tuple[int, int]:
    """Reads an answer without keeping it, and gives its bytes and its lines."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    request = urllib.request.Request(api.url + path, headers={"Authorization": f"Bearer {api.key}"})
    size = lines = 0
    with direct.open(request) as response:
        while chunk := response.read(1 << 20):
            size += len(chunk)
            lines += chunk.count(b"\n")
    return size, lines


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@contextmanager
def database() -> Iterator[tuple[Postgres, str]]:
    with Postgres(durable=True) as cluster:
        yield cluster, cluster.new_database()


def database_bytes(cluster: Postgres, url: str) -> int:
    return int(cluster.sql(url, "SELECT pg_database_size(current_database())"))


def run_otium(
    scratch: Path, url: str, workload: Workload, *, postgres: bool = False, balance: bool = False, **pool: Any
) -> Result:
    """From the first byte of the upload until the run set is seen to have ended."""
    content = workload.batch_file()
    with ExitStack() as stack:
        cluster, store = stack.enter_context(database()) if postgres else (None, "")
        server = stack.enter_context(new_server(scratch, url, workload.in_flight, store, **pool))
        api = server.new_account(balance_usd=1_000_000) if balance else server
        workload.publish(api)
        empty = database_bytes(cluster, store) if cluster else 0
        with metered(server.pid, *([cluster.pid] if cluster else [])) as usage:
            run_set = finish(api, api.create_batch(api.upload(content)), workload)
        peak_mb = memory_mb(server.pid)
        server.stop()
        stored = database_bytes(cluster, store) - empty if cluster else folder_bytes(server.data_dir)
    return Result(workload.steps, usage, peak_mb, stored, run_set)


def run_peer(
    scratch: Path, url: str, workload: Workload, command: Sequence[object], *also_metered: int
) -> Result:
    """A peer prints `@start` once it has loaded and `@done STEPS` at the end, then awaits the end of its input."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    job, log = scratch / "job.json", scratch / "peer.log"
    workload.write_job(job, url)
    env = os.environ | {"PYTHONPATH": str(ROOT), "HOME": str(folder)}
    pipe = subprocess.PIPE
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [*map(str, command), job], stdin=pipe, stdout=pipe, stderr=errors, text=True, cwd=folder, env=env
        ) as peer,
    ):
        assert peer.stdout
        marks = (line.split() for line in peer.stdout if line.startswith("@"))
        assert next(marks, None) == ["@start"], log.read_text()[-3000:]
        with metered(peer.pid, *also_metered) as usage:
            assert next(marks, None) == ["@done", str(workload.steps)], log.read_text()[-3000:]
        peak_mb = memory_mb(peer.pid)
        peer.communicate()
    return Result(workload.steps, usage, peak_mb, folder_bytes(folder))


def run_script(scratch: Path, url: str, workload: Workload) -> Result:
    """The baseline of most benchmarks."""
    return run_peer(scratch, url, workload, [sys.executable, "-m", "bench.peers.with_aiohttp"])
