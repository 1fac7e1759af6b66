"""Hosted providers: their protocols, their bills and their limits."""

import csv
import json
import ssl
import subprocess
import time

import anthropic
import openai
import pytest
from openai.types.chat import ChatCompletion

from flows import answers, await_hold, one_step, submit
from harness import (
    ROOT,
    MockServer,
    Reply,
    backend_config,
    chat_completion,
    eventually,
    openai_error,
    otiumctl,
)
from hosted import KEY, Anthropic, anthropic_error, azure, run_lines, start_hosted_server

pytestmark = pytest.mark.sqlite_only

HELLO = [{"role": "user", "content": "hello"}]
TOPIC = {
    "type": "object",
    "required": ["topic"],
    "properties": {"topic": {"enum": ["payment", "login"]}},
}


def fitting(schema):
    return {"validators": [{"type": "json_schema", "schema": schema}], "on_invalid": {"retry": 0}}


def run_exec(folder, *flags, document=None, status=0, env=None):
    (folder / "flow.json").write_text(json.dumps(document or one_step()))
    (folder / "items.jsonl").write_text('{"n": 1}\n')
    environment = {"OTIUM_BACKEND_API_KEY": KEY} | (env or {})
    return otiumctl("exec", "flow.json", "items.jsonl", *flags, cwd=folder, status=status, env=environment)


def test_the_real_sdks_accept_the_mocks(start_mock):
    client = anthropic.Anthropic(base_url=start_mock(Anthropic()).origin, api_key=KEY, max_retries=0)
    assert client.messages.create(model="m", max_tokens=9, messages=HELLO).content[0].text == "hello"
    with pytest.raises(anthropic.BadRequestError, match="seed"):
        client.messages.create(model="m", max_tokens=9, messages=HELLO, extra_body={"seed": 1})
    with pytest.raises(anthropic.BadRequestError):
        client.messages.create(model="m", max_tokens=9, messages=[{"role": "tool", "content": "x"}])

    client = openai.AzureOpenAI(
        azure_endpoint=start_mock(azure).origin, api_key=KEY, api_version="2024-10-21"
    )
    assert (
        "deployments/gpt"
        in client.chat.completions.create(model="gpt", messages=HELLO).choices[0].message.content
    )
    with pytest.raises(openai.NotFoundError, match="deployment for this resource"):
        client.chat.completions.create(model="other", messages=HELLO)


def test_anthropic_caches_the_shared_prefix_and_the_cost_is_its_bill(start_server, start_mock):
    provider = Anthropic(lambda body: '{"topic": "login"}')
    mock = start_mock(provider)
    prices = {"input": 3, "cached_input": 0.3, "cache_write": 3.75, "output": 15}
    server = start_hosted_server(start_server, mock.origin, "anthropic", prices=prices)
    schema = TOPIC | {"properties": TOPIC["properties"] | {"note": {"type": "string"}}}
    document = one_step("Sort this message by our rules. " * 100 + "${input.n}", output=fitting(schema))
    document["nodes"]["ask"]["body"] |= {"temperature": 0, "stop": "END"}

    batch = submit(server, 5, document=document)
    assert answers(server, batch) == [{"topic": "login"}] * 5
    assert all("format" in call.json["output_config"] for call in mock.calls)
    assert [usage.cache_read_input_tokens > 3000 for usage in provider.usages] == [False] + [True] * 4
    bill = sum(
        3 * usage.input_tokens
        + 0.3 * usage.cache_read_input_tokens
        + 3.75 * usage.cache_creation_input_tokens
        + 15 * usage.output_tokens
        for usage in provider.usages
    )
    assert server.run_set(batch)["cost_usd"] == pytest.approx(bill / 1e6)


def test_an_ordinary_line_is_translated_for_anthropic_and_back(start_server, start_mock):
    mock = start_mock(Anthropic())
    server = start_hosted_server(start_server, mock.url, "anthropic")
    call = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": '{"at": 1}'}}
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "What is it?"}, picture]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "a bike"},
    ]
    tools = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]
    body = {"messages": messages, "tools": tools, "tool_choice": "required", "reasoning_effort": "low"}
    _, (response,) = run_lines(server, [body])
    assert ChatCompletion.model_validate(response["body"]).choices[0].message.content == "hello"
    assert [message["role"] for message in mock.calls[0].json["messages"]] == ["user", "assistant", "user"]


def test_an_empty_balance_holds_the_work(start_server, start_mock):
    broke = anthropic_error(400, "invalid_request_error", "Your credit balance is too low to access the API.")
    mock = start_mock(lambda call: broke)
    server = start_hosted_server(start_server, mock.url, "anthropic")
    batch = submit(server, 2)
    assert "credit is used up" in await_hold(server, batch, "backend_unavailable")["detail"]
    mock.respond = Anthropic()
    assert answers(server, batch) == ["hello"] * 2


@pytest.mark.parametrize(
    ("given", "called"),
    [
        ("", "/openai/v1/chat/completions"),
        ("?api-version=2024-10-21", "/openai/deployments/gpt/chat/completions?api-version=2024-10-21"),
    ],
)
def test_azure_is_called_on_either_set_of_routes(given, called, start_mock, tmp_path):
    flags = ["--backend", start_mock(azure).origin + given, "--kind", "azure", "--model", "gpt"]
    done = run_exec(tmp_path, *flags, "--price", "2,10", "--json", document=one_step(output=fitting({})))
    assert json.loads(done.stdout)["cost_usd"] == pytest.approx(300e-6)
    assert json.loads(run_exec(tmp_path, *flags).stdout)["nodes"]["ask"]["body"] == json.dumps(
        {"path": called}
    )


def test_a_missing_deployment_is_named(start_mock, tmp_path):
    url = start_mock(azure).origin + "/openai/deployments/typo/chat/completions?api-version=2024-10-21"
    done = run_exec(tmp_path, "--backend", url, "--kind", "azure", status=1)
    assert 'has no deployment named "typo"' in done.stderr


def test_a_small_token_limit_turns_thinking_off_on_a_recognised_server(backend, tmp_path):
    def qwen3(call):
        if call.json.get("chat_template_kwargs") != {"enable_thinking": False}:
            return chat_completion("<think>\nLet me see", finish_reason="length")
        return {"topic": "login"}

    backend.respond = qwen3
    demo = ROOT / "examples/demo"
    workflow = (demo / "help-desk.yaml").read_text().replace("body:\n", "body:\n      max_tokens: 100\n")
    (tmp_path / "limited.yaml").write_text(workflow)
    command = ["exec", "limited.yaml", demo / "messages.csv", "--assets", demo / "assets.yaml"]
    command += ["--backend", backend.url, "--model", "Qwen/Qwen3-4B", "--out", "results.csv"]
    failed = otiumctl(*command, "--state", "unrecognised", cwd=tmp_path, status=1)
    assert "thinking used up max_tokens; raise max_tokens, or lower --reasoning-effort" in failed.stderr

    backend.health = Reply({"object": "list", "data": [{"id": "Qwen/Qwen3-4B", "owned_by": "vllm"}]})
    otiumctl(*command, cwd=tmp_path)
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as results:
        assert {row["status"] for row in csv.DictReader(results)} == {"succeeded"}


@pytest.mark.parametrize(
    ("takes", "complaint"),
    [
        (lambda form: form["type"] == "json_object", "This response_format type is unavailable now"),
        (
            lambda form: form["json_schema"].get("strict"),
            "response_format.json_schema.strict: Field required",
        ),
    ],
)
def test_the_form_in_which_a_server_takes_a_schema_is_found_once(takes, complaint, start_server, backend):
    backend.respond = lambda call: (
        {"topic": "login"} if takes(call.json["response_format"]) else openai_error(400, complaint)
    )
    server = start_server(backend_config(backend.url, max_in_flight=1))
    for _ in range(2):
        assert (
            answers(server, submit(server, 3, document=one_step(output=fitting(TOPIC))))
            == [{"topic": "login"}] * 3
        )
    assert len(backend.calls) == 7


@pytest.mark.parametrize("opening", [[], [{"role": "assistant", "content": "Here it is:"}]])
def test_a_bad_answer_that_comes_as_an_error_is_repaired_in_alternating_turns(opening, server, backend):
    backend.script(openai_error(400, "Failed to generate JSON.", "json_validate_failed"), {"topic": "login"})
    document = one_step(output=fitting(TOPIC) | {"on_invalid": {"retry": 1, "feedback": True}})
    document["nodes"]["ask"]["body"]["messages"] += opening
    assert answers(server, submit(server, 1, document=document)) == [{"topic": "login"}]
    assert [message["role"] for message in backend.calls[1].json["messages"]] == ["user", "assistant", "user"]


def test_a_prompt_that_the_server_cut_is_an_overflow(server, backend):
    backend.respond = lambda call: chat_completion("fine", prompt_tokens=4096)
    lines = server.run(one_step(), {"cut": {"n": "word " * 20_000}, "padded": {"n": "word" + " " * 100_000}})
    assert {line["custom_id"]: line["nodes"]["ask"].get("reason") for line in lines} == {
        "cut": "context_overflow",
        "padded": None,
    }


def test_hidden_reasoning_is_charged_and_reported(server, backend):
    reply = chat_completion("fee", model="gemini")
    reply.body["usage"]["total_tokens"] = 1110
    backend.script(reply)
    batch, _ = run_lines(server, [{"messages": HELLO}])
    assert (batch["model"], batch["usage"]["output_tokens"]) == ("gemini", 1010)
    assert batch["usage"]["output_tokens_details"] == {"reasoning_tokens": 1000}
    assert server.run_set(batch)["cost_usd"] == pytest.approx(2120e-6)


def test_the_most_inputs_can_be_embedded_at_once(server, backend):
    vector = ",\n ".join(["-0.012"] * 1536)
    data = ",".join(f'{{"object": "embedding", "index": {n}, "embedding": [{vector}]}}' for n in range(2048))
    backend.script(Reply(f'{{"data": [{data}], "usage": {{"prompt_tokens": 2048}}}}'.encode()))
    _, (response,) = run_lines(server, [{"input": ["x"] * 2048}], "/v1/embeddings")
    assert [one["embedding"] for one in response["body"]["data"]] == [[-0.012] * 1536] * 2048


def test_a_products_request_fields_are_sent_and_make_it_another_model_for_reuse(backend, tmp_path):
    document = one_step()
    document["nodes"]["ask"]["body"] |= {"temperature": 0, "max_tokens": 9}
    edits = {"set": {"reasoning_effort": "low", "max_completion_tokens": 99}, "drop": ["temperature"]}
    for request in ({}, edits, edits, {}):
        config = backend_config(backend.url)
        config["products"]["otium-small"]["request"] = request
        (tmp_path / "otium.json").write_text(json.dumps(config))
        run_exec(tmp_path, "--config", "otium.json", document=document)
    plain, edited = (
        {k: v for k, v in call.json.items() if k not in ("model", "messages")} for call in backend.calls
    )
    assert (plain, edited) == ({"temperature": 0, "max_tokens": 9}, edits["set"])


@pytest.mark.parametrize("rows", [2, 20])  # two are sent at once, and none is left in the queue
def test_a_long_wait_for_one_model_holds_no_other(server, backend, rows):
    wait = openai_error(429, retry_after="900")
    backend.respond = lambda call: wait if call.json["model"] == "small" else "fine"
    await_hold(server, submit(server, rows), "backend_unavailable")
    eventually(lambda: any(call.last_message == "ping" for call in backend.calls), "a canary")
    other = one_step(target={"product": "otium-medium"}) | {"name": "other"}
    assert answers(server, submit(server, 3, document=other)) == ["fine"] * 3


def test_calls_keep_to_the_limit_in_the_headers(start_server, backend):
    backend.respond = lambda call: Reply(
        chat_completion("fine").body, headers={"X-RateLimit-Limit-Requests": "600"}
    )
    server = start_hosted_server(start_server, backend.url, "openai")
    began = time.monotonic()
    answers(server, submit(server, 30))
    # Ten a second, of which one second's may go at once.
    assert len(backend.calls) == 30
    assert all(call.received_at - began > (n - 12) / 10 for n, call in enumerate(backend.calls))


@pytest.mark.timers(no_answer_interval="2s")
def test_progress_says_how_long_no_answer_has_come(server, backend):
    backend.hold()
    batch = submit(server, 2)
    hold = await_hold(server, batch, "no_answer")
    # The time is a multiple of no_answer_interval. A loaded machine may miss the first multiple.
    expected = [f"calls are in flight, and no answer has come for {seconds}s" for seconds in range(2, 60, 2)]
    assert hold["runs"] == 2 and hold["detail"] in expected
    backend.release()
    answers(server, batch)


def test_a_private_authority_can_be_trusted(tmp_path):
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out trusted/ca.pem -subj /CN=mock"
    (tmp_path / "trusted").mkdir()
    for command in (f"{make} -addext subjectAltName=IP:127.0.0.1", "openssl rehash trusted"):
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "trusted/ca.pem", tmp_path / "key.pem")

    with MockServer(tls=tls) as mock:
        (tmp_path / "otium.json").write_text(json.dumps(backend_config(mock.url, ca_file="trusted/ca.pem")))
        run_exec(tmp_path, "--config", "otium.json")
        for name, path in {"SSL_CERT_FILE": "trusted/ca.pem", "SSL_CERT_DIR": "trusted"}.items():
            run_exec(tmp_path, "--backend", mock.url, "--state", name, env={name: path})
        untrusting = run_exec(
            tmp_path, "--backend", mock.url, "--state", "none", "--give-up-after", "2s", status=4
        )
        assert "SSL_CERT_FILE" in untrusting.stderr
        assert len(mock.calls) == 3
