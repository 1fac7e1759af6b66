"""A job has one result, however many continuations and reruns it took."""

import csv
import json

import pytest

from flows import BOUNDED_STEP, CALL, ONE_STEP, await_counts, flow, set_path, start, step, texts
from harness import openai_error
from jobs import bodies, sampling, take_prompts

SAY = step("${input.text}")
REPORT = step("report on ${set.succeeded} of ${set.total}: ${set.nodes.say.outputs}", scope="set")


@pytest.fixture
def refused(backend):
    """The prompts that the backend refuses. Every other answer is unlike any before it."""
    prompts, sample = set(), sampling()
    backend.respond = lambda call: openai_error(400) if call.last_message in prompts else sample(call)
    return prompts


def whole(api, subject):
    return api.expect(200, "GET", set_path(subject, "/output?whole=true")).lines


def statuses(lines):
    return [(line["custom_id"], line["status"]) for line in lines]


def follow(api, subject, verb, **body):
    """Continues or reruns it, and gives the new run set once that has ended."""
    return api.wait(api.post(set_path(subject, f"/{verb}"), body))


def test_a_cancelled_and_continued_job_has_a_line_for_each_item(server, refused):
    tenant = server.new_account(balance_usd=0.0012)
    batch = start(tenant, BOUNDED_STEP, texts(*range(30)))
    await_counts(tenant, batch, succeeded=9, held=21)
    tenant.post(set_path(batch, "/cancel"))
    tenant.wait(batch)
    server.post(f"/v1/admin/accounts/{tenant.account_id}/credit", {"amount_usd": 1})
    rest = follow(tenant, batch, "continue")

    assert len(tenant.output(rest)) == 21
    assert whole(tenant, batch) == whole(tenant, rest) == tenant.output(batch)[:9] + tenant.output(rest)
    assert statuses(whole(tenant, batch)) == [(str(n), "succeeded") for n in range(30)]


def test_the_whole_has_each_items_latest_result_from_any_set_of_the_chain(server, refused):
    refused.update("ace")
    first = server.wait(start(server, ONE_STEP, texts(*"abcde")))
    assert whole(server, first) == server.output(first)
    refused.remove("c")
    second = follow(server, first, "continue")
    refused.remove("a")
    third = follow(server, second, "continue")

    (_, b, _, d, _), (_, c, _), (a, e) = map(server.output, (first, second, third))
    assert [whole(server, run_set) for run_set in (first, second, third)] == [[a, b, c, d, e]] * 3
    assert e["status"] == "failed"
    assert server.expect(200, "GET", set_path(third, "/output?whole=false")).lines == [a, e]
    server.new_account().get(set_path(third, "/output?whole=true"), 404)


def test_the_whole_has_runs_that_were_continued_alone_and_nothing_of_a_rerun(server, refused):
    refused.update("ab")
    first = server.wait(start(server, ONE_STEP, texts(*"abc")))
    refused.clear()
    alone = server.wait(server.post(f"/v1/runs/{server.runs(first)[1]['id']}/continue"))
    server.publish(flow(say=step("again ${input.text}")))
    rerun = follow(server, first, "rerun")

    (a, _, c), (b,) = server.output(first), server.output(alone)
    assert whole(server, first) == whole(server, alone) == [a, b, c]
    assert whole(server, rerun) == server.output(rerun)


def test_the_whole_ends_with_the_latest_set_line(server, refused):
    refused.add("b")
    first = server.wait(start(server, flow(say=SAY, report=REPORT), texts(*"abc")))
    refused.clear()
    second = follow(server, first, "continue")

    lines = whole(server, first)
    assert lines == whole(server, second)
    assert statuses(lines) == [(name, "succeeded") for name in ("a", "b", "c", "$set")]
    assert bodies(lines, "report")["$set"].startswith("report on 3 of 3")


def test_otiumctl_writes_the_whole_as_lines_or_as_a_table(server, refused, tmp_path):
    refused.add("b")
    first = server.wait(start(server, ONE_STEP, texts(*"abc")))
    refused.clear()
    second = follow(server, first, "continue")

    printed = server.ctl("run-set", "output", second["id"], "--whole").stdout
    assert list(map(json.loads, printed.splitlines())) == whole(server, first)
    server.ctl("run-set", "output", second["id"], "--whole", "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as table:
        assert statuses(csv.DictReader(table)) == [(name, "succeeded") for name in "abc"]


def test_a_run_set_lists_its_successors(server, refused):
    refused.add("a")
    first = server.wait(start(server, ONE_STEP, texts("a", "b")))
    assert first["successors"] == []
    server.post(set_path(first, "/rerun"), {"dry_run": True})
    continued, rerun = follow(server, first, "continue"), follow(server, first, "rerun")
    last = follow(server, continued, "continue")

    assert server.run_set(first)["successors"] == [
        {"id": continued["id"], "kind": "continue"},
        {"id": rerun["id"], "kind": "rerun"},
    ]
    assert server.run_set(continued)["successors"] == [{"id": last["id"], "kind": "continue"}]
    assert server.run_set(last)["successors"] == []


def test_a_rerun_of_a_continuation_covers_the_whole_job(server, backend, refused):
    refused.add("d")
    first = server.wait(start(server, flow(say=SAY, report=REPORT), texts(*"abcdef")))
    refused.clear()
    second = follow(server, first, "continue")
    backend.calls.clear()

    server.publish(flow(say=SAY, report=step("all ${set.succeeded} of ${set.total}", scope="set")))
    rerun = follow(server, second, "rerun")
    assert take_prompts(backend) == ["all 6 of 6"]
    assert statuses(server.output(rerun)) == [(name, "succeeded") for name in "abcdef"]
    assert bodies(server.output(rerun), "say") == bodies(whole(server, first), "say")


def test_a_rerun_keeps_the_lines_of_invalid_items(server, refused):
    refused.add("c")
    first = server.wait(start(server, ONE_STEP, {"a": {"text": "a"}, "b": {"text": 5}, "c": {"text": "c"}}))
    refused.clear()
    second = follow(server, first, "continue")

    server.publish(flow(say=step("again ${input.text}")))
    lines = server.output(follow(server, second, "rerun"))
    assert [(line["custom_id"], line["outcome"]) for line in lines] == [
        ("a", "completed"),
        ("b", "invalid_input"),
        ("c", "completed"),
    ]


def test_a_continuation_gives_its_price_first(server, backend, refused):
    refused.update(["then b", "then c"])
    document = flow(say=SAY, then=step("then ${input.text}", after=["say"]))
    first = server.wait(start(server, document, texts(*"abc")))
    refused.clear()
    backend.calls.clear()

    quote = server.post(set_path(first, "/continue"), {"dry_run": True})
    assert (quote["run_set_id"], quote["runs"], quote["estimated_cost_usd"]) == (None, 2, 2 * CALL)
    server.ctl("run-set", "continue", first["id"], "--dry-run")
    assert (len(server.list_all("/v1/run-sets")), backend.calls) == (1, [])

    answer = server.post(set_path(first, "/continue"))
    assert (answer["existing"], server.wait(answer)["cost_usd"]) == (False, 2 * CALL)


def test_a_rerun_is_made_once_unless_a_new_one_is_asked_for(server, backend, refused):
    first = server.wait(start(server, ONE_STEP, texts("a")))
    path, forced = set_path(first, "/rerun"), {"from": ["say"]}
    old = server.post(path, forced)
    server.wait(old)
    assert server.post(path, forced) == old | {"existing": True}

    new = server.post(path, forced | {"new": True})
    assert new["existing"] is False
    assert bodies(server.output(server.wait(new)), "say") == {"a": "a #2"}
    assert bodies(server.output(old), "say") == {"a": "a #1"}
    assert len(backend.calls) == 3


def test_a_new_rerun_buys_what_failed_once_its_cause_is_mended(server, backend, refused):
    def rerun(*options):
        return json.loads(server.ctl("run-set", "rerun", first["id"], "--json", *options).stdout)

    first = server.wait(start(server, ONE_STEP, texts("a", "b")))
    server.publish(flow(say=step("again ${input.text}")))
    refused.add("again b")
    old = rerun()
    assert server.wait(old)["counts"] == {"succeeded": 1, "failed": 1}
    refused.clear()
    backend.calls.clear()

    assert rerun() == old | {"existing": True}
    new = rerun("--new")
    assert (new["existing"], server.wait(new)["counts"]) == (False, {"succeeded": 2})
    assert take_prompts(backend) == ["again b"]
