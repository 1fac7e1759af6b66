"""What otiumctl does with no server: help, wrong calls, completion, `workflow validate` and `workflow test`."""

import json
import re
import subprocess

import pytest

from harness import ROOT, free_port, otiumctl

GREET = """\
name: greet
nodes:
  hello:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "Greet ${input.name}" }] }
"""

CASES = """\
cases:
  - name: says hello
    input: { name: Ada }
    nodes: { hello: { output: Hello } }
    expect: { outputs: { hello: Hello } }
"""


def leaf_commands(*path):
    listed = re.search(r"\nCOMMANDS\n(.*?)\n\n", otiumctl(*path, "--help").stdout, re.S)
    if not listed:
        return [path]
    return [leaf for line in listed[1].splitlines() for leaf in leaf_commands(*path, line.split()[0])]


def test_every_command_has_help_and_a_place_in_the_manual():
    manual = (ROOT / "docs/cli.md").read_text().splitlines()
    commands = leaf_commands()
    assert ("run-set", "node-output") in commands
    for command in commands:
        pattern = ".*".join(rf"(?<![\w-]){word}(?![\w-])" for word in command)
        assert any(re.search(pattern, line) for line in manual), command


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("workflwo list", 'unknown command "workflwo"; did you mean "workflow"?'),
        ("workflow validate a.yaml --stirct", 'did you mean "--strict"?'),
        ("run get", "ID is missing"),
        ("run get a b", 'unexpected argument "b"'),
        ("run-set list --limit few", "--limit must be a whole number"),
        ("exec a.yaml b.csv", "--backend URL or --config FILE"),
        ("assets", "a command is missing"),
    ],
)
def test_a_wrong_call_exits_with_2(words, cause):
    assert cause in otiumctl(*words.split(), "--hostname", f"127.0.0.1:{free_port()}", status=2).stderr


def test_a_server_that_is_down_is_named():
    url = f"http://127.0.0.1:{free_port()}"
    assert f"cannot reach {url}" in otiumctl("workflow", "list", "--hostname", url, status=1).stderr


def test_bash_completes_commands_and_options():
    def complete(*words):
        ask = f"COMP_WORDS=(otiumctl {' '.join(words)}); COMP_CWORD={len(words)}; _otiumctl; echo ${{COMPREPLY[*]}}"
        return subprocess.check_output(["bash"], input=f"{script}\n{ask}", text=True).split()

    script = otiumctl("completion", "bash").stdout
    assert complete("run-set", "c") == ["cancel", "continue"]
    assert complete("exec", "a.yaml", "--dr") == ["--dry-run"]


def test_validate_shows_the_plan_or_the_mistake(tmp_path):
    file = tmp_path / "greet.yaml"
    file.write_text(GREET)
    assert "critical path:\thello" in otiumctl("workflow", "validate", file, "--plan").stdout
    assert otiumctl("workflow", "validate", file, "--mermaid").stdout.startswith("flowchart")

    file.write_text(GREET.replace("otium-small", "otium-smal"))
    said = otiumctl("workflow", "validate", file, status=1).stderr
    assert re.search(r"greet.yaml:4:24: .*otium-small.*\n.*otium-smal \}\n.*\^", said)
    report = json.loads(otiumctl("workflow", "validate", file, "--json", status=1).stdout)
    assert [finding["code"] for finding in report["diagnostics"]] == ["unknown_product"]


def test_test_files_and_snapshots_show_what_differed(tmp_path):
    def run(*options, status=0):
        return otiumctl("workflow", "test", *options, cwd=tmp_path, status=status).stdout

    (tmp_path / "greet.yaml").write_text(GREET)
    (tmp_path / "greet.test.yaml").write_text(CASES)
    assert "1 passed, 0 failed" in run()
    assert "--update" in run("--snapshots", status=1)
    run("--update")
    assert "Greet Ada" in (tmp_path / "__snapshots__/greet/says-hello/hello.txt").read_text()
    run("--snapshots")

    (tmp_path / "greet.yaml").write_text(GREET.replace("Greet", "Welcome"))
    assert re.search(r"- ?Greet Ada\n.*\+ ?Welcome Ada", run("--snapshots", status=1))
    run("--run", "no such case", status=1)
