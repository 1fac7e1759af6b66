"""`reduce`: every element counts once, whatever fails or changes, and nothing is bought twice."""

import json
import signal
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from flows import CALL, await_hold, flow, nodes_of, set_path, start, step, texts
from harness import backend_config, openai_error
from harness.batch_provider import KEY, BatchProvider
from jobs import Job, take_prompts

NUMBER = {"validators": [{"type": "json_schema", "schema": {"type": "integer"}}]}
ROW = {"value": "${input.text}"}


def adding(path, chunk=5, **more):
    fields = {name: more.pop(name) for name in ("by", "on_failure") if name in more}
    prompt = "${each.level} ${each.value}"
    return step(prompt, reduce={"in": path, "chunk": chunk, **fields}, output=NUMBER, **more)


def values_in(call):
    return json.loads(call.last_message.partition(" ")[2])


def add(call):
    return sum(int(value["n"] if isinstance(value, dict) else value) for value in values_in(call))


TOTAL = flow(row=ROW, total=adding("set.nodes.row.outputs[*].output", scope="set"))
GROUPS = {
    "name": "groups",
    "nodes": {
        "row": {"value": "${input.found}"},
        "total": adding("set.nodes.row.outputs[*].output[*]", by="kind", scope="set"),
    },
}


def found(items):
    return [{"found": [{"kind": "abc"[(n + k) % 3], "n": n} for k in range(n % 4)]} for n in range(items)]


def sums_of(inputs):
    sums, counts = Counter(), Counter()
    for element in (element for item in inputs for element in item["found"]):
        sums[element["kind"]] += element["n"]
        counts[element["kind"]] += 1
    return [{"key": kind, "count": counts[kind], "output": sums[kind]} for kind in sorted(counts)]


def total_of(api, subject):
    return nodes_of(api.get(set_path(api.wait(subject), "/set")))["total"]


@pytest.fixture
def job(tmp_path, backend):
    job = Job(tmp_path, backend)
    backend.respond = add
    job.workflow = TOTAL
    return job


def run_total(job, status=0):
    job.run(status=status)
    return json.loads(job.process.stdout)["nodes"]["total"]


def test_each_group_is_reduced_to_one_output_and_its_prompts_can_be_seen(server, backend):
    backend.respond = add
    batch = start(server, GROUPS, found(200))
    assert total_of(server, batch)["output"] == sums_of(found(200))
    assert max(len(values_in(call)) for call in backend.calls) == 5
    assert {call.last_message[0] for call in backend.calls} >= {"0", "1", "2"}

    run = server.run_set(batch)["set_run"]["id"]
    attempts = server.get(f"/v1/runs/{run}/nodes/total/attempts")["attempts"]
    assert sorted(attempt["prompt"]["messages"][0]["content"] for attempt in attempts) == take_prompts(
        backend
    )


def test_an_item_reduces_its_own_list(server, backend):
    backend.respond = add
    inputs = [{"list": list(range(40))}, {"list": [7]}, {"list": [None]}, {"list": "no list"}]
    lines = server.run({"name": "own", "nodes": {"total": adding("input.list")}}, inputs)
    assert [line["nodes"]["total"].get("body") or line["nodes"]["total"]["reason"] for line in lines] == [
        780,
        7,
        "guard_false",
        "missing_binding",
    ]


def test_a_changed_row_buys_only_the_calls_above_it(job):
    job.rows = {f"r{n}": n for n in range(600)}
    assert run_total(job)["body"] == sum(range(600))
    levels = int(max(job.prompts)[0]) + 1
    job.rows["r317"] += 1000
    assert run_total(job)["body"] == sum(range(600)) + 1000
    assert len(job.prompts) == len({prompt[0] for prompt in job.prompts}) <= levels

    del job.rows["r20"]
    assert run_total(job)["body"] == sum(range(600)) + 980
    assert 0 < len(job.prompts) < 20
    run_total(job)
    assert job.prompts == []


def count_stored_answers(state_directory):
    with closing(sqlite3.connect(state_directory / "store/otium.db")) as store:
        return store.execute("SELECT coalesce(sum(attempts), 0) FROM ledger").fetchone()[0]


@pytest.mark.parametrize("answers", [3, 27, 34])
def test_a_crash_changes_no_call(job, tmp_path, answers):
    job.rows = list(range(120))
    job.options += ["--state", "whole"]
    run_total(job)
    whole = job.prompts
    job.options[-1] = "crashed"
    state_directory = tmp_path / "crashed"
    status = job.interrupt(signal.SIGKILL, answers, until=lambda: count_stored_answers(state_directory) > 0)
    assert status == -signal.SIGKILL
    stored_count = count_stored_answers(state_directory)
    before = take_prompts(job.backend)
    assert run_total(job)["body"] == sum(range(120))
    assert set(before + job.prompts) == set(whole)
    assert len(job.prompts) == len(whole) - stored_count < len(whole)


def test_a_chunk_that_is_too_long_for_the_model_is_halved(server, backend):
    too_long = openai_error(400, "maximum context length is 8 tokens", "context_length_exceeded")
    backend.respond = lambda call: too_long if len(values_in(call)) > 2 else add(call)
    batch = start(server, GROUPS, found(60))
    total = total_of(server, batch)
    assert (total["output"], total["left_out"]) == (sums_of(found(60)), [])


def test_a_failed_call_fails_the_step_and_a_continuation_buys_only_what_is_left(server, backend):
    backend.respond = lambda call: "no idea" if '"13"' in call.last_message else add(call)
    batch = start(server, TOTAL, texts(*range(60)))
    assert total_of(server, batch)["terminal_reason"] == "invalid_output"
    bought = [prompt for prompt in take_prompts(backend) if '"13"' not in prompt]

    backend.respond = add
    assert total_of(server, server.post(set_path(batch, "/continue"), {}))["output"] == sum(range(60))
    remaining = take_prompts(backend)
    assert bought and remaining and set(remaining).isdisjoint(bought)


def test_on_failure_skip_goes_on_without_a_failed_call_and_says_so(job):
    job.backend.respond = lambda call: "no idea" if '"13"' in call.last_message else add(call)
    job.workflow = flow(
        row=ROW, total=adding("set.nodes.row.outputs[*].output", scope="set", on_failure="skip")
    )
    job.rows = list(range(60))
    total = run_total(job)
    (lost,) = (json.loads(prompt[2:]) for prompt in job.prompts if '"13"' in prompt)
    assert total["body"] == sum(range(60)) - sum(map(int, lost))
    assert [failure["reason"] for failure in total["left_out"]] == ["invalid_output"]


def test_the_estimate_counts_the_calls_and_the_set_run_waits_for_their_money(server, backend):
    backend.respond = add
    tenant = server.new_account(balance_usd=round(5 * CALL, 9))
    batch = start(tenant, TOTAL, texts(*range(100)))
    await_hold(tenant, batch, "balance")
    assert backend.calls == []
    server.post(f"/v1/admin/accounts/{tenant.account_id}/credit", {"amount_usd": 1})
    assert total_of(tenant, batch)["output"] == sum(range(100))
    estimate = tenant.post("/v1/batches/estimate", {"input_file_id": batch["input_file_id"]})
    assert estimate["nodes"][1]["calls"] == pytest.approx(len(backend.calls), rel=0.2)


def test_for_each_goes_over_a_wildcard_of_the_set_and_refuses_too_many_before_any_call(server, backend):
    def each(most):
        listed = {"in": "set.nodes.row.outputs[*].output[*].n", "chunk": 7, "max": most}
        return GROUPS | {
            "nodes": GROUPS["nodes"]
            | {"total": step("0 ${each.value}", for_each=listed, scope="set", output=NUMBER)}
        }

    backend.respond = add
    assert total_of(server, start(server, each(29), found(20)))["terminal_reason"] == "too_many_elements"
    assert backend.calls == []
    sums = total_of(server, start(server, each(30), found(20)))["output"]
    assert (len(sums), sum(sums)) == (5, sum(group["output"] for group in sums_of(found(20))))


def test_the_levels_go_through_a_providers_batches(start_server):
    with BatchProvider() as provider:
        provider.say = lambda prompt: str(
            sum(v["n"] if isinstance(v, dict) else v for v in json.loads(prompt[2:]))
        )
        pool = {"kind": "openai", "api_key_env": "KEY", "batch_api": {"poll": "100ms", "gather": "300ms"}}
        server = start_server(backend_config(provider.url, **pool), env={"KEY": KEY})
        assert total_of(server, start(server, GROUPS, found(60)))["output"] == sums_of(found(60))
        assert provider.direct == []
        assert len(provider.batches) >= 3
        server.stop()
