"""`embed` as a step of its own."""

import pytest

from harness import Reply, openai_error
from tickets import embeddings, vector_of

EMBED = {"target": {"product": "otium-small"}, "embed": "${input.text}"}
TEXTS = [f"text {number}" for number in range(300)]


@pytest.fixture
def backend(start_mock):
    return start_mock(embeddings)


def embed(server, texts, **more):
    batch = server.submit(
        server.publish({"name": "vectors", "nodes": {"vector": EMBED, **more}})["name"],
        [{"text": text} for text in texts],
    )
    return server.wait(batch), server.output(batch)


def sent(backend):
    return [text for call in backend.calls for text in call.json["input"]]


def test_texts_go_many_to_a_call_and_each_gets_its_own_vector(server, backend):
    ended, lines = embed(server, TEXTS + TEXTS[:50])

    assert [line["nodes"]["vector"]["body"] for line in lines] == [
        vector_of(text) for text in TEXTS + TEXTS[:50]
    ]
    assert sorted(sent(backend)) == sorted(TEXTS) and len(backend.calls) <= 20
    assert ended["nodes"][0]["input_tokens"] == 7 * len(TEXTS)
    assert ended["cost_usd"] == pytest.approx(7 * len(TEXTS) / 1e6)


@pytest.mark.timers(retry_backoff="20ms")
@pytest.mark.parametrize(("status", "reason"), [(400, "backend_refused"), (500, "backend_error")])
def test_a_text_that_the_server_cannot_take_fails_alone(server, backend, status, reason):
    backend.respond = lambda call: (
        openai_error(status) if "text 7" in call.json["input"] else embeddings(call)
    )

    _, lines = embed(server, TEXTS)

    assert {
        number: line["nodes"]["vector"]["reason"]
        for number, line in enumerate(lines)
        if line["status"] != "succeeded"
    } == {7: reason}


def test_calls_shrink_for_a_server_that_takes_few_texts_or_drops_some(server, backend):
    def respond(call):
        reply = embeddings(call)
        if len(call.json["input"]) > 32:
            return openai_error(413, "batch size is above the maximum of 32")
        return Reply(reply.body | {"data": reply.body["data"][-16:]})

    backend.respond = respond

    _, lines = embed(server, TEXTS)

    assert [line["nodes"]["vector"]["body"] for line in lines] == [vector_of(text) for text in TEXTS]


def test_a_lost_reply_is_charged_once(server, backend):
    backend.script(Reply(hang_up=True), openai_error(429))

    ended, _ = embed(server, TEXTS)

    assert ended["counts"] == {"succeeded": 300} and ended["nodes"][0]["attempts"] == 300


def test_a_list_is_embedded_and_a_later_step_reads_a_vector(server, backend):
    backend.respond = lambda call: embeddings(call) if "input" in call.json else call.last_message
    parts = EMBED | {"for_each": {"in": "input.text", "max": 3}, "embed": "part ${each.value}"}
    shown = {
        "target": {"product": "otium-small"},
        "body": {"messages": [{"role": "user", "content": "${nodes.parts.output[1][0]}"}]},
    }

    _, lines = embed(server, [["a", "b"]], parts=parts, shown=shown)

    assert lines[0]["nodes"]["parts"]["body"] == [vector_of("part a"), vector_of("part b")]
    assert float(lines[0]["nodes"]["shown"]["body"]) == vector_of("part b")[0]
