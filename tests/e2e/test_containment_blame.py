"""A row, a tool or a pool that keeps failing harms only itself, and a server's own trouble fails no row."""

import itertools
from collections import Counter

import pytest

from flows import LOOKUP, answers, await_hold, one_step, start, submit, texts
from harness import Reply, backend_config, chat_completion, eventually, openai_error

pytestmark = pytest.mark.sqlite_only

LONG_WAIT = 300


def failed_rows(server, batch, step="ask"):
    """The reason for each row that failed, by its place in the batch."""
    server.wait(batch, LONG_WAIT)
    reasons = (line["nodes"][step].get("reason") for line in server.output(batch))
    return {row: reason for row, reason in enumerate(reasons) if reason}


def detail_of(server, batch, row):
    return server.get(f"/v1/runs/{server.output(batch)[row]['run_id']}")["nodes"][0]["detail"]


def await_more_queued(server, calls):
    def more():
        queued = server.get("/v1/admin/pools")["data"][0]["queued"]
        return queued > calls and queued

    return eventually(more, f"over {calls} queued calls")


def refuse_rows(is_bad, reply):
    return lambda call: reply if call.last_message != "ping" and is_bad(int(call.last_message)) else "fine"


@pytest.mark.timers(retry_backoff="100ms")
@pytest.mark.parametrize("status", [403, 404, 503])
def test_every_twentieth_row_fails_alone_with_its_cause(status, start_server, backend):
    backend.respond = refuse_rows(lambda row: row % 20 == 0, openai_error(status, "this input was flagged"))
    server = start_server(backend_config(backend.url, max_in_flight=16))
    batch = submit(server, 2000)
    assert failed_rows(server, batch) == dict.fromkeys(range(0, 2000, 20), "backend_error")
    assert detail_of(server, batch, 20) == f"HTTP {status}: this input was flagged"
    tries = Counter(call.last_message for call in backend.calls)
    assert {tries[str(row)] for row in range(2000) if row % 20} == {1}
    assert all(5 <= tries[str(row)] <= 7 for row in range(0, 2000, 20))
    assert "backend is unavailable" not in server.log

    backend.hold()
    submit(server, 20)
    eventually(lambda: backend.in_flight == 16, "the full limit")
    backend.release()


@pytest.mark.timers(retry_backoff="100ms")
@pytest.mark.parametrize("status", [401, 503])
def test_bad_rows_that_come_first_and_together_fail_alone_too(status, server, backend):
    backend.respond = refuse_rows(lambda row: row < 300, openai_error(status))
    assert failed_rows(server, submit(server, 400)) == dict.fromkeys(range(300), "backend_error")
    assert "backend is unavailable" not in server.log


@pytest.mark.parametrize("rows", [1, 50])
@pytest.mark.parametrize("status", [429, 503])
def test_one_accounts_refused_rows_do_not_pause_another_account(status, rows, server, backend):
    """Had the pool been paused for this hour, the other account's batch would not end."""
    refusal = openai_error(status, retry_after="3600")
    backend.respond = lambda call: refusal if call.last_message == "bad" else "fine"
    submit(server, rows, document=one_step("bad"))
    backend.await_calls(1)
    other = server.new_account()
    assert len(answers(other, submit(other, 1000))) == 1000
    assert sum(call.last_message == "bad" for call in backend.calls) <= rows


@pytest.mark.slow
def test_a_tool_that_fails_a_tenth_of_the_rows_answers_the_rest(server, receiver):
    server.post("/v1/tools", {"name": "crm", "url": receiver.url})
    receiver.respond = lambda call: Reply(status=500) if call.json["custom_id"].endswith("3") else {}
    batch = start(server, LOOKUP, texts(*range(20_000)))
    assert failed_rows(server, batch, "find") == dict.fromkeys(range(3, 20_000, 10), "tool_refused")
    assert detail_of(server, batch, 3) == "the tool answered 500"
    assert max(Counter(call.json["custom_id"] for call in receiver.calls).values()) <= 7


def test_a_tool_that_goes_down_midway_holds_its_rows_and_fails_none(server, receiver):
    server.post("/v1/tools", {"name": "crm", "url": receiver.url})
    receiver.respond = lambda call: Reply(status=502) if len(receiver.calls) > 100 else {}
    batch = start(server, LOOKUP, texts(*range(400)))
    assert "502" in await_hold(server, batch, "backend_unavailable")["detail"]
    receiver.respond = lambda call: {}
    assert failed_rows(server, batch, "find") == {}


@pytest.mark.timers(retry_backoff="100ms")
@pytest.mark.parametrize("status", [429, 503])
def test_a_server_that_turns_away_two_calls_in_three_fails_no_row(status, server, backend):
    turns = itertools.count()
    backend.respond = lambda call: openai_error(status) if next(turns) % 3 else "fine"
    assert failed_rows(server, submit(server, 60)) == {}


def test_a_limit_on_tokens_that_lets_canaries_through_holds_the_work(server, backend):
    backend.respond = refuse_rows(lambda row: True, openai_error(429))
    batch = submit(server, 30)
    assert "asks for fewer requests" in await_hold(server, batch, "backend_unavailable")["detail"]
    backend.respond = lambda call: "fine"
    assert failed_rows(server, batch) == {}


@pytest.mark.slow
def test_thousands_of_batches_on_a_dead_pool_leave_room_for_a_healthy_one(start_server, backend, start_mock):
    dead = start_mock()
    dead.stop()
    config = backend_config(backend.url)
    config["pools"]["dead"] = {"url": dead.url}
    config["products"]["otium-large"]["pool"] = "dead"
    server = start_server(config)
    name = server.publish(one_step(target={"product": "otium-large"}) | {"name": "stranded"})["name"]
    stranded = [server.submit(name, [{"n": f"{batch} {n}"} for n in range(16)]) for batch in range(2100)]

    assert server.wait(submit(server, 100), LONG_WAIT)["status"] == "succeeded"
    for batch in (stranded[0], stranded[-1]):
        await_hold(server, batch, "backend_unavailable")
    assert server.post(f"/v1/batches/{stranded[-2]['id']}/cancel")
    assert server.wait(stranded[-2])["status"] == "cancelled"

    dead.start()
    assert server.wait(stranded[-1], LONG_WAIT)["status"] == "succeeded"


def test_a_trial_behind_a_huge_and_a_large_batch_gets_every_other_call(start_server, backend):
    server = start_server(backend_config(backend.url, max_in_flight=1))
    backend.hold()
    queued = 0
    for name, size in {"huge": 20_000, "large": 2000, "trial": 10}.items():
        batch = submit(server, size, document=one_step(name))
        queued = await_more_queued(server, queued)
    backend.release()
    answers(server, batch)
    assert [call.last_message for call in backend.calls[:20]] == ["huge", "trial"] * 10


def test_a_reply_that_claims_a_billion_tokens_is_not_believed(server, backend):
    backend.script(chat_completion("ok", prompt_tokens=10**9, completion_tokens=10**9))
    (line,) = server.run(one_step(), [{"n": 1}])
    (attempt,) = server.get(f"/v1/runs/{line['run_id']}/nodes/ask/attempts")["attempts"]
    assert (attempt["usage_estimated"], attempt["output_tokens"]) == (True, 1)
    assert attempt["input_tokens"] < 100
