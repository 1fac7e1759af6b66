"""What the engine must contain: estimates that are too low, work that grows in memory, and damage."""

import json

import pytest

from containment import DAMAGE, assert_within_memory_bound, damage
from flows import ONE_STEP, await_counts, await_hold, flow, set_path, start, step, texts
from harness import chat_completion, eventually
from jobs import Stall

NOTHING = {"tokens_in": 0, "tokens_out": 0}
UNDERESTIMATED = flow(say=step("${input.text}", estimate=NOTHING))


@pytest.mark.parametrize(
    ("limit", "reason"), [("balance_usd", "balance"), ("monthly_limit_usd", "spend_limit")]
)
def test_an_estimate_of_zero_buys_nothing_without_money(server, backend, limit, reason):
    tenant = server.new_account(**{limit: 0})
    batch = start(tenant, UNDERESTIMATED, texts(*range(40)))
    await_counts(tenant, batch, held=40)
    assert (await_hold(tenant, batch, reason)["runs"], backend.calls) == (40, [])

    server.patch(f"/v1/admin/accounts/{tenant.account_id}", {limit: 1})
    assert tenant.wait(batch)["counts"] == {"succeeded": 40}
    assert tenant.get("/v1/account")["reserved_usd"] == 0


def test_a_call_reserves_at_least_its_prompt(server, backend):
    tenant = server.new_account(balance_usd=0.005)
    batch = start(tenant, UNDERESTIMATED, {"short": {"text": "a"}, "long": {"text": "a" * 40_000}})  # $0.01
    await_counts(tenant, batch, succeeded=1, held=1)
    assert [call.last_message for call in backend.calls] == ["a"]


def test_later_calls_reserve_what_the_first_answers_overran(server, backend):
    backend.respond = lambda call: chat_completion("long", completion_tokens=5000)  # about a cent
    tenant = server.new_account(balance_usd=0.1)
    document = flow(
        say=step(
            "${input.text}",
            estimate=NOTHING,
            output={"validators": [{"type": "regex", "pattern": "never"}], "on_invalid": {"retry": 4}},
        )
    )
    batch = start(tenant, document, texts(*range(6)))
    eventually(lambda: "running" not in tenant.run_set(batch)["counts"])
    assert 6 <= len(backend.calls) <= 9
    assert tenant.get("/v1/account")["balance_usd"] >= 0


def test_a_request_past_the_limit_fails_alone_and_unsent(server, backend):
    document = flow(say=step("${input.text}" * 4000))
    lines = server.run(document, [{"text": "x" * 1_000_000}, {"text": "x"}])
    assert [line["status"] for line in lines] == ["failed", "succeeded"]
    assert "larger than the limit of 32 MiB" in lines[0]["nodes"]["say"]["detail"]
    assert len(backend.calls) == 1
    assert_within_memory_bound(server)


def test_items_with_long_lists_are_begun_a_few_at_a_time(server, backend):
    document = {
        "name": "lists",
        "nodes": {"say": step("${each.value}", for_each={"in": "input.list", "max": 10_000})},
    }
    backend.hold()
    batch = start(server, document, [{"list": [0] * 10_000}] * 300)
    backend.await_calls(1)
    server.post(set_path(batch, "/cancel"))
    assert server.wait(batch)["counts"] == {"cancelled": 300}
    assert_within_memory_bound(server)


def test_a_set_step_goes_over_more_outputs_than_one_page_also_after_a_kill(server, backend):
    def respond(call):
        is_chunk = call.last_message.startswith("[")
        return (
            " ".join(item["custom_id"] for item in json.loads(call.last_message))
            if is_chunk
            else "x" * 50_000
        )

    backend.respond = respond
    chunks = {"in": "set.nodes.say.outputs", "max": 1000, "chunk": 7}
    document = flow(
        say=step("${input.text}", when="input.text != '3'"),
        sum=step("${each.value}", scope="set", for_each=chunks),
    )
    with Stall(backend, after=160):
        batch = start(server, document, texts(*range(150)))
        backend.await_calls(161)
        server.kill()
    server.start()

    assert server.wait(batch)["status"] == "succeeded"
    names = [str(n) for n in range(150) if n != 3]
    (total,) = server.get(set_path(batch, "/set"))["nodes"]
    assert total["output"] == [" ".join(names[first : first + 7]) for first in range(0, len(names), 7)]


@pytest.mark.parametrize("kind", ["input", "missing input", "uncompilable plan", "undecryptable plan"])
def test_a_running_set_that_cannot_be_loaded_fails_alone(server, backend, kind):
    tenant, other = server.new_account(balance_usd=1), server.new_account()
    backend.stop()
    damaged = start(tenant, ONE_STEP | {"description": "Not a workflow."}, texts(*range(40)))
    healthy = start(other, flow(other=step("${input.text}")), texts(*range(40)))
    damage(server, DAMAGE[kind])
    backend.start()

    assert other.wait(healthy)["counts"] == {"succeeded": 40}
    run_set = tenant.wait(damaged)
    assert (run_set["status"], run_set["outcome"]) == ("failed", "store_damaged")
    assert "cannot be loaded" in run_set["error"]
    lines = tenant.output(run_set)
    assert (len(lines), lines[0]["outcome"], lines[1]["custom_id"]) == (40, "store_damaged", "1")
    assert tenant.get("/v1/account")["reserved_usd"] == 0
    assert tenant.expect(200, "DELETE", set_path(run_set)).json["content_purged_at"]
