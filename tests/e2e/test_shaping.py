"""Pieces of a text, samples, values, fallbacks, optional steps and the rows of a table."""

import csv
import json

import pytest

from flows import CALL, await_counts, flow, must_match, nodes_of, set_path, start, step, texts
from harness import openai_error
from jobs import Job, ServerJob, bodies, sampled

PARAGRAPHS = "First part.\n\nA bad part.\n\nThird part."
READ = step(
    "${each.value}", for_each={"in": "input.text", "split": {"tokens": 4}, "max": 9, "on_failure": "skip"}
)


def refusing(*words):
    return lambda call: (
        openai_error(400, "flagged")
        if any(word in call.last_message for word in words)
        else call.last_message.strip()
    )


@pytest.fixture
def job(tmp_path, backend):
    return Job(tmp_path, backend)


def table_of(job, *options, status=0):
    job.options += ["--flat"]
    try:
        return job.run(*options, status=status)
    finally:
        job.options.remove("--flat")


def test_one_bad_passage_is_left_out_and_reported_everywhere(server, backend):
    backend.respond = refusing("bad")
    inputs = {"mixed": {"text": PARAGRAPHS}, "hopeless": {"text": "All bad."}, "empty": {"text": ""}}
    run_set = server.wait(start(server, flow(read=READ), inputs))

    mixed, hopeless, empty = server.output(run_set)
    assert (mixed["status"], hopeless["status"], empty["nodes"]["read"]["body"]) == (
        "succeeded",
        "failed",
        [],
    )
    assert mixed["nodes"]["read"]["body"] == ["First part.", None, "Third part."]
    (left_out,) = mixed["nodes"]["read"]["left_out"]
    assert (left_out["element"], left_out["reason"]) == (1, "backend_refused")
    assert "flagged" in left_out["detail"]
    assert run_set["nodes"][0]["left_out"] == [{"reason": "backend_refused", "elements": 2}]
    run = server.get(f"/v1/runs/{mixed['run_id']}")
    assert nodes_of(run)["read"]["left_out"] == [left_out]
    attempts = server.get(f"/v1/runs/{run['id']}/nodes/read/attempts")["attempts"]
    assert (
        "".join(a["prompt"]["messages"][0]["content"] for a in sorted(attempts, key=lambda a: a["element"]))
        == PARAGRAPHS
    )
    assert (
        "left out: 2 elements of read: backend_refused" in server.ctl("run-set", "get", run_set["id"]).stdout
    )

    backend.respond = refusing()
    backend.calls.clear()
    again = server.wait(server.post(set_path(run_set, "/rerun"), {}))
    assert sorted(call.last_message.strip() for call in backend.calls) == ["A bad part.", "All bad."]
    assert "left_out" not in server.output(again)[0]["nodes"]["read"]


def test_a_table_and_the_summary_say_what_was_left_out(job):
    job.backend.respond = refusing("bad")
    job.workflow, job.rows = flow(read=READ), [PARAGRAPHS]
    (row,) = table_of(job)
    assert row["status"] == "succeeded"
    assert row["error"].startswith("read: left out element 1: backend_refused")
    assert "1 element of read: backend_refused" in job.process.stderr


def test_a_text_of_too_many_pieces_fails_free(job):
    job.workflow, job.rows = flow(read=READ), ["x" * 161]
    (line,) = job.run(status=1)
    assert line["nodes"]["read"]["detail"] == "input.text has 11 pieces, and for_each.max is 9"
    assert job.prompts == []


@pytest.mark.parametrize("on_server", [False, True])
def test_raising_samples_buys_only_the_new_ones(tmp_path, backend, server, on_server):
    job = ServerJob(tmp_path, backend, server) if on_server else Job(tmp_path, backend)
    job.rows = ["a", "a", "b"]
    job.workflow = flow(draft=sampled("${input.text}", samples=3))
    first = bodies(job.run(), "draft")
    assert len({sample for samples in first.values() for sample in samples}) == 9

    job.workflow = flow(draft=sampled("${input.text}", samples=5))
    second = bodies(job.run(), "draft")
    assert job.prompts == ["a"] * 4 + ["b"] * 2
    assert {name: samples[:3] for name, samples in second.items()} == first


def test_equal_rows_share_their_samples_only_under_reuse_any(job):
    job.workflow, job.rows = flow(draft=sampled("${input.text}", samples=3, reuse="any")), ["a", "a"]
    job.run("--dry-run", "--json")
    assert json.loads(job.process.stdout)["nodes"][0]["calls"] == 3
    first, second = bodies(job.run(), "draft").values()
    assert first == second
    assert len(set(first)) == len(job.prompts) == 3


def test_a_run_reserves_for_all_its_samples(server):
    tenant = server.new_account(balance_usd=round(15 * CALL, 9))
    batch = start(tenant, flow(draft=sampled("${input.text}", samples=10)), texts("a", "b"))
    assert await_counts(tenant, batch, succeeded=1, held=1)["nodes"][0]["attempts"] == 10


SYNTHETIC = flow(
    draft=sampled("${input.text}${each.index}", samples=3, output=must_match("^(a[02]|b)")),
    judge=step("judge ${each.value}", for_each={"in": "nodes.draft.output", "max": 50}),
)


def test_a_failed_sample_is_not_passed_on_and_the_lists_stay_in_step(job):
    job.backend.respond = refusing()
    job.workflow, job.rows = SYNTHETIC, ["a"]
    job.run("--dry-run", "--json")
    assert [node["calls"] for node in json.loads(job.process.stdout)["nodes"]] == [3, 3]
    (line,) = job.run()
    assert (line["nodes"]["draft"]["body"], line["nodes"]["judge"]["body"]) == (
        ["a0", None, "a2"],
        ["judge a0", None, "judge a2"],
    )
    assert len(job.prompts) == 5


def test_result_gives_a_row_for_each_element_and_keeps_one_for_a_failed_item(job):
    job.backend.respond = refusing()
    job.workflow, job.rows = SYNTHETIC | {"result": {"rows_from": ["draft", "judge"]}}, ["a", "c"]
    rows = [
        (r["text"], r["draft"], r["judge"], r["status"], bool(r["error"])) for r in table_of(job, status=1)
    ]
    assert rows == [
        ("a", "a0", "judge a0", "succeeded", False),
        ("a", None, None, "failed", True),
        ("a", "a2", "judge a2", "succeeded", False),
        ("c", None, None, "failed", True),
    ]
    assert len(job.run(status=1)) == 2

    columns = {"n": "each.index", "both": "${input.text}: ${nodes.draft.output}"}
    job.workflow["result"] |= {"where": '"2" in nodes.judge.output', "columns": columns}
    assert [list(row.values())[:4] for row in table_of(job, status=1)] == [
        ["1", 2, "a: a2", "succeeded"],
        ["2", 0, None, "failed"],
    ]
    assert job.prompts == []


def test_the_server_shapes_a_table_as_exec_does(server, backend, tmp_path):
    backend.respond = refusing()
    result = {
        "rows_from": "draft",
        "where": "nodes.draft.output != null",
        "columns": {"of": "input.text", "it": "nodes.draft.output"},
    }
    run_set = server.wait(start(server, SYNTHETIC | {"result": result}, texts("a")))
    server.ctl("run-set", "output", run_set["id"], "--out", tmp_path / "out.csv")
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines())) == [
        ["custom_id", "of", "it", "status", "error"],
        ["a", "a", "a0", "succeeded", ""],
        ["a", "a", "a2", "succeeded", ""],
    ]


def test_values_fallbacks_and_wildcards_cost_nothing(server, backend):
    nodes = {
        "names": {"value": "${input.teams[*].people[*].name}"},
        "card": {
            "value": {
                "who": "${nodes.names.output}",
                "note": "${input.note ?? input.alias ?? 'none'}!",
                "n": 1.5,
            }
        },
        "each": {
            "for_each": {"in": "input.teams[*].lead", "max": 5},
            "value": "${each.index}: ${each.value}",
        },
        "short": {"value": "${input.alias}", "output": {"validators": [{"type": "length", "max": 2}]}},
    }
    teams = [
        {"lead": "x", "people": [{"name": "a"}, {}, None]},
        {"people": 7},
        {"lead": "y", "people": [{"name": "b"}]},
    ]
    broke = server.new_account(balance_usd=0)
    (line,) = broke.run({"name": "free", "nodes": nodes}, [{"teams": teams, "note": None, "alias": "long"}])
    assert line["nodes"]["card"]["body"] == {"who": ["a", "b"], "note": "long!", "n": 1.5}
    assert line["nodes"]["each"]["body"] == ["0: x", "1: y"]
    assert line["nodes"]["short"]["reason"] == "invalid_output"
    assert backend.calls == []


def test_an_optional_step_fails_without_degrading_the_run(server, backend):
    backend.respond = refusing("polish bad")
    nodes = {
        "draft": step("${input.text}"),
        "polish": step("polish ${nodes.draft.output}", optional=True, when="input.text != 'plain'"),
        "needs": step("needs ${nodes.polish.output}"),
        "send": step("send ${nodes.polish.output ?? nodes.draft.output}", after=["polish"]),
    }
    run_set = server.wait(start(server, flow(**nodes), texts("good", "bad", "plain")))
    lines = server.output(run_set)
    assert run_set["status"] == "succeeded"
    assert bodies(lines, "send") == {"good": "send polish good", "bad": "send bad", "plain": "send plain"}
    bad = lines[1]["nodes"]
    assert (bad["polish"]["status"], bad["polish"]["disposition"], bad["needs"]["reason"]) == (
        "failed",
        "pruned",
        "upstream_skipped",
    )
    assert {"status": "failed", "reason": "backend_refused", "runs": 1} in nodes_of(run_set)["polish"][
        "reasons"
    ]
