"""Shortcuts as a user of `exec` and of `batch submit` meets them."""

import csv
import json
import signal

import pytest

from flows import step
from harness import backend_config, openai_error, otiumctl
from jobs import Job, ServerJob, bodies
from tickets import (
    PRICE,
    WORDS,
    agreement,
    asked,
    is_question,
    label_of,
    learned,
    respond,
    text_of,
    tickets,
    workflow,
)

ROWS = 1200
REPLY = {"reply": step("Answer a ${nodes.intent.output} ticket")}


@pytest.fixture
def job(tmp_path, backend):
    job = Job(tmp_path, backend)
    backend.respond = respond
    job.workflow, job.rows = workflow(), tickets(ROWS)
    return job


@pytest.fixture
def server_job(tmp_path, backend, server):
    job = ServerJob(tmp_path, backend, server)
    backend.respond = respond
    job.workflow, job.rows = workflow(), tickets(ROWS)
    return job


def shortcut_of(job):
    return next(node for node in json.loads(job.process.stdout)["nodes"] if node["node_key"] == "intent")[
        "shortcut"
    ]


def outputs(lines):
    return [(line["nodes"]["intent"].get("body"), line["nodes"]["intent"].get("source")) for line in lines]


def test_most_rows_are_learned_and_the_report_is_true(job):
    lines = job.run("--json")

    calls, report = asked(job.backend), shortcut_of(job)
    assert len(calls) == len(set(calls)) == report["asked"] < ROWS / 3
    assert len(learned(lines)) == report["learned"] == ROWS - report["asked"]
    assert {
        text for text, line in zip(job.rows, lines, strict=True) if "source" not in line["nodes"]["intent"]
    } == set(calls)
    assert agreement(lines, job.rows) >= report["agreement_at_least"] >= 0.9
    assert report["disagreed"] <= report["audited"] < report["asked"]
    assert report["saved_usd"] == pytest.approx(report["learned"] * PRICE)
    assert json.loads(job.process.stdout)["cost_usd"] == pytest.approx(report["asked"] * PRICE)
    assert f"asked the model about {report['asked']} of 1,200 rows" in job.process.stderr
    assert "With 99% confidence, at least 9" in job.process.stderr
    assert "so rare" not in job.process.stderr


def test_a_table_says_where_each_output_came_from(job):
    lines = job.run()
    otiumctl("exec", "flow.json", "in.csv", *job.options, "--out", "out.csv", cwd=job.folder)

    with (job.folder / "out.csv").open(encoding="utf-8-sig", newline="") as table:
        rows = list(csv.DictReader(table))
    assert list(rows[0]) == ["custom_id", "text", "intent", "intent.source", "status", "error"]
    assert [(row["intent"], row["intent.source"]) for row in rows] == [
        (body, source or "model") for body, source in outputs(lines)
    ]
    name = learned(lines)[0]["custom_id"]
    explained = otiumctl("exec", "flow.json", "in.csv", *job.options, "--explain", name, cwd=job.folder)
    assert "in the last run its shortcut learned" in explained.stdout


@pytest.mark.parametrize("kind", ["job", "server_job"])
def test_an_edit_downstream_keeps_every_output_for_free(request, kind, start_server):
    job = request.getfixturevalue(kind)
    first = job.run()

    job.workflow = workflow(REPLY)
    second = job.run()

    assert outputs(second) == outputs(first)
    assert asked(job.backend) == []
    assert bodies(second, "reply") == {
        name: f"Re: Answer a {body} ticket" for name, body in bodies(first, "intent").items()
    }


def test_a_learned_output_is_never_reused_as_the_models_answer(job):
    first = job.run()

    job.workflow = workflow(agreement=None)
    second = job.run()

    assert len(asked(job.backend)) == len(learned(first))
    assert agreement(second, job.rows) == 1


def test_a_higher_agreement_buys_only_further_rows_and_a_lower_one_none(job):
    job.run()
    earlier = set(asked(job.backend))

    job.workflow = workflow(agreement=0.96)
    stricter = job.run("--json")

    assert 0 < len(asked(job.backend)) < ROWS / 2 and earlier.isdisjoint(asked(job.backend))
    assert agreement(stricter, job.rows) >= shortcut_of(job)["agreement_at_least"] >= 0.96
    job.workflow = workflow(agreement=0.93)
    assert outputs(job.run()) == outputs(stricter)
    assert asked(job.backend) == []


def test_new_rows_cost_a_new_audit_and_no_new_training(job):
    job.run()
    earlier = asked(job.backend)

    job.rows += tickets(12, seed=1)
    lines = job.run()

    assert 0 < len(asked(job.backend)) < len(earlier)
    assert set(earlier).isdisjoint(asked(job.backend))
    assert agreement(lines, job.rows) >= 0.9


@pytest.mark.parametrize("rows", [[f"note {number}" for number in range(400)], tickets(12)])
def test_where_nothing_can_be_learned_every_row_is_asked_once(job, rows):
    job.rows = rows
    lines = job.run("--json")

    assert sorted(asked(job.backend)) == sorted(rows)
    assert agreement(lines, rows) == shortcut_of(job)["agreement_at_least"] == 1
    assert "nothing was learned" in job.process.stderr


def test_equal_rows_share_a_call_and_an_output(job):
    job.rows = tickets(150) * 8
    lines = job.run("--json")

    assert len(asked(job.backend)) == len(set(asked(job.backend)))
    assert outputs(lines) == outputs(lines[:150]) * 8
    assert agreement(lines, job.rows) >= 0.9
    assert shortcut_of(job)["saved_usd"] == pytest.approx(len(learned(lines)) / 8 * PRICE)


def test_rows_that_always_fail_do_so_alone(job):
    job.rows = [f"poison {number}" if number % 40 == 0 else text for number, text in enumerate(job.rows)]
    job.backend.respond = lambda call: openai_error(400) if "poison" in call.prompt else respond(call)

    lines = job.run(status=1)

    failed = [text for text, line in zip(job.rows, lines, strict=True) if line["status"] != "succeeded"]
    assert failed and all("poison" in text for text in failed)
    assert len(learned(lines)) > ROWS / 2
    first = outputs(lines)
    assert outputs(job.run(status=1)) == first
    assert sorted(asked(job.backend)) == sorted(failed)


@pytest.mark.parametrize("after", [20, 100])
def test_after_a_kill_it_decides_as_it_would_have(job, tmp_path, after):
    unbroken = job.run("--state", "other")
    calls = asked(job.backend)

    assert job.interrupt(signal.SIGKILL, after) == -signal.SIGKILL
    answered = asked(job.backend)[:after]
    resumed = job.run()

    assert outputs(resumed) == outputs(unbroken)
    assert set(answered) | set(asked(job.backend)) == set(calls)
    assert len(asked(job.backend)) < len(calls) - after + 10


def test_it_stops_at_a_cost_limit_and_goes_on_from_there(job):
    stopped = job.run("--max-cost", "0.01", "--json", status=3)
    earlier = set(asked(job.backend))
    assert json.loads(job.process.stdout)["cost_usd"] <= 0.01
    assert learned(stopped) == []

    lines = job.run()

    assert earlier and asked(job.backend) and earlier.isdisjoint(asked(job.backend))
    assert len(learned(lines)) > ROWS / 2 and agreement(lines, job.rows) >= 0.9


def test_a_rare_label_is_warned_of_unless_it_has_a_recall(job):
    job.rows = [text for number, text in enumerate(tickets(3000)) if number >= 1000 or number % 12 == 0]
    job.run("--json")
    assert shortcut_of(job)["rare_labels"] == ["refund"]
    assert "so rare that `agreement` promises nothing about them: refund." in job.process.stderr

    job.workflow = workflow(recall={"refund": 0.7})
    lines = job.run("--json")

    refunds = [line for text, line in zip(job.rows, lines, strict=True) if label_of(text) == "refund"]
    assert sum(line["nodes"]["intent"]["body"] == "refund" for line in refunds) >= 0.7 * len(refunds)
    assert shortcut_of(job)["rare_labels"] == [] and shortcut_of(job)["learned"] > len(job.rows) / 3


def test_it_learns_a_schema_whose_fields_come_in_any_order(job):
    def answer(text):
        fields = [("intent", label_of(text)), ("urgent", "urgent" in text)]
        return dict(fields[::-1] if len(text) % 2 else fields)

    properties = {"intent": {"enum": list(WORDS)}, "urgent": {"type": "boolean"}}
    validator = {"type": "json_schema", "schema": {"type": "object", "properties": properties}}
    job.workflow["nodes"]["intent"]["output"] = {"validators": [validator]}
    job.backend.respond = lambda call: answer(text_of(call))

    lines = job.run()

    right = [
        line["nodes"]["intent"]["body"] == answer(text) for text, line in zip(job.rows, lines, strict=True)
    ]
    assert sum(right) >= 0.9 * ROWS and len(learned(lines)) > ROWS / 2


def test_a_learned_answer_must_pass_the_items_own_validator(job):
    job.rows[-1] = "forbidden " + job.rows[-1]
    job.rows = {f"t{number}": text for number, text in enumerate(job.rows)}
    rule = {"type": "expr", "that": f"output != 'card' || input.text != '{job.rows[f't{ROWS - 1}']}'"}
    job.workflow["nodes"]["intent"]["output"]["validators"].append(rule)

    lines = job.run(status=1)

    assert lines[-1]["nodes"]["intent"]["reason"] == "invalid_output"
    assert len(learned(lines)) > ROWS / 2


def test_it_learns_from_an_earlier_step_and_only_where_its_condition_holds(job):
    job.rows = [text if number % 4 else "spam" for number, text in enumerate(job.rows)]
    job.workflow = workflow({"clean": step("${input.text}")})
    intent = job.workflow["nodes"]["intent"]
    intent["when"] = "input.text != 'spam'"
    intent["body"]["messages"][0]["content"] = "Which intent?\n${nodes.clean.output}"

    lines = job.run("--json")

    assert shortcut_of(job)["asked"] + shortcut_of(job)["learned"] == ROWS * 3 / 4
    assert shortcut_of(job)["learned"] == len(learned(lines)) > shortcut_of(job)["asked"]
    assert {line["nodes"]["intent"]["status"] for line in lines[::4]} == {"skipped"}


@pytest.mark.parametrize("helper", ["embed", "draft"])
def test_a_helper_lets_it_learn_what_the_words_do_not_show(job, helper):
    job.rows = [f"note {number}" for number in range(ROWS)]
    job.workflow = workflow(**{helper: {"product": "otium-medium"}})

    lines = job.run("--json")

    assert len(learned(lines)) > ROWS / 2 and agreement(lines, job.rows) >= 0.9
    assert list(lines[0]["nodes"]) == ["intent"]
    costs = {node["node_key"]: node["cost_usd"] for node in json.loads(job.process.stdout)["nodes"]}
    assert shortcut_of(job)["saved_usd"] == pytest.approx(
        max(len(learned(lines)) * PRICE - costs[f"intent.{helper}"], 0)
    )
    job.workflow = workflow(REPLY, **{helper: {"product": "otium-medium"}})
    assert outputs(job.run()) == outputs(lines)
    is_reply_call = [
        call.path.endswith("/chat/completions") and not is_question(call) for call in job.backend.calls
    ]
    assert is_reply_call == [True] * ROWS


def test_a_draft_does_without_logprobs_where_they_are_refused(job):
    refusal = openai_error(400, "Unsupported parameter: 'logprobs' is not supported with this model.")
    job.backend.respond = lambda call: refusal if "logprobs" in call.json else respond(call)
    job.rows = [f"note {number}" for number in range(ROWS)]
    job.workflow = workflow(agreement=0.85, draft={"product": "otium-medium"})

    assert len(learned(job.run())) > ROWS / 2


def test_a_helper_that_fails_fails_no_item(job):
    job.backend.respond = lambda call: openai_error(400) if call.json["model"] == "medium" else respond(call)
    job.rows = tickets(600)
    job.workflow = workflow(draft={"product": "otium-medium"})

    lines = job.run()

    assert {line["status"] for line in lines} == {"succeeded"} and learned(lines)
    assert "600 at intent.draft: backend_refused" in job.process.stderr


@pytest.mark.parametrize("kind", ["job", "server_job"])
def test_a_pilot_asks_its_whole_sample_and_says_what_would_be_saved(request, kind, start_server):
    job = request.getfixturevalue(kind)
    job.rows = tickets(3000)
    job.run("--dry-run")
    assert "--pilot 1000 tells what its shortcut would save" in job.process.stdout

    job.run("--pilot", "400", "--dry-run", "--json")

    piloted = set(asked(job.backend))
    node = json.loads(job.process.stdout)["nodes"][0]
    assert len(piloted) == 400 and node["calls"] == 2600
    assert node["shortcut"]["likely_calls"] < 1000
    assert node["shortcut"]["likely_saved_usd"] == pytest.approx(
        (2600 - node["shortcut"]["likely_calls"]) * PRICE, rel=0.01
    )
    job.run("--dry-run")
    assert "intent: its shortcut would probably make only" in job.process.stdout
    job.run()
    assert len(asked(job.backend)) < 400 and piloted.isdisjoint(asked(job.backend))


def test_eval_scores_a_shortcut_on_its_own_outputs_beside_the_plain_step(job):
    with (job.folder / "labelled.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("text", "label"), *((text, label_of(text)) for text in job.rows)])
    (job.folder / "plain.json").write_text(json.dumps(workflow(agreement=None)))
    (job.folder / "short.json").write_text(json.dumps(workflow()))
    (job.folder / "config.json").write_text(json.dumps(backend_config(job.backend.url)))
    command = ["eval", "plain.json", "short.json", "labelled.csv", "--expect", "intent=label", *job.options]

    plain, short = json.loads(otiumctl(*command, "--json", cwd=job.folder).stdout)["variants"]

    report, score = short["shortcuts"]["intent"], short["scores"][0]
    assert plain["scores"][0]["accuracy"] == 1 and 0.9 <= score["accuracy"] < 1
    assert score["learned"] == report["learned"] > ROWS / 2
    assert score["correct"] == score["learned_correct"] + report["asked"]
    assert short["cost_usd"] == pytest.approx(report["asked"] * PRICE) and short["spent_usd"] == 0
    again = otiumctl(*command, "--out", "report.html", cwd=job.folder).stdout
    assert f"({score['learned_correct']:,} of {score['learned']:,})" in again
    assert "the shortcut of intent: asked the model about" in (job.folder / "report.html").read_text()
    assert len(asked(job.backend)) == ROWS
