"""What recording an `exec` state folder and testing it have in common: the mock, and how a command is run."""

import itertools
import json
import socket
from contextlib import contextmanager

from harness import MockServer, eventually, otiumctl
from harness.batch_provider import KEY
from recorded_features import add_feature_config

# A tool, and a model without a name, are known by their URL, so the mock must be where it was in the recording.
# The port lies above those of `free_port` and below those that outgoing connections use.
PORT = 32117
JOB_ENVIRONMENT = {"OTIUM_BACKEND_API_KEY": KEY, "PROVIDER_KEY": KEY}


def request_of(call):
    """What was asked and of whom, as one text, without the ids that differ between runs."""
    if call.path == "/shop":
        return f"shop: {call.json['args']['text']}"
    return f"{call.json['model']}: {call.prompt}"


def responder(mark):
    """Every answer is a new one, except at temperature 0 and from the tool. `mark` tells the new ones apart."""
    numbers = itertools.count(1)

    def respond(call):
        if call.path == "/shop":
            return len(call.json["args"]["text"])
        if call.json.get("temperature") == 0:
            return f"{call.json['model']} on {call.prompt}"
        is_first_try = len(call.json["messages"]) == 1
        is_check = call.prompt.startswith("check")
        is_bad = is_check and ("hopeless" in call.prompt or ("fussy" in call.prompt and is_first_try))
        return f"{'bad' if is_bad else 'ok'} {mark}{next(numbers)}"

    return respond


@contextmanager
def mock_at_the_recorded_port(mark):
    """Waits until no other test process has the port."""

    def claim():
        try:
            turn.bind(f"\0otium-test-port-{PORT}")
        except OSError:
            return False
        return True

    with socket.socket(socket.AF_UNIX) as turn:
        eventually(claim, f"a turn at port {PORT}", timeout=500)
        with MockServer(responder(mark), PORT) as mock:
            yield mock


def prepare(command, folder):
    """Writes a command's files, and gives its words."""
    (folder / "flow.yaml").write_text(command["workflow"])
    (folder / "items.csv").write_text(command["items"])
    origin = f"http://127.0.0.1:{PORT}"
    places = ["--state", "state", "--backend", f"{origin}/v1", "--tool", f"shop={origin}/shop"]
    return ["exec", "flow.yaml", "items.csv", *places, *command["options"]]


def run(command, folder):
    """Gives the exit status, and for each item the output of each step or the reason why it has none."""
    done = otiumctl(*prepare(command, folder), cwd=folder, status=None)
    assert done.stdout, done.stderr
    return done.returncode, {
        line["custom_id"]: {key: step.get("body", step.get("reason")) for key, step in line["nodes"].items()}
        for line in map(json.loads, done.stdout.splitlines())
    }


def prepare_job(job, directory, mock, providers=None):
    """Writes the files of a job of tests/stores/exec_jobs.py, and returns the arguments of its command."""
    (directory / "flow.json").write_text(json.dumps(job["workflow"]))
    (directory / "items.csv").write_text("\n".join(["text", *job["texts"], ""]))
    (directory / "features.json").write_text(json.dumps(add_feature_config({}, mock, providers or {})))
    options = [option.format(origin=mock.origin) for option in job["options"]]
    return ["exec", "flow.json", "items.csv", "--out", "out.jsonl", *options]


def run_job(job, directory, mock, providers=None, status=0):
    """Returns the output of each step for each item, and the standard output."""
    arguments = prepare_job(job, directory, mock, providers)
    result = otiumctl(*arguments, cwd=directory, env=JOB_ENVIRONMENT, status=status)
    lines = map(json.loads, (directory / "out.jsonl").read_text().splitlines())
    outputs = [{key: step.get("body") for key, step in line["nodes"].items()} for line in lines]
    return outputs, result.stdout
