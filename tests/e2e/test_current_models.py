"""A workflow runs unchanged on current models: rejected parameters, reasoning, caches and provider errors."""

import gzip
import json
import zlib

import groq
import openai
import pandas as pd
import pytest

import otium
from flows import answers, await_hold, one_step, submit
from harness import Reply, backend_config, chat_completion, otiumctl
from harness.batch_provider import KEY as BATCH_KEY
from harness.batch_provider import BatchProvider
from hosted import KEY, Anthropic, anthropic_error, run_lines, start_hosted_server
from provider_mocks import Gemini, Groq, ReasoningModel

pytestmark = pytest.mark.sqlite_only

MODEL = "gpt-6-luna"
HELLO = [{"role": "user", "content": "hello"}]
SAMPLING = {"temperature": 0, "stop": ["END"], "n": 1, "max_tokens": 2000}
INSTRUCTIONS = "Sort this message by our rules. " * 200


def make_workflow(prompt="${input.n}", **body):
    document = one_step(prompt)
    document["nodes"]["ask"]["body"] |= body
    return document


def run_exec(directory, url, document, values, *flags, status=0):
    """Returns each row's step result, and standard error."""
    (directory / "flow.json").write_text(json.dumps(document))
    (directory / "items.jsonl").write_text("".join(json.dumps({"n": value}) + "\n" for value in values))
    command = ["exec", "flow.json", "items.jsonl", "--backend", url, "--price", "1,2", *flags]
    result = otiumctl(*command, cwd=directory, status=status, env={"OTIUM_BACKEND_API_KEY": KEY})
    return [json.loads(line)["nodes"]["ask"] for line in result.stdout.splitlines()], result.stderr


def test_the_sdks_accept_the_mocks(start_mock):
    def create_completion(client, **options):
        return client.chat.completions.create(model="m", messages=HELLO, **options)

    client = openai.OpenAI(base_url=start_mock(ReasoningModel()).url, api_key=KEY, max_retries=0)
    assert create_completion(client).usage.completion_tokens_details.reasoning_tokens == 1000
    for name, value in SAMPLING.items():
        with pytest.raises(openai.BadRequestError) as error:
            create_completion(client, **{name: value})
        assert error.value.param == name

    client = client.with_options(base_url=start_mock(Gemini()).origin + Gemini.BASE_PATH)
    assert create_completion(client, reasoning_effort="minimal").choices[0].message.content == "hello"
    with pytest.raises(openai.BadRequestError) as error:
        create_completion(client, seed=1)
    assert 'Unknown name "seed"' in error.value.response.json()[0]["error"]["message"]

    client = groq.Groq(base_url=start_mock(Groq(daily_request_limit=1)).origin, api_key=KEY, max_retries=0)
    assert create_completion(client, reasoning_effort="low").choices[0].message.content == "hello"
    with pytest.raises(groq.RateLimitError, match="per day"):
        create_completion(client)


@pytest.mark.parametrize("kind", ["openai", "generic"])
def test_rejected_parameters_are_omitted_and_reported_once(kind, start_mock, tmp_path):
    model = ReasoningModel(lambda body: f"row {body['messages'][0]['content']}END and more")
    mock = start_mock(model)
    values = [index % 10 for index in range(30)]
    arguments = (tmp_path, mock.url, make_workflow(**SAMPLING), values, "--kind", kind, "--model", MODEL)

    results, stderr = run_exec(*arguments, "--max-in-flight", 1)
    assert [result["body"] for result in results] == [f"row {value}" for value in values]
    rejected = ["temperature", "stop", "n"] + (["max_tokens"] if kind == "generic" else [])
    assert [stderr.count(f"{MODEL} does not support `{name}`") for name in rejected] == [1] * len(rejected)
    assert (len(model.completions), len(mock.calls)) == (10, 10 + len(rejected))

    assert [result["body"] for result in run_exec(*arguments)[0]] == [f"row {value}" for value in values]
    assert len(mock.calls) == 10 + len(rejected)


def test_python_reports_an_omitted_parameter_under_a_cost_limit(
    python_package, start_mock, monkeypatch, capfd
):
    model = ReasoningModel()
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", start_mock(model).url)
    options = {"model": f"openai/{MODEL}", "flex": True, "reasoning_effort": "low", "max_cost": 1}
    frame = otium.run(make_workflow(temperature=0), pd.DataFrame({"n": [1, 2]}), **options)
    assert list(frame["status"]) == ["succeeded"] * 2
    assert [(one.service_tier, one.usage.completion_tokens) for one in model.completions] == [
        ("flex", 105)
    ] * 2
    assert capfd.readouterr().err.count("does not support `temperature`") == 1


def test_an_invalid_value_fails_and_changes_no_other_request(start_server, start_mock):
    mock = start_mock(ReasoningModel())
    server = start_hosted_server(start_server, mock.url, "openai", model=MODEL)
    (line,) = server.run(make_workflow(temperature=5), [{"n": 1}])
    assert line["nodes"]["ask"]["reason"] == "backend_refused"
    assert answers(server, submit(server, 1, document=make_workflow(temperature=1))) == ["hello"]
    assert [call.json["temperature"] for call in mock.calls] == [5, 1]


def test_omission_applies_to_no_ordinary_line_and_no_other_account(start_server, start_mock):
    mock = start_mock(ReasoningModel())
    server = start_hosted_server(start_server, mock.url, "openai", model=MODEL)
    assert answers(server, submit(server, 1, document=make_workflow(temperature=0))) == ["hello"]

    _, (response,) = run_lines(server, [{"messages": HELLO, "temperature": 0}])
    assert (response["status_code"], response["body"]["error"]["param"]) == (400, "temperature")

    account = server.new_account()
    answers(account, submit(account, 1, document=make_workflow(temperature=0, reasoning_effort="none")))
    assert mock.calls[-1].json["temperature"] == 0


class ReasoningBatchProvider(BatchProvider):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def _reply_to(self, body):
        return self.model.complete(body)


@pytest.mark.parametrize("kind", ["openai", "groq"])
def test_a_provider_batch_is_resubmitted_without_each_rejected_parameter(kind, start_server):
    model = ReasoningModel(lambda body: "feeEND and more")
    with ReasoningBatchProvider(model) as provider:
        batch_api = {"poll": "50ms", "gather": "100ms"}
        config = backend_config(provider.url, kind=kind, api_key_env="KEY", batch_api=batch_api)
        server = start_server(config, env={"KEY": BATCH_KEY})
        batch = submit(server, 5, document=make_workflow(**SAMPLING))
        assert answers(server, batch) == ["fee"] * 5
        assert (provider.direct, len(provider.bought)) == ([], 5)
        run_set = server.run_set(batch)
        assert run_set["provider_batch_saved_usd"] == run_set["cost_usd"] > 0

        (line,) = server.run(make_workflow(user=5), [{"n": 1}])
        assert (line["nodes"]["ask"]["reason"], provider.direct) == ("backend_refused", [])


def test_reasoning_that_consumes_the_output_limit_names_the_flag(start_mock, tmp_path):
    arguments = (tmp_path, start_mock(ReasoningModel()).url, make_workflow(max_tokens=200), [1])
    flags = ["--kind", "openai", "--model", MODEL]
    assert "lower --reasoning-effort" in run_exec(*arguments, *flags, status=1)[1]
    assert run_exec(*arguments, *flags, "--reasoning-effort", "low")[0][0]["body"] == "hello"
    _, stderr = run_exec(*arguments, *flags, "--reasoning-effort", "max", status=1)
    assert "'reasoning_effort' does not support 'max'" in stderr


def test_anthropic_uses_the_lowest_effort_if_thinking_cannot_be_disabled(start_mock, tmp_path):
    mock = start_mock(Anthropic())
    message = '"thinking.type.disabled" is not supported for this model.'
    mock.script(anthropic_error(400, "invalid_request_error", message))
    run_exec(tmp_path, mock.url, one_step(), [1], "--kind", "anthropic", "--reasoning-effort", "none")
    assert [(call.json.get("thinking"), call.json["output_config"]) for call in mock.calls] == [
        ({"type": "disabled"}, {"effort": "low"}),
        (None, {"effort": "low"}),
    ]


def test_openai_writes_shared_instructions_to_its_cache_once(start_server, start_mock):
    model = ReasoningModel()
    prices = {"input": 2, "cached_input": 0.2, "cache_write": 2.5, "output": 10}
    server = start_hosted_server(start_server, start_mock(model).url, "openai", model=MODEL, prices=prices)
    batch = submit(server, 5, document=make_workflow(INSTRUCTIONS + "${input.n}"))
    answers(server, batch)

    details = [completion.usage.prompt_tokens_details for completion in model.completions]
    size = len(INSTRUCTIONS)
    assert [(one.cached_tokens, one.cache_write_tokens) for one in details] == [(0, size)] + [(size, 0)] * 4
    expected_usd = (2.5 * size + 4 * 0.2 * size + 5 * 2 + 5 * 10 * 1005) / 1e6
    assert server.run_set(batch)["cost_usd"] == pytest.approx(expected_usd)


def test_rejected_cache_breakpoints_are_removed_from_an_ordinary_line(start_server, start_mock):
    model = ReasoningModel()
    model.supports_cache_breakpoints = False
    mock = start_mock(model)
    server = start_hosted_server(start_server, mock.url, "openai", model=MODEL)
    messages = [{"role": "system", "content": INSTRUCTIONS}, *HELLO]
    _, (response,) = run_lines(server, [{"messages": messages}])
    assert response["status_code"] == 200
    assert [call.json["messages"] == messages for call in mock.calls] == [False, True]


def test_an_unknown_finish_reason_is_rejected_and_a_reasoning_block_removed(backend, tmp_path):
    replies = {
        "repetition": chat_completion("the the the", finish_reason="repetition"),
        "guardrail": chat_completion("Blocked.", finish_reason="guardrail_intervened"),
        "reasoning": chat_completion("<reasoning>Hm.</reasoning>\n\nfee", finish_reason="eos"),
    }
    backend.respond = lambda call: replies[call.last_message]
    results, stderr = run_exec(tmp_path, backend.url, one_step(), replies, status=1)
    assert [result.get("reason") or result["body"] for result in results] == ["invalid_output"] * 2 + ["fee"]
    assert (
        "unfinished: expected a complete answer, not finish_reason `repetition`"
        in json.dumps(results) + stderr
    )


@pytest.mark.timers(retry_backoff="20ms")
@pytest.mark.parametrize(
    ("status", "error"),
    [
        (400, {"message": "You have reached your specified workspace API usage limits."}),
        (429, {"message": "Limit reached.", "details": {"error_code": "enforced_spend_limit_reached"}}),
    ],
)
def test_an_anthropic_spend_limit_holds_the_work(status, error, start_server, start_mock):
    mock = start_mock(lambda call: Reply({"type": "error", "error": error}, status))
    server = start_hosted_server(start_server, mock.url, "anthropic")
    batch = submit(server, 1)
    assert "a spend limit is reached" in await_hold(server, batch, "backend_unavailable")["detail"]
    mock.respond = Anthropic()
    assert answers(server, batch) == ["hello"]


def test_a_schema_whose_grammar_is_too_large_moves_to_the_prompt(start_mock, tmp_path):
    mock = start_mock(Anthropic(lambda body: '{"a": "b"}'))
    mock.script(anthropic_error(400, "invalid_request_error", "The compiled grammar is too large."))
    schema = {"type": "object", "properties": {"a": {"type": "string"}}}
    document = one_step(output={"validators": [{"type": "json_schema", "schema": schema}]})
    results, _ = run_exec(tmp_path, mock.url, document, [1], "--kind", "anthropic")
    assert results[0]["body"] == {"a": "b"}
    assert "output_config" not in mock.calls[1].json
    assert "JSON Schema" in mock.calls[1].json["system"][0]["text"]


@pytest.mark.parametrize(
    ("kind", "mock_type", "expected_type"),
    [
        ("openai", ReasoningModel, "file"),
        ("anthropic", Anthropic, "document"),
        ("gemini", Gemini, "image_url"),
    ],
)
def test_a_pdf_in_an_image_part_is_accepted(kind, mock_type, expected_type, start_mock, tmp_path):
    mock = start_mock(mock_type())
    url = mock.origin + getattr(mock_type, "BASE_PATH", "")
    document = one_step([{"type": "image_url", "image_url": {"url": "${input.n}"}}, "Summarise it."])
    results, _ = run_exec(tmp_path, url, document, ["data:application/pdf;base64,JVBERg=="], "--kind", kind)
    assert results[0]["body"] == "hello"
    assert [part["type"] for part in mock.calls[0].json["messages"][0]["content"]] == [expected_type, "text"]


def test_gemini_runs_without_the_fields_that_it_does_not_know(start_mock, tmp_path):
    gemini = Gemini()
    mock = start_mock(gemini)
    arguments = (
        tmp_path,
        mock.origin + Gemini.BASE_PATH,
        make_workflow(seed=7, frequency_penalty=0.5, temperature=0),
    )
    results, _ = run_exec(*arguments, [1], "--kind", "gemini", "--reasoning-effort", "max")
    assert (results[0]["body"], len(mock.calls)) == ("hello", 2)
    assert (mock.calls[1].json["temperature"], mock.calls[1].json["reasoning_effort"]) == (0, "high")

    gemini.finish_reason = gemini.types.FinishReason.MALFORMED_FUNCTION_CALL
    assert "MALFORMED_FUNCTION_CALL" in run_exec(*arguments, [2], "--kind", "gemini", status=1)[1]


@pytest.mark.timers(retry_backoff="20ms")
def test_groq_is_retried_after_498_and_runs_a_model_without_reasoning(start_mock, tmp_path):
    provider = Groq()
    provider.no_capacity_count = 2
    url = start_mock(provider).origin + Groq.BASE_PATH
    flags = ["--kind", "groq", "--model", "llama-3.1-8b-instant", "--reasoning-effort", "low"]
    results, stderr = run_exec(tmp_path, url, one_step(), [1, 2], *flags)
    assert [result["body"] for result in results] == ["hello"] * 2
    assert (provider.no_capacity_count, stderr.count("does not support `reasoning_effort`")) == (0, 1)


def test_groqs_daily_limit_is_used_unpaced_and_then_holds_the_work(start_server, start_mock):
    provider = Groq(daily_request_limit=5)  # As a limit per minute, each call would wait for 12 seconds.
    mock = start_mock(provider)
    server = start_hosted_server(start_server, mock.origin + Groq.BASE_PATH, "groq")
    batch = submit(server, 8)
    assert "daily request limit is reached" in await_hold(server, batch, "backend_unavailable")["detail"]
    assert provider.remaining_request_count == 0
    assert "failed" not in server.run_set(batch)["counts"]


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_compressed_response_is_read_up_to_the_decoded_limit(encoding, compress, backend, tmp_path):
    def respond(call):
        text = "x" * (17 << 20) if call.last_message == "large" else "fee"
        return Reply(
            compress(json.dumps(chat_completion(text).body).encode()), headers={"Content-Encoding": encoding}
        )

    backend.respond = respond
    results, stderr = run_exec(tmp_path, backend.url, one_step(), ["small", "large"], status=1)
    assert (results[0]["body"], results[1]["reason"]) == ("fee", "backend_refused")
    assert "larger than 16 MiB" in stderr


@pytest.mark.parametrize("prompt", ["Classify: {text}", "{{ text }}"])
def test_a_literal_placeholder_is_an_error_before_any_call(prompt, backend, tmp_path):
    _, stderr = run_exec(tmp_path, backend.url, one_step(prompt), [1], status=1)
    assert "write ${input.text}" in stderr
    assert backend.calls == []
