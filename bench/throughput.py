"""Steps a second against a backend that answers at once."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

from harness import ROOT

from .backends import nginx
from .contenders import Result, database, database_bytes, run_otium, run_peer, run_script
from .installing import install, python_with
from .report import at_least, at_most, chosen, note, print_table
from .workload import Workload

PEERS = ROOT / "bench/peers"


def run_openai(scratch: Path, url: str, workload: Workload) -> Result:
    return run_peer(scratch, url, workload, [sys.executable, "-m", "bench.peers.with_openai"])


def run_dbos(scratch: Path, url: str, workload: Workload) -> Result:
    install("need_node_modules bench/peers/dbos")
    with database() as (cluster, store):
        empty = database_bytes(cluster, store)
        result = run_peer(scratch, url, workload, ["node", PEERS / "dbos/main.js", store], cluster.pid)
        result.stored_bytes = database_bytes(cluster, store) - empty
    return result


def run_curator(scratch: Path, url: str, workload: Workload) -> Result:
    python = python_with("bench/peers/curator-requirements.txt")
    return run_peer(scratch, url, workload, [python, "-m", "bench.peers.with_curator"])


def run_libcurl(scratch: Path, url: str, workload: Workload) -> Result:
    binary = scratch / "bare_libcurl"
    subprocess.run(
        ["g++", "-std=c++23", "-O2", PEERS / "bare_libcurl.cpp", "-lcurl", "-o", binary], check=True
    )
    return run_peer(scratch, url, workload, [binary, url, workload.steps, workload.in_flight])


def run_otium_sharing(scratch: Path, url: str, workload: Workload) -> Result:
    """No two requests are equal, so every look-up for a stored answer is in vain."""
    result = run_otium(scratch, url, replace(workload, reuse="any"))
    assert result.run_set["reused"] == 0, result.run_set
    return result


def run_other_build(programs: Path, scratch: Path, url: str, workload: Workload) -> Result:
    with patch.dict(os.environ, OTIUM_BIN=str(programs)):
        return run_otium(scratch, url, workload)


@dataclass
class Contender:
    title: str
    run: Callable[[Path, str, Workload], Result]
    share: float = 1  # of the items: the slow ones would take many minutes over them all


CONTENDERS = {
    "sqlite": Contender("Otium, SQLite", run_otium),
    "balance": Contender("Otium, SQLite, reserving against a balance", partial(run_otium, balance=True)),
    "any": Contender("Otium, SQLite, `reuse: any` on every step", run_otium_sharing),
    "aiohttp": Contender("aiohttp script on uvloop, keeps nothing", run_script, 0.5),
    "openai": Contender("OpenAI Python SDK script on uvloop, keeps nothing", run_openai, 0.06),
    "dbos": Contender("DBOS (TypeScript SDK), PostgreSQL", run_dbos, 0.1),
    "curator": Contender("Bespoke Curator", run_curator, 0.04),
    "libcurl": Contender("libcurl alone, one fixed request", run_libcurl),
}

# How many times a peer's rate each of ours should reach.
TARGETS = {"sqlite": {"aiohttp": 4, "dbos": 15}, "balance": {"aiohttp": 2, "dbos": 15}, "any": {"aiohttp": 3}}


def race(scratch: Path, items: int, runs: int, contenders: dict[str, Contender]) -> dict[str, Result]:
    """Prints their table, and gives each one's run of median speed.

    They take turns, so that a slow spell of the machine does not fall on one of them.
    """
    results: dict[str, list[Result]] = {name: [] for name in contenders}
    with nginx(scratch) as url:
        for name, contender in list(contenders.items()) * runs:
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                result = contender.run(Path(folder), url, Workload(max(1, round(items * contender.share))))
            note(f"{name}: {result.rate:,.0f} steps/s")
            results[name].append(result)
    for own in results.values():
        own.sort(key=lambda result: result.rate)
    medians = {name: own[(runs - 1) // 2] for name, own in results.items()}
    print_table(
        [
            {
                "": contenders[name].title,
                "Steps": f"{result.steps:,}",
                "Steps/s": f"{result.rate:,.0f}",
                "Slowest to fastest": f"{results[name][0].rate:,.0f} to {results[name][-1].rate:,.0f}",
                "CPU µs/step": f"{result.usage.cpu_seconds / result.steps * 1e6:,.0f}",
                "Peak MB": f"{result.peak_mb:,.0f}",
                "Stored B/step": f"{result.stored_bytes / result.steps:,.0f}",
            }
            for name, result in medians.items()
        ]
    )
    return medians


def throughput(
    scratch: Path,
    items: int = 50_000,
    runs: int = 3,
    only: str = "sqlite,balance,any,aiohttp,libcurl",
    against: str = "",
) -> None:
    """A two-step workflow against nginx, beside the peers.

    --only also takes the slow peers: openai, dbos and curator. --against names a folder with another build's
    otiumd, which then runs too. A figure is the median of --runs.
    """
    contenders = chosen("--only", only, CONTENDERS)
    if against:
        if not Path(against, "otiumd").is_file():
            sys.exit(f"--against takes a folder that holds otiumd, and {against} does not")
        contenders["other"] = Contender("The other build, SQLite", partial(run_other_build, Path(against)))
    results = race(scratch, items, runs, contenders)

    targets = []
    for ours in filter(results.__contains__, TARGETS):
        title, result = CONTENDERS[ours].title, results[ours]
        for peer, times in TARGETS[ours].items():
            if peer in results:
                targets.append(at_least(f"{title}: × {peer}", result.rate / results[peer].rate, times, ".2f"))
        targets.append(at_most(f"{title}: peak MB", result.peak_mb, 256))
    if against and "sqlite" in results:
        ratio = results["sqlite"].rate / results["other"].rate
        targets.append({"": "Otium, SQLite: × the other build", "Measured": f"{ratio:.2f}"})
    print_table(targets)


def postgres(scratch: Path, items: int = 50_000, runs: int = 3) -> None:
    """The same workflow on PostgreSQL, which shares the cores, beside SQLite."""
    on_postgres = partial(run_otium, postgres=True)
    contenders = {
        "sqlite": CONTENDERS["sqlite"],
        "postgres": Contender("Otium, PostgreSQL", on_postgres),
        "balance": Contender(
            "Otium, PostgreSQL, reserving against a balance", partial(on_postgres, balance=True)
        ),
    }
    results = race(scratch, items, runs, contenders)
    baseline = results.pop("sqlite").rate
    print_table(
        [
            at_least(f"{contenders[name].title}: share of SQLite's rate", result.rate / baseline, 0.5, ".0%")
            for name, result in results.items()
        ]
    )
