"""Shortcuts among all else that a server does: money, deadlines, cancels, crashes, replicas and provider batches."""

import time

import pytest

from harness import backend_config, eventually, workflow_lines
from harness.batch_provider import KEY, BatchProvider
from jobs import Stall
from tickets import PRICE, agreement, asked, label_of, learned, respond, tickets, workflow

ROWS = 1200
TEXTS = tickets(ROWS)


@pytest.fixture
def backend(start_mock):
    return start_mock(respond)


def submit(api, document=None, texts=TEXTS, window="24h", **fields):
    name = api.publish(document or workflow())["name"]
    return api.create_batch(
        api.upload(workflow_lines(name, [{"text": text} for text in texts])), window, **fields
    )


def assert_kept_and_charged_once(api, batch):
    ended, lines = api.wait(batch), api.output(batch)
    report = ended["nodes"][0]["shortcut"]
    assert ended["counts"] == {"succeeded": ROWS}
    assert len(learned(lines)) == report["learned"] > ROWS / 2
    assert agreement(lines, TEXTS) >= report["agreement_at_least"] >= 0.9
    assert ended["cost_usd"] == pytest.approx(report["asked"] * PRICE)
    return lines


def test_a_learned_step_shows_its_source_and_costs_nothing(server):
    tenant = server.new_account(balance_usd=1)
    batch = submit(tenant)
    lines = assert_kept_and_charged_once(tenant, batch)

    node = tenant.get(f"/v1/runs/{learned(lines)[0]['run_id']}")["nodes"][0]
    assert (node["source"], node["terminal_reason"], node["attempts"], node["cost_usd"]) == (
        "learned",
        "learned",
        0,
        0,
    )
    account = tenant.get("/v1/account")
    assert account["reserved_usd"] == 0
    assert account["balance_usd"] == pytest.approx(1 - (ROWS - len(learned(lines))) * PRICE)


def test_a_batch_can_turn_shortcuts_off(server, backend):
    ended = server.wait(submit(server, texts=tickets(400), shortcuts=False))

    assert len(asked(backend)) == 400 and ended["nodes"][0]["shortcut"]["learned"] == 0


def test_decisions_pass_only_to_the_same_account_and_only_where_answers_would(server, backend):
    tenant = server.new_account()
    first = submit(tenant)
    tenant.wait(first)
    calls = len(asked(backend))

    rerun = tenant.post(f"/v1/run-sets/{first['run_set_id']}/rerun", {"new": True})
    assert tenant.wait(rerun)["nodes"][0]["shortcut"] | {"saved_usd": 0} == tenant.run_set(first)["nodes"][0][
        "shortcut"
    ] | {"saved_usd": 0}
    assert len(asked(backend)) == calls
    assert_kept_and_charged_once(server, submit(server, reuse=True))
    assert_kept_and_charged_once(tenant, submit(tenant))
    assert len(asked(backend)) == 3 * calls


def test_its_report_outlasts_the_content(server):
    batch = submit(server)
    report = server.wait(batch)["nodes"][0]["shortcut"]

    assert server.delete(f"/v1/run-sets/{batch['run_set_id']}")["nodes"][0]["shortcut"] == report
    assert_kept_and_charged_once(server, submit(server, reuse=True))


def test_it_survives_kills(server, backend):
    batch = submit(server)
    for calls in (30, 80, 130):
        eventually(
            lambda calls=calls: len(backend.calls) >= calls or server.run_set(batch)["status"] != "running"
        )
        server.restart(kill=True)

    assert_kept_and_charged_once(server, batch)


@pytest.mark.timers(lease="3s")
@pytest.mark.postgres_only
def test_the_other_replica_takes_over_its_keeping(start_server, backend):
    first = start_server(backend_config(backend.url))
    second = start_server(backend_config(backend.url), database=first.database)
    with Stall(backend, after=80) as stall:
        batch = submit(second)
        eventually(lambda: stall.has_begun)
        first.kill()

    assert_kept_and_charged_once(second, batch)


def test_a_cancelled_set_is_continued_on_what_it_has_bought(server, backend):
    with Stall(backend, after=90) as stall:
        batch = submit(server)
        eventually(lambda: stall.has_begun)
        server.post(f"/v1/run-sets/{batch['run_set_id']}/cancel")
        stall.refuse()
        cancelled = server.wait(batch)
    assert cancelled["counts"] == {"succeeded": 90, "cancelled": ROWS - 90}
    backend.calls.clear()

    continuation = server.post(f"/v1/run-sets/{batch['run_set_id']}/continue", {})
    ended = server.wait(continuation)

    assert ended["counts"] == {"succeeded": ROWS - 90}
    assert len(asked(backend)) == ended["nodes"][0]["shortcut"]["asked"] < ROWS / 4


def test_one_waiting_run_can_be_cancelled(server, backend):
    backend.hold()
    batch = submit(server)
    backend.await_calls(1)
    last = server.runs(batch, f"custom_id={workflow_lines('intents', [{}] * ROWS)[-1]['custom_id']}")[0]
    server.post(f"/v1/runs/{last['id']}/cancel")
    eventually(lambda: server.get(f"/v1/runs/{last['id']}")["status"] == "cancelled")
    backend.release()

    assert server.wait(batch)["counts"] == {"succeeded": ROWS - 1, "cancelled": 1}


def test_a_balance_that_covers_only_some_rows_at_a_time_is_enough(server):
    document = workflow()
    document["nodes"]["intent"]["estimate"] = {"tokens_in": 100, "tokens_out": 10}
    tenant = server.new_account(balance_usd=0.75 * ROWS * PRICE)
    batch = submit(tenant, document)

    assert_kept_and_charged_once(tenant, batch)


def test_it_asks_rather_than_miss_a_deadline(start_server, backend):
    def slowly(call):
        time.sleep(1.5)
        return respond(call)

    backend.respond = slowly
    config = backend_config(backend.url, max_in_flight=400)
    config["windows"] = {"14s": {"tier": "rush"}}
    for product in config["products"].values():
        product.pop("prices")
    texts = [f"note {number}" for number in range(800)]
    server = start_server(config)

    ended = server.wait(submit(server, texts=texts, window="14s"))

    assert ended["counts"] == {"succeeded": 800}
    assert sorted(asked(backend)) == sorted(texts)


def test_provider_batches_get_a_few_large_rounds(start_server):
    with BatchProvider() as provider:
        provider.say = lambda prompt: label_of(prompt.removeprefix("Which intent?\n"))
        # A batch gathers for long enough that a busy machine does not split a round.
        pool = {"kind": "openai", "api_key_env": "KEY", "batch_api": {"poll": "100ms", "gather": "2s"}}
        server = start_server(backend_config(provider.url, **pool), env={"KEY": KEY})
        batch = submit(server)
        ended = server.wait(batch)

        assert provider.direct == [] and len(provider.batches) <= 6
        assert len(provider.bought) == ended["nodes"][0]["shortcut"]["asked"] < ROWS / 2
        assert ended["cost_usd"] == pytest.approx(len(provider.bought) * PRICE / 2)
        assert agreement(server.output(batch), TEXTS) >= 0.9
        server.stop()
