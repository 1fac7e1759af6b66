"""OpenAI's Batch API, through the stock SDK."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from flows import CALL, ONE_STEP, TWO_STEPS, flow, start, step, texts
from harness import Reply, chat_completion, eventually, openai_error, workflow_lines


def chat(custom_id, content, **body):
    body = {"model": "otium-small", "messages": [{"role": "user", "content": content}]} | body
    return {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions", "body": body}


def create(sdk, lines, endpoint="/v1/chat/completions", **fields):
    content = "".join(json.dumps(line) + "\n" for line in lines).encode()
    file = sdk.files.create(file=("items.jsonl", content), purpose="batch")
    return sdk.batches.create(input_file_id=file.id, endpoint=endpoint, completion_window="24h", **fields)


def ended(sdk, batch):
    def probe():
        now = sdk.batches.retrieve(batch.id)
        return None if now.status in ("in_progress", "cancelling") else now

    return eventually(probe, "the batch's end")


def lines_of(sdk, file_id):
    content = sdk.files.content(file_id).content
    assert sdk.files.retrieve(file_id).bytes == len(content)
    return [json.loads(line) for line in content.splitlines()]


def test_a_workflow_batch_gives_one_line_an_item_in_order(server):
    sdk = server.sdk
    server.publish(TWO_STEPS)
    inputs = texts(*range(40)) | {"odd": {"text": 7}}
    batch = create(sdk, workflow_lines("flow", inputs), metadata={"job": "nightly"})
    assert batch.expires_at - batch.created_at == 24 * 3600

    batch = ended(sdk, batch)
    assert (batch.status, batch.metadata, batch.error_file_id) == ("completed", {"job": "nightly"}, None)
    assert batch.request_counts.model_dump() == {"total": 41, "completed": 40, "failed": 1}
    assert (batch.usage.input_tokens, batch.usage.output_tokens) == (8000, 800)
    assert sdk.files.retrieve(batch.output_file_id).purpose == "batch_output"
    lines = lines_of(sdk, batch.output_file_id)
    assert [line["custom_id"] for line in lines] == list(inputs)
    assert lines[3]["nodes"]["polish"] == {
        "status": "succeeded",
        "disposition": "ok",
        "body": "echo: polish echo: draft 3",
    }
    assert (lines[-1]["status"], lines[-1]["outcome"]) == ("failed", "invalid_input")
    assert "text" in lines[-1]["error"]["message"]
    assert lines == server.output(batch.run_set_id)


def test_ordinary_lines_give_an_output_file_and_an_error_file(server, backend):
    too_long = openai_error(
        400, "This model's maximum context length is 4096 tokens", "context_length_exceeded"
    )
    backend.respond = lambda call: too_long if call.last_message == "long" else "fine"
    batch = ended(server.sdk, create(server.sdk, [chat("a", "hi"), chat("b", "long"), chat("c", "ho")]))

    assert batch.request_counts.model_dump() == {"total": 3, "completed": 2, "failed": 1}
    answers = lines_of(server.sdk, batch.output_file_id)
    assert [(line["custom_id"], line["error"]) for line in answers] == [("a", None), ("c", None)]
    assert answers[0]["response"]["body"]["choices"][0]["message"]["content"] == "fine"
    (refused,) = lines_of(server.sdk, batch.error_file_id)
    assert (refused["custom_id"], refused["response"]["status_code"]) == ("b", 400)
    assert [call.json["model"] for call in backend.calls] == ["small"] * 3
    assert server.run_set(batch.run_set_id)["cost_usd"] == pytest.approx(2 * CALL)


@pytest.mark.parametrize(
    ("endpoint", "body", "answer"),
    [
        ("/v1/embeddings", {"input": "a"}, {"data": [{"embedding": [0.5]}], "usage": {"prompt_tokens": 3}}),
        ("/v1/completions", {"prompt": "a"}, {"choices": [{"text": "b", "finish_reason": "stop"}]}),
        ("/v1/responses", {"input": "a"}, {"object": "response", "status": "completed", "output": []}),
    ],
)
def test_the_other_endpoints_pass_through(server, backend, endpoint, body, answer):
    backend.respond = lambda call: Reply(answer)
    line = {"custom_id": "a", "method": "POST", "url": endpoint, "body": {"model": "otium-small"} | body}
    batch = ended(server.sdk, create(server.sdk, [line], endpoint))
    assert lines_of(server.sdk, batch.output_file_id)[0]["response"]["body"] == answer
    assert backend.calls[0].path == endpoint


def test_an_answer_stays_on_one_line_of_the_output_file(server, backend):
    answer = chat_completion("a\u2028b\u0085c").body
    backend.script(Reply(json.dumps(answer, indent=2, ensure_ascii=False).encode()))
    batch = ended(server.sdk, create(server.sdk, [chat("x\u2028y", "hi")]))
    (line,) = server.sdk.files.content(batch.output_file_id).text.splitlines()
    assert json.loads(line)["response"]["body"] == answer


def test_cancelling_an_ordinary_batch_fills_its_error_file(server, backend):
    backend.stop()
    batch = create(server.sdk, [chat("a", "hi"), chat("b", "ho")])
    assert server.sdk.batches.cancel(batch.id).status == "cancelling"
    batch = ended(server.sdk, batch)
    assert (batch.status, batch.output_file_id) == ("cancelled", None)
    assert batch.cancelled_at >= batch.cancelling_at
    assert [line["error"]["code"] for line in lines_of(server.sdk, batch.error_file_id)] == [
        "batch_cancelled"
    ] * 2


def test_batches_are_listed_newest_first_and_only_to_their_owner(server):
    made = [start(server, ONE_STEP, texts("a"))["id"] for _ in range(3)]
    assert [batch.id for batch in server.sdk.batches.list(limit=2)] == made[::-1]
    other = server.new_account()
    assert other.get("/v1/batches")["data"] == []
    other.get(f"/v1/batches/{made[0]}", status=404)


def test_a_create_that_is_sent_again_makes_one_batch(server):
    server.publish(ONE_STEP)
    body = {
        "input_file_id": server.upload(workflow_lines("flow", texts(*range(300)))),
        "completion_window": "24h",
    }

    def send(headers, body=body):
        return server.request("POST", "/v1/batches", body, headers)

    first = send({"X-Stainless-Retry-Count": "0"}).json["id"]
    assert send({"X-Stainless-Retry-Count": "1"}).json["id"] == first
    assert send({"X-Stainless-Retry-Count": "0"}).json["id"] != first
    with ThreadPoolExecutor(6) as pool:
        assert len({answer.json["id"] for answer in pool.map(send, [{"Idempotency-Key": "k"}] * 6)}) == 1
    assert len(server.get("/v1/batches")["data"]) == 3

    reused = send({"Idempotency-Key": "k"}, body | {"completion_window": "7d"})
    assert (reused.status, reused.json["error"]["code"]) == (409, "idempotency_key_reused")
    assert reused.headers["x-should-retry"] == "false"


def test_an_estimate_prices_the_real_items_and_creates_nothing(server, backend):
    server.publish(flow(say=step("${input.text}", when='input.text != "skip"')))
    file = server.upload(workflow_lines("flow", texts("a", "b", "skip") | {"odd": {}}))
    estimate = server.post("/v1/batches/estimate", {"input_file_id": file})
    assert (estimate["runs"], estimate["invalid_inputs"], estimate["workflow_version"]) == (4, 1, 1)
    assert estimate["est_cost_p50_usd"] == pytest.approx(2 * CALL)
    assert [(fault["code"], fault["line"]) for fault in estimate["errors"]] == [("invalid_input", 4)]
    cheaper = server.post("/v1/batches/estimate", {"input_file_id": file, "completion_window": "7d"})
    assert cheaper["est_cost_p50_usd"] == pytest.approx(CALL)
    assert (server.get("/v1/run-sets")["data"], backend.calls) == ([], [])
