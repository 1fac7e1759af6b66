"""Model servers as they really are: their answers, dialects and faults."""

import threading
import time

import pytest

from flows import answers, await_hold, one_step, submit
from harness import Reply, backend_config, chat_completion, eventually, openai_error

# Nothing here depends on the store.
pytestmark = pytest.mark.sqlite_only

CALL_USD = 120e-6
NUMBER = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}


def validated(schema, **on_invalid):
    return {
        "validators": [{"type": "json_schema", "schema": schema}],
        "on_invalid": on_invalid or {"retry": 0},
    }


def attempts_of(server, line):
    return server.get(f"/v1/runs/{line['run_id']}/nodes/ask/attempts")["attempts"]


def assert_each_bought_once(server, batch, count):
    assert len(answers(server, batch)) == count
    run_set = server.run_set(batch)
    assert run_set["nodes"][0]["attempts"] == count
    assert run_set["cost_usd"] == pytest.approx(count * CALL_USD)


def changed(reply, **message):
    reply.body["choices"][0]["message"] |= message
    return reply


def test_answers_that_are_rejected_are_charged_and_say_why(server, backend):
    replies = {
        "cut off": chat_completion('{"colour":"gre', finish_reason="length"),
        "null": chat_completion(None),
        "refusal": changed(chat_completion(None), refusal="I cannot help with that."),
        "chatty": chat_completion("Sure!"),
    }
    backend.respond = lambda call: replies[call.last_message]
    document = one_step(output=validated(NUMBER))
    document["nodes"]["next"] = one_step("${nodes.ask.output}")["nodes"]["ask"]

    verdicts = {}
    for line in server.run(document, {name: {"n": name} for name in replies}):
        assert [node["reason"] for node in line["nodes"].values()] == ["invalid_output", "upstream_failed"]
        (attempt,) = attempts_of(server, line)
        assert attempt["cost_usd"] == pytest.approx(CALL_USD)
        (verdicts[line["custom_id"]],) = attempt["verdicts"]
    codes = {name: verdict["code"] for name, verdict in verdicts.items()}
    assert codes == {"cut off": "truncated", "null": "empty", "refusal": "refused", "chatty": "invalid_json"}
    assert "max_tokens" in verdicts["cut off"]["expected"]
    assert len(backend.calls) == len(replies)


def test_null_content_is_rejected_without_a_validator_too(server, backend):
    backend.script(chat_completion(None))
    (line,) = server.run(one_step(), [{"n": 1}])
    assert (line["nodes"]["ask"]["reason"], attempts_of(server, line)[0]["verdicts"][0]["code"]) == (
        "invalid_output",
        "empty",
    )


def test_thinking_and_an_outer_fence_are_removed(server, backend):
    replies = ['<think>hm</think>\n```json\n{"n":2}\n```', '{"n":3,"code":"```sh\\nls\\n```"}']
    backend.respond = lambda call: replies[int(call.last_message)]
    batch = submit(server, 2, document=one_step(output=validated(NUMBER)))
    assert answers(server, batch) == [{"n": 2}, {"n": 3, "code": "```sh\nls\n```"}]


def test_a_reply_that_is_no_answer_is_free_and_tried_again(server, backend):
    backend.script(
        Reply(b"<html>Welcome to nginx</html>"),
        Reply({"status": "ok"}),
        chat_completion("half an ans", finish_reason="abort"),
        Reply(hang_up=True),
        openai_error(500),
    )
    batch = submit(server, 5)
    assert_each_bought_once(server, batch, 5)
    assert answers(server, batch) == [f"echo: {n}" for n in range(5)]


def test_an_answer_without_usage_is_charged_from_an_estimate(server, backend):
    reply = chat_completion("word " * 80)
    del reply.body["usage"]
    backend.script(reply)
    (line,) = server.run(one_step(), [{"n": "word " * 800}])
    (attempt,) = attempts_of(server, line)
    assert attempt["usage_estimated"] is True
    assert (attempt["input_tokens"], attempt["output_tokens"]) == (pytest.approx(1000, rel=0.05), 100)
    assert attempt["cost_usd"] == pytest.approx((attempt["input_tokens"] + 200) / 1e6)


TOO_LONG = {
    "vllm": {
        "error": {"message": "Too many", "type": "BadRequestError", "param": "input_tokens", "code": 400}
    },
    "sglang": {
        "object": "error",
        "message": "The input is longer than the model's context length",
        "code": 400,
    },
    "llama.cpp": {"error": {"code": 400, "message": "Too many", "type": "exceed_context_size_error"}},
    "ollama": {"error": {"message": "the input length exceeds the context length", "code": None}},
    "openai": {"error": {"message": "Too many", "code": "context_length_exceeded"}},
}


@pytest.mark.parametrize("kind", TOO_LONG)
def test_one_long_prompt_among_twenty_fails_alone_and_free(kind, start_server, backend):
    backend.respond = lambda call: Reply(TOO_LONG[kind], 400) if call.last_message == "7" else "fine"
    server = start_server(backend_config(backend.url, kind=kind))
    run_set = server.wait(submit(server, 20))
    reasons = [line["nodes"]["ask"].get("reason") for line in server.output(run_set)]
    assert reasons == [None] * 7 + ["context_overflow"] + [None] * 12
    assert (len(backend.calls), run_set["cost_usd"]) == (20, pytest.approx(19 * CALL_USD))


@pytest.mark.parametrize(
    ("kind", "limit_field", "salted", "keeps_unique_items"),
    [
        ("generic", "max_tokens", False, True),
        ("vllm", "max_tokens", True, False),
        ("sglang", "max_tokens", True, False),
        ("llama.cpp", "max_tokens", False, True),
        ("openai", "max_completion_tokens", False, False),
    ],
)
def test_each_kind_is_asked_in_its_own_dialect(
    kind, limit_field, salted, keeps_unique_items, start_server, backend
):
    tags = {"type": "array", "items": {"type": "string"}, "uniqueItems": True}
    document = one_step(
        output=validated({"type": "object", "required": ["tags"], "properties": {"tags": tags}})
    )
    document["nodes"]["ask"]["body"]["max_tokens"] = 50
    backend.script(chat_completion({"tags": ["a"]}, cached_tokens=60), {"tags": ["a", "a"]}, {"tags": []})
    server = start_server(backend_config(backend.url, kind=kind, api_key_env="KEY"), env={"KEY": "sk-test"})

    cached = server.wait(submit(server, 1, document=document))
    expected_usd = 120e-6 if kind == "openai" else 60e-6  # Only self-hosted cached input is free by default.
    assert (cached["nodes"][0]["cached_tokens"], cached["cost_usd"]) == (60, pytest.approx(expected_usd))
    assert server.wait(submit(server, 1, document=document))["status"] == "failed", (
        "the whole schema still counts"
    )
    other = server.new_account()
    answers(other, submit(other, 1, document=document))

    body = backend.calls[0].json
    assert backend.calls[0].headers["Authorization"] == "Bearer sk-test"
    assert {field: body[field] for field in body if field.startswith("max_")} == {limit_field: 50}
    sent = body["response_format"]["json_schema"]["schema"]
    assert ("uniqueItems" in sent["properties"]["tags"]) == keeps_unique_items
    first, again, others = (call.json.get("cache_salt") for call in backend.calls)
    if salted:
        assert first == again != others and bytes.fromhex(first)
    else:
        assert first is None


USAGE = {"prompt_tokens": 100, "completion_tokens": 10}
ENDPOINTS = {
    "/v1/embeddings": (
        {"input": "hi"},
        {"data": [{"embedding": [0.5, -1]}], "usage": {"prompt_tokens": 120}},
    ),
    "/v1/completions": (
        {"prompt": "hi"},
        {"choices": [{"text": "ho", "finish_reason": "stop"}], "usage": USAGE},
    ),
    "/v1/chat/completions": (
        {"messages": [{"role": "user", "content": "hi"}]},
        chat_completion("ho", model="served").body,
    ),
    "/v1/responses": (
        {"input": "hi"},
        {"status": "completed", "output": [], "usage": {"input_tokens": 100, "output_tokens": 10}},
    ),
}


def submit_ordinary(server, endpoint):
    body = {"model": "otium-small", **ENDPOINTS[endpoint][0]}
    file = server.upload([{"custom_id": "a", "method": "POST", "url": endpoint, "body": body}])
    return server.create_batch(file, endpoint=endpoint)


def test_ordinary_lines_reach_their_endpoints_and_get_the_servers_own_reply(server, backend):
    backend.respond = lambda call: Reply(ENDPOINTS[call.path][1])
    for endpoint, (request, reply) in ENDPOINTS.items():
        run_set = server.wait(submit_ordinary(server, endpoint))
        assert (backend.calls[-1].path, backend.calls[-1].json) == (endpoint, {"model": "small", **request})
        assert server.output(run_set)[0]["response"]["body"] == reply
        assert run_set["cost_usd"] == pytest.approx(CALL_USD)


def test_a_missing_endpoint_holds_only_the_batch_that_wants_it(server, backend):
    backend.respond = lambda call: Reply(status=404) if call.path == "/v1/embeddings" else "fine"
    embeddings = submit_ordinary(server, "/v1/embeddings")
    assert "does not serve /v1/embeddings" in await_hold(server, embeddings, "backend_unavailable")["detail"]
    assert_each_bought_once(server, submit(server, 20), 20)


def test_retry_after_pauses_the_whole_pool_once_a_canary_gets_it_too(start_server, backend):
    server = start_server(backend_config(backend.url, max_in_flight=1))
    backend.script(*[openai_error(429, retry_after="3")] * 2)
    first = submit(server, 3)
    backend.await_calls(2)
    other = server.new_account()
    second = submit(other, 3)
    assert_each_bought_once(server, first, 3)
    assert_each_bought_once(other, second, 3)
    assert (len(backend.calls), backend.calls[1].last_message) == (8, "ping")
    assert backend.calls[2].received_at - backend.calls[1].received_at >= 3


def test_the_limit_falls_to_what_the_server_takes_and_rises_again(start_server, backend):
    slots = threading.Semaphore(4)

    def respond(call):
        if not slots.acquire(blocking=False):
            return openai_error(503)
        time.sleep(0.02)
        slots.release()
        return "fine"

    backend.respond = respond
    server = start_server(backend_config(backend.url, max_in_flight=16))
    assert_each_bought_once(server, submit(server, 150), 150)
    assert 150 < len(backend.calls) < 220

    backend.respond = lambda call: "fine"
    answers(server, submit(server, 150))
    backend.hold()
    batch = submit(server, 40)
    eventually(lambda: backend.in_flight == 16, "the full limit")
    backend.release()
    answers(server, batch)
    assert backend.most_in_flight == 16


def test_connections_that_the_server_has_closed_fail_no_step(server, backend):
    answers(server, submit(server, 8))
    backend.stop()
    backend.start()
    assert_each_bought_once(server, submit(server, 8), 8)
    backend.script(Reply(hang_up=True))  # closed just as the request arrives
    assert_each_bought_once(server, submit(server, 8), 8)


def test_eight_instant_failures_before_slow_successes_do_not_kill_the_pool(server, backend):
    backend.script(*[openai_error(500)] * 8)
    backend.respond = lambda call: chat_completion("fine", delay=1)
    assert_each_bought_once(server, submit(server, 16), 16)
    assert "backend is unavailable" not in server.log


@pytest.mark.timers(retry_backoff="100ms")
def test_a_request_that_always_fails_on_a_healthy_pool_ends_free(server, backend):
    backend.respond = lambda call: openai_error(500) if call.last_message == "1" else "fine"
    run_set = server.wait(submit(server, 3))
    assert [line["nodes"]["ask"].get("reason") for line in server.output(run_set)] == [
        None,
        "backend_error",
        None,
    ]
    assert sum(call.last_message == "1" for call in backend.calls) == 5
    assert run_set["cost_usd"] == pytest.approx(2 * CALL_USD)


def test_two_servers_share_the_work_and_one_takes_over_from_the_other(start_server, backend, receiver):
    server = start_server(backend_config([backend.url, receiver.url], max_in_flight=4))
    backend.hold()
    receiver.hold()
    batch = submit(server, 30)
    eventually(lambda: (backend.in_flight, receiver.in_flight) == (4, 4), "both servers to be full")
    receiver.stop()
    backend.release()
    assert_each_bought_once(server, batch, 30)
    assert (len(backend.calls), backend.most_in_flight) == (30, 4)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (None, "connect"),
        (Reply({"detail": "Not Found"}, 404), "check the pool's url"),
        (openai_error(401, "Incorrect API key: sk-secret"), "refuses the API key"),
        (openai_error(404, "The model `small` does not exist."), 'has no model named "small"'),
        (Reply({"error": {"type": "insufficient_quota"}}, 429), "quota or credit is used up"),
        (openai_error(502), "HTTP 502"),
    ],
    ids=["port", "path", "key", "model", "quota", "gateway"],
)
def test_a_server_that_can_answer_nothing_holds_the_work_and_says_why(reply, cause, start_server, backend):
    server = start_server(backend_config(backend.url, api_key_env="KEY"), env={"KEY": "sk-secret"})
    backend.respond = lambda call: reply
    if reply is None:
        backend.stop()
    batch = submit(server, 30)
    hold = await_hold(server, batch, "backend_unavailable")
    assert cause in hold["detail"]
    assert hold["detail"] in server.ctl("run-set", "get", server.run_set(batch)["id"]).stdout
    assert server.get("/v1/admin/pools")["data"][0]["state"] == "unavailable"
    assert "sk-secret" not in hold["detail"] + server.log

    backend.respond = lambda call: "fine"
    if reply is None:
        backend.start()
    assert_each_bought_once(server, batch, 30)


def test_a_missing_model_does_not_hold_the_pools_other_models(server, backend):
    missing = openai_error(404, code="model_not_found")
    backend.respond = lambda call: missing if call.json["model"] == "large" else "fine"
    held = submit(server, 5, document=one_step(target={"product": "otium-large"}))
    await_hold(server, held, "backend_unavailable")
    assert_each_bought_once(server, submit(server, 5), 5)
