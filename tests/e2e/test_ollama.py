"""Ollama's native routes, which can disable the silent truncation of a prompt."""

import base64
import struct

import ollama
import pytest
from openai.types import CreateEmbeddingResponse
from openai.types.chat import ChatCompletion

from flows import answers, one_step, submit
from hosted import run_lines, start_hosted_server
from provider_mocks import Ollama

pytestmark = pytest.mark.sqlite_only

LONG_TEXT = "word " * (Ollama.CONTEXT_TOKENS + 1)


def test_the_sdk_accepts_the_mock(start_mock):
    client = ollama.Client(start_mock(Ollama()).origin)
    response = client.chat("m", [{"role": "user", "content": LONG_TEXT}])
    assert (response.message.content, response.prompt_eval_count) == ("hello", Ollama.CONTEXT_TOKENS)
    assert client.embed("m", "two words").embeddings == [[2, 0.5]]
    with pytest.raises(ollama.ResponseError, match="exceeds the context length"):
        client.embed("m", LONG_TEXT, truncate=False)


@pytest.mark.parametrize(
    ("step", "expected_output"),
    [
        (one_step()["nodes"]["ask"], "hello"),
        ({"target": {"product": "otium-small"}, "embed": "${input.n}"}, [1, 0.5]),
    ],
)
def test_a_long_text_fails_alone_with_context_overflow(step, expected_output, start_server, start_mock):
    server = start_hosted_server(start_server, start_mock(Ollama()).url, "ollama")
    lines = server.run({"name": "ask", "nodes": {"ask": step}}, [{"n": "a"}, {"n": LONG_TEXT}, {"n": "b"}])
    results = [line["nodes"]["ask"].get("reason") or line["nodes"]["ask"]["body"] for line in lines]
    assert results == [expected_output, "context_overflow", expected_output]


def test_a_product_sets_the_context_length_and_reasoning_effort(start_server, start_mock):
    mock = start_mock(Ollama(lambda request: {"content": '{"a": 1}'}))
    request = {"set": {"num_ctx": 200, "reasoning_effort": "low"}}
    server = start_hosted_server(start_server, mock.url, "ollama", request=request)
    schema = {"type": "object", "properties": {"a": {"type": "integer"}}}
    document = one_step(
        LONG_TEXT + "${input.n}", output={"validators": [{"type": "json_schema", "schema": schema}]}
    )
    assert answers(server, submit(server, 1, document=document)) == [{"a": 1}]
    assert [(call.json.get("think"), call.json["format"]) for call in mock.calls] == [
        ("low", schema),
        (None, schema),
    ]


def test_an_ordinary_chat_line_is_translated_both_ways(start_server, start_mock):
    tool_call = {"function": {"name": "look", "arguments": {"at": 2}}}
    mock = start_mock(
        Ollama(lambda request: {"thinking": "Hm.", "tool_calls": [tool_call]}, supports_thinking=True)
    )
    server = start_hosted_server(start_server, mock.url, "ollama")
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    earlier_call = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": '{"at": 1}'}}
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "What is it?"}, image]},
        {"role": "assistant", "content": None, "tool_calls": [earlier_call]},
        {"role": "tool", "tool_call_id": "c1", "content": "a bike"},
    ]
    tools = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]
    body = {
        "messages": messages,
        "tools": tools,
        "logprobs": True,
        "top_logprobs": 1,
        "reasoning_effort": "high",
    }
    _, (response,) = run_lines(server, [body | {"response_format": {"type": "json_object"}}])

    sent = mock.calls[0].json
    assert sent["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "What is it?", "images": ["AAAA"]},
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"id": "c1", "function": {"name": "look", "arguments": {"at": 1}}}],
        },
        {"role": "tool", "content": "a bike", "tool_call_id": "c1", "tool_name": "look"},
    ]
    assert (sent["tools"], sent["format"], sent["think"], sent["shift"]) == (tools, "json", "high", False)

    completion = ChatCompletion.model_validate(response["body"])
    (choice,) = completion.choices
    assert (choice.finish_reason, choice.message.tool_calls[0].function.arguments) == (
        "tool_calls",
        '{"at":2}',
    )
    assert choice.logprobs.content[0].top_logprobs[0].logprob == -0.25
    assert (completion.created, completion.usage.total_tokens, choice.message.reasoning) == (
        1799366400,
        17,
        "Hm.",
    )


def test_ordinary_embedding_lines_get_the_requested_encoding(start_server, start_mock):
    server = start_hosted_server(start_server, start_mock(Ollama()).url, "ollama")
    bodies = [{"input": ["a", "b c"]}, {"input": "a", "encoding_format": "base64"}]
    _, (floats, encoded) = run_lines(server, bodies, "/v1/embeddings")
    response = CreateEmbeddingResponse.model_validate(floats["body"])
    assert [(one.index, one.embedding) for one in response.data] == [(0, [1, 0.5]), (1, [2, 0.5])]
    assert response.usage.prompt_tokens == 3
    assert struct.unpack("<2f", base64.b64decode(encoded["body"]["data"][0]["embedding"])) == (1, 0.5)
