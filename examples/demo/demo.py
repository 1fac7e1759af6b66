"""Runs help-desk.yaml over messages.csv on a real model, with the commands that you would type."""

import argparse
import csv
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import textwrap
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

import local_model

EXAMPLE = Path("examples/demo")
STATE = Path("build/demo")
CONFIG = STATE / "otium.yaml"
RESULTS = STATE / "results.csv"
KEY_FILE = STATE / "data/admin.key"
PROGRAMS = Path(os.environ.get("OTIUM_BIN", "build/bin"))
SIMULATED = "SIMULATED: the answers are placeholders, and no model wrote them"


def choose_model(options: argparse.Namespace) -> tuple[str, dict[str, Any], list[str]]:
    """Gives what to call the model, and the settings and arguments with which otiumd reaches it."""
    if options.model and not options.backend:
        return options.model, {}, ["--model", options.model]
    if options.backend:
        label = (
            SIMULATED
            if options.backend == "simulated"
            else f"{options.model or 'a model'} at {options.backend}"
        )
        return (
            label,
            {},
            ["--backend", options.backend, *(["--model", options.model] if options.model else [])],
        )
    try:
        model = local_model.obtain()
    except local_model.Unavailable as reason:
        print(
            f"No model could be had. {reason}\nName your own with --backend URL --model NAME.",
            file=sys.stderr,
        )
        return SIMULATED, {}, ["--backend", "simulated"]
    return f"{model.name} on llama-server, which Otium starts and stops", model.config(unused_port()), []


def unused_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def show(command: list[str]) -> None:
    print(f"\n$ {shlex.join(command)}", flush=True)


@contextmanager
def serving(command: list[str], port: int) -> Iterator[None]:
    show(command)
    log = STATE / "otiumd.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while not is_listening(port):
                if server.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.1)
            os.environ.update(
                OTIUM_API_URL=f"http://127.0.0.1:{port}", OTIUM_TOKEN=KEY_FILE.read_text().strip()
            )
            yield
        finally:
            server.terminate()


def otiumctl(*arguments: object, check: bool = True) -> None:
    command = [str(PROGRAMS / "otiumctl"), *map(str, arguments)]
    show(command)
    subprocess.run(command, check=check)


def ask(*arguments: str) -> str:
    return subprocess.check_output([PROGRAMS / "otiumctl", *arguments], text=True)


def format_cost(run_set: dict[str, Any]) -> str:
    if run_set["cost_usd"] is None:
        return "unpriced"
    return f"${run_set['cost_usd']:.6f} at {run_set['prices']['otium-small']['table'] or 'example prices'}"


def print_results(run_set: dict[str, Any], model: str) -> None:
    lines = [json.loads(line) for line in ask("run-set", "output", run_set["id"]).splitlines()]
    with (EXAMPLE / "messages.csv").open() as table:
        for row, line in list(zip(csv.DictReader(table), lines, strict=True))[:5]:
            classify, reply = (line["nodes"][key].get("body") for key in ("classify", "reply"))
            print(f"\n{row['message']}\n  topic: {classify['topic'] if classify else line['status']}")
            print(f"  reply: {textwrap.shorten(reply or line['status'], 200)}")

    outcomes = ", ".join(f"{n} {status}" for status, n in Counter(line["status"] for line in lines).items())
    prompt, cached = (
        sum(node[key] for node in run_set["nodes"]) for key in ("input_tokens", "cached_tokens")
    )
    print(f"\nModel:   {model}")
    print(f"Items:   {outcomes}; all are in {RESULTS}")
    print(f"Cached:  {cached:,} of {prompt:,} prompt tokens ({cached / max(prompt, 1):.0%})")
    print(f"Cost:    {format_cost(run_set)}")


def print_accuracy() -> None:
    with RESULTS.open() as table:
        marks = [row["classify.topic"] == row["topic"] for row in csv.DictReader(table)]
    print(
        f"\nAccuracy: {sum(marks)} of {len(marks)} topics ({sum(marks) / len(marks):.0%}) equal the labels in"
        " messages.csv, which is model-labelled. docs/quality.md shows how to measure and improve that."
    )


def run_batch() -> Any:
    """Gives the run set, once it has ended."""
    otiumctl("assets", "publish", "--bundle", "help-desk", EXAMPLE / "assets.yaml")
    otiumctl("workflow", "apply", "-f", EXAMPLE / "help-desk.yaml")
    submit = ["batch", "submit", EXAMPLE / "messages.csv", "--workflow", "help-desk"]
    otiumctl(*submit, "--wait", "--out", RESULTS, check=False)  # a small model may fail an item
    if not RESULTS.exists():
        sys.exit(1)
    (run_set,) = json.loads(ask("run-set", "list", "--json"))["data"]
    return json.loads(ask("run-set", "get", run_set["id"], "--json"))


def main() -> int:
    parser = argparse.ArgumentParser("scripts/demo", description=__doc__)
    parser.add_argument("--backend", metavar="URL", help="your own OpenAI-compatible server, or `simulated`")
    parser.add_argument(
        "--model", metavar="MODEL", help="PROVIDER/NAME, or with --backend that server's name for it"
    )
    parser.add_argument("--port", type=int, default=8420, help="where otiumd listens (default: %(default)s)")
    options = parser.parse_args()
    if is_listening(options.port):
        sys.exit(f"Port {options.port} is taken. Choose another with --port.")

    model, settings, arguments = choose_model(options)
    print(f"Model: {model}")
    shutil.rmtree(STATE, ignore_errors=True)
    STATE.mkdir(parents=True)
    CONFIG.write_text(
        yaml.safe_dump(
            {"listen": f"127.0.0.1:{options.port}", "data_dir": str(KEY_FILE.parent.resolve())} | settings
        )
    )
    os.environ.pop("OTIUM_ADMIN_KEY", None)  # the demo's store makes a key of its own
    serve = [str(PROGRAMS / "otiumd"), "serve", "--config", str(CONFIG), *arguments]

    with serving(serve, options.port):
        run_set = run_batch()
        print_results(run_set, model)
        print("\nTo see every prompt and answer in the portal:")
        print(f"  1. Run {shlex.join(serve)}")
        print(f"  2. Open http://127.0.0.1:{options.port}/#/run-sets/{run_set['id']}")
        print(f"  3. Sign in with the key in {KEY_FILE}")
    print_accuracy()
    return 0 if run_set["completed"] else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:  # the command has said why
        sys.exit(error.returncode)
    except KeyboardInterrupt:
        sys.exit(130)
