"""What a new user tries first: the README's commands, and the demo without its model."""

import csv
import os
import re
import subprocess
import sys

import openpyxl
import pytest

from harness import ROOT, Server, chat_completion, eventually, free_port, program
from harness.programs import environment

README = (ROOT / "README.md").read_text()


def snippet(containing):
    (block,) = (block for block in re.findall(r"```\w+\n(.*?)```", README, re.S) if containing in block)
    return block


def statuses(table):
    with table.open(newline="") as rows:
        return [row["status"] for row in csv.DictReader(rows)]


@pytest.fixture
def run(tmp_path):
    """Runs a command in a stand-in for the checkout, with a home of its own."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    programs = program("otiumd").parent
    home = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "HF_HOME"], str(tmp_path))

    def run(*command, **variables):
        env = environment(home | {"OTIUM_BIN": str(programs)} | variables)
        env["PATH"] = os.pathsep.join([str(tmp_path), str(programs), env["PATH"]])
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def help_desk(backend):
    backend.respond = lambda call: chat_completion(
        {"topic": "parking"} if "response_format" in call.json else "Try the next dock."
    )
    return backend


def test_the_readmes_first_command_fills_a_spreadsheet(run, help_desk, tmp_path):
    run("bash", "-ec", snippet("otiumctl exec"), OPENAI_BASE_URL=help_desk.url)

    header, *rows = openpyxl.load_workbook(tmp_path / "results.xlsx")["results"].values
    assert [row[header.index("status")] for row in rows] == ["succeeded"] * 30


def test_the_readme_submits_to_a_server_with_otiumctl_and_with_the_sdk(run, tmp_path):
    config = {"data_dir": str(tmp_path / "otium-data")}
    with Server(tmp_path, config, arguments=["--backend", "simulated"]) as server:
        run("bash", "-ec", snippet("auth login"), OTIUM_API_URL=server.url)
        printed = run(sys.executable, "-c", snippet("OpenAI(").replace("http://127.0.0.1:8420", server.url))

        assert statuses(tmp_path / "results.csv") == ["succeeded"] * 30
        batch = re.search(r"id='(batch_\w+)'", printed.stdout)[1]
        eventually(lambda: server.get(f"/v1/batches/{batch}")["request_counts"]["completed"] == 1)


def demo(run, *arguments, **variables):
    return run(sys.executable, "examples/demo/demo.py", f"--port={free_port()}", *arguments, **variables)


def test_the_demo_runs_on_the_users_own_endpoint(run, help_desk):
    printed = demo(run, "--backend", help_desk.url, "--model", "mine").stdout

    assert {call.json["model"] for call in help_desk.calls} == {"mine"}
    assert "reply: Try the next dock." in printed
    assert "30 succeeded" in printed
    assert "/#/run-sets/rs_" in printed
    assert printed.splitlines()[-1].startswith("Accuracy: 6 of 30 topics (20%)")
    assert "SIMULATED" not in printed


def test_without_a_model_the_demo_says_why_and_labels_its_answers(run, tmp_path):
    (tmp_path / "llama-server").symlink_to("/bin/false")

    done = demo(run, HF_HUB_OFFLINE="1")

    assert "No model could be had" in done.stderr
    assert "Model:   SIMULATED" in done.stdout
    assert "30 succeeded" in done.stdout
