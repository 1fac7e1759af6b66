"""The flex service tier: charged by the tier of the response, and left only to meet a deadline."""

import threading
import time

import pytest

from flows import answers, await_hold, one_step, submit, with_window
from harness import backend_config, chat_completion
from hosted import KEY
from provider_mocks import Gemini, ReasoningModel

pytestmark = [pytest.mark.sqlite_only, pytest.mark.timers(retry_backoff="20ms")]

PROVIDERS = {"openai": (ReasoningModel, "gpt-6-luna"), "gemini": (Gemini, "gemini-3.5-flash-lite")}


def start_flex_server(start_server, mock, kind, flex=True):
    mock_type, model = PROVIDERS[kind]
    url = mock.origin + getattr(mock_type, "BASE_PATH", "/v1")
    config = with_window(backend_config(url, kind=kind, api_key_env="KEY", flex=flex), "1m")
    config["products"]["otium-small"] = {"pool": "default", "model": model}
    return start_server(config, env={"KEY": KEY})


def list_tiers(mock):
    return [call.json.get("service_tier") for call in mock.calls]


@pytest.mark.parametrize("kind", PROVIDERS)
def test_calls_wait_for_flex_capacity_and_cost_half(kind, start_server, start_mock):
    provider = PROVIDERS[kind][0]()
    provider.has_flex_capacity = False
    mock = start_mock(provider)
    server = start_flex_server(start_server, mock, kind)
    batch = submit(server, 3)
    assert "waiting for flex capacity" in await_hold(server, batch, "backend_unavailable")["detail"]
    provider.has_flex_capacity = True
    assert answers(server, batch) == ["hello"] * 3
    assert set(list_tiers(mock)) == {"flex"}

    standard_server = start_flex_server(start_server, mock, kind, flex=False)
    standard_cost = standard_server.wait(submit(standard_server, 3))["cost_usd"]
    assert server.run_set(batch)["cost_usd"] == pytest.approx(standard_cost / 2)
    assert standard_cost > 0


def test_a_response_of_the_standard_tier_is_charged_in_full(start_server, backend):
    tiers = iter(["flex", "default"])

    def respond(call):
        reply = chat_completion("fee", model="gpt-6-luna")
        reply.body["service_tier"] = next(tiers)
        return reply

    backend.respond = respond
    server = start_flex_server(start_server, backend, "openai")
    flex_cost, standard_cost = (server.wait(submit(server, 1))["cost_usd"] for _ in range(2))
    assert standard_cost == pytest.approx(2 * flex_cost)
    assert (flex_cost > 0, list_tiers(backend)) == (True, ["flex", "flex"])


def test_only_a_run_set_near_its_deadline_changes_to_the_standard_tier(start_server, start_mock):
    provider = ReasoningModel()
    provider.has_flex_capacity = False
    mock = start_mock(provider)
    server = start_flex_server(start_server, mock, "openai")
    long_window_batch = submit(server, 1, document=one_step("later ${input.n}") | {"name": "later"})

    # The flex deadline is 1.5 seconds after submission: 60 - (27 + 60) / 2 - 60 / 4.
    document = one_step(estimate={"p50": "1s", "p95": "27s"}, output={"on_invalid": {"retry": 0}})
    started_at = time.monotonic()
    assert answers(server, submit(server, 3, "1m", document)) == ["hello"] * 3
    standard_calls = [call for call in mock.calls if "service_tier" not in call.json]
    assert [call.received_at - started_at > 1.4 for call in standard_calls] == [True] * 3
    assert server.log.count("use the standard tier") == 1
    assert (
        "waiting for flex capacity" in await_hold(server, long_window_batch, "backend_unavailable")["detail"]
    )
    assert len(provider.completions) == 3


def test_occasional_rejections_do_not_reduce_concurrency(start_server, start_mock):
    """The first calls of 2 rows in 20 are rejected. No call is answered until all 20 are in flight together."""
    barrier = threading.Barrier(20, timeout=20)
    no_capacity = ReasoningModel()
    no_capacity.has_flex_capacity = False
    rows_to_reject = {"3", "4"}

    def respond(call):
        if call.last_message in rows_to_reject:
            rows_to_reject.remove(call.last_message)
            return no_capacity(call)
        barrier.wait()
        return "fee"

    mock = start_mock(respond)
    mock.script("The first response ends the pacer's limit of one call a second.")
    server = start_flex_server(start_server, mock, "openai")
    answers(server, submit(server, 1))
    assert answers(server, submit(server, 20)) == ["fee"] * 20
    assert list_tiers(mock) == ["flex"] * 23
