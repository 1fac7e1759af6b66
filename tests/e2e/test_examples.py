"""The workflows under examples/, through the real programs."""

import csv
import json
import re

import pytest

from harness import ROOT, otiumctl

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("name", ["audit", "inbox", "invoice", "listing", "minutes", "questions", "refund"])
def test_an_example_passes_its_test_file(name):
    cases = (EXAMPLES / name / f"{name}.test.yaml").read_text().count("\n  - name: ")
    assert f"{cases} passed" in otiumctl("workflow", "test", EXAMPLES / name).stdout


def test_the_examples_apply_without_a_warning(server):
    server.ctl("workflow", "apply", "--strict", "-f", EXAMPLES)
    names = {workflow["name"] for workflow in server.get("/v1/workflows")["data"]}
    assert names == {
        "audit",
        "help-desk",
        "inbox",
        "invoice",
        "listing",
        "minutes",
        "questions",
        "refund",
    } | {f"topics-v{n}" for n in (1, 2, 3)}


def test_minutes_goes_from_its_table_to_a_report(backend, tmp_path):
    def respond(call):
        if "List the tasks" in call.prompt:
            return {"tasks": ["first", "second"]}
        if task := re.search(r"\nTask: (.*)", call.prompt):
            return {"task": task[1], "agreed": task[1] == "first"}
        return "The report." if "Merge" in call.prompt else "A summary."

    backend.respond = respond
    files = EXAMPLES / "minutes/minutes.yaml", EXAMPLES / "minutes/meetings.csv"
    done = otiumctl(
        "exec", *files, "--backend", backend.url, "--model", "m", "--out", "out.csv", cwd=tmp_path
    )

    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["custom_id"] for row in rows] == ["garden", "library", "choir", "canteen"]
    assert json.loads(rows[0]["check"]) == [
        {"task": "first", "agreed": True},
        {"task": "second", "agreed": False},
    ]
    assert len(backend.calls) == 4 * 3 + 2
    assert backend.calls[-1].last_message == '4 of 4 meetings were read.\n["A summary."]'
    assert "The report." in done.stdout + done.stderr


def test_listing_reads_its_own_assets(backend, tmp_path):
    files = EXAMPLES / "listing/listing.yaml", EXAMPLES / "listing/products.csv"
    assets = EXAMPLES / "listing/assets.yaml"
    done = otiumctl(
        "exec", *files, "--assets", assets, "--backend", backend.url, "--model", "m", cwd=tmp_path
    )
    notices = [json.loads(line)["nodes"]["notice"]["status"] for line in done.stdout.splitlines()]
    assert notices == ["succeeded", "succeeded", "succeeded", "skipped"]
    assert sum("Write German" in call.prompt for call in backend.calls) == 1


def test_audit_goes_from_a_folder_to_risks_and_themes(backend, tmp_path):
    def respond(call):
        risk = {
            "risk": call.last_message[:12],
            "category": "data" if "records" in call.last_message else "money",
        }
        return {"risks": [risk]} if "List the risks" in call.prompt else "A summary."

    backend.respond = respond
    files = EXAMPLES / "audit/audit.yaml", EXAMPLES / "audit/contracts"
    done = otiumctl(
        "exec", *files, "--backend", backend.url, "--model", "m", "--out", "out.csv", cwd=tmp_path
    )

    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines(keepends=True)))
    assert sorted({row["custom_id"] for row in rows}) == ["cleaning.txt", "hosting.txt", "vans/lease.txt"]
    themes = json.loads(done.stdout)["nodes"]["themes"]["body"]
    assert [theme["key"] for theme in themes] == ["data", "money"]
    assert sum(theme["count"] for theme in themes) == len(rows) == len(backend.calls) - 2


def test_questions_keeps_the_drafts_that_score_well(backend, tmp_path):
    numbers = iter(range(30))
    backend.respond = lambda call: (
        {"score": 5 if "0?" in call.prompt else 2} if "score" in call.prompt else f"Number {next(numbers)}?"
    )
    files = EXAMPLES / "questions/questions.yaml", EXAMPLES / "questions/topics.csv"
    done = otiumctl("exec", *files, "--backend", backend.url, "--model", "m", "--flat", cwd=tmp_path)

    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert sorted(row["text"] for row in rows) == ["Number 0?", "Number 10?", "Number 20?"]
    assert list(rows[0]) == ["custom_id", "topic", "text", "score", "status", "error"]
    assert len(backend.calls) == 60
