"""Measures Otium and prints Markdown tables. With no benchmark named, it runs `throughput`."""

import argparse
import inspect
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import ROOT, program

from . import (
    banking77,
    bounds,
    dispatch,
    estimates,
    idle,
    neighbours,
    parquet,
    prefixes,
    provider_batches,
    reduce,
    rows,
    scale,
    shortcuts,
    tables,
    throughput,
    validate,
    workbook,
)

# Each takes a scratch folder. Its other parameters are its options, and its docstring is its help.
BENCHMARKS: list[Callable[..., None]] = [
    throughput.throughput,
    throughput.postgres,
    scale.million,
    scale.replicas,
    tables.spreadsheet,
    parquet.parquet,
    tables.repeat,
    tables.scoring,
    rows.grid,
    workbook.workbook,
    reduce.reduce,
    estimates.pilot,
    shortcuts.shortcut,
    shortcuts.shortcut_pilot,
    shortcuts.shortcut_million,
    shortcuts.shortcut_real,
    neighbours.neighbours,
    bounds.bounds,
    idle.idle,
    idle.cancel,
    dispatch.slow_calls,
    dispatch.slots,
    dispatch.prefix,
    prefixes.prefix_llama,
    prefixes.prefix_million,
    provider_batches.provider_batch,
    validate.validate,
    banking77.banking77,
    banking77.banking77_exec,
]


def add_option(parser: argparse.ArgumentParser, parameter: inspect.Parameter) -> None:
    flag = f"--{parameter.name.replace('_', '-')}"
    if parameter.default is parameter.empty:
        parser.add_argument(flag, type=parameter.annotation, required=True)
    else:
        parser.add_argument(
            flag, type=parameter.annotation, default=parameter.default, help="default: %(default)s"
        )


def main(arguments: list[str]) -> None:
    if arguments[0] == "capacity":
        os.execv(program("capacity_bench"), ["capacity_bench", *arguments[1:]])
    if arguments == ["rate-limits"]:
        os.execv(program("rate_limits_bench"), ["rate_limits_bench"])
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="BENCHMARK")
    commands.add_parser("capacity", help="The capacity policy on spot traces, in virtual time.")
    commands.add_parser(
        "rate-limits", help="Pacing under a provider's limits by the minute, in virtual time."
    )
    for benchmark in BENCHMARKS:
        about = inspect.getdoc(benchmark) or ""
        name = benchmark.__name__.replace("_", "-")
        command = commands.add_parser(name, help=about.splitlines()[0], description=about)
        command.set_defaults(benchmark=benchmark)
        for parameter in list(inspect.signature(benchmark).parameters.values())[1:]:
            add_option(command, parameter)

    options = vars(parser.parse_args(arguments))
    # Not in /tmp, which may be memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build") as scratch:
        options.pop("benchmark")(Path(scratch), **options)


main(sys.argv[1:] or ["throughput"])
