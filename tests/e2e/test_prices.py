"""Selecting a model as PROVIDER/NAME, its prices, and unpriced models."""

import json
import re
import shlex
import signal
import subprocess

import pytest

import hosted
import otium
from harness import ROOT, Reply, chat_completion, otiumctl, program
from harness.api import workflow_lines
from harness.programs import environment
from python_jobs import SHOUT, asking

LUNA = "openai/gpt-6-luna"
# Dollars for the mock's 100 input and 10 output tokens.
LUNA_CALL_COST = (100 * 0.1 + 10 * 0.5) / 1e6
TERRA_CALL_COST = (100 * 1 + 10 * 5) / 1e6
TOOL_WORKFLOW = {
    "name": "shout",
    "nodes": {"look": {"tool": {"endpoint": "shop", "name": "stock", "args": {}}}},
}


class Job:
    """`otiumctl exec` on three rows, with the `backend` mock as OpenAI."""

    def __init__(self, directory, backend):
        self.directory = directory
        self.env = {"OPENAI_API_KEY": "openai-key", "OPENAI_BASE_URL": backend.url}
        self.write("workflow.yaml", SHOUT)
        (directory / "rows.csv").write_text("text\na\nb\nc\n")

    def write(self, name, document):
        (self.directory / name).write_text(json.dumps(document))

    def run(self, *flags, command="exec", status=0):
        return otiumctl(
            command, "workflow.yaml", "rows.csv", *flags, status=status, cwd=self.directory, env=self.env
        )

    def get_json(self, *flags, command="exec"):
        return json.loads(self.run("--json", *flags, command=command).stdout)


@pytest.fixture
def job(tmp_path, backend):
    return Job(tmp_path, backend)


def find_costs(value):
    """Every cost in a JSON value."""
    if isinstance(value, list):
        return [cost for element in value for cost in find_costs(element)]
    if not isinstance(value, dict):
        return []
    own = [member for key, member in value.items() if key.endswith("_usd") and key != "reservation_usd"]
    return own + find_costs(list(value.values()))


def test_a_provider_name_selects_url_key_dialect_and_prices(job, backend):
    summary = job.run("--model", LUNA, "--max-cost", 5).stderr

    assert {(call.json["model"], call.headers["Authorization"]) for call in backend.calls} == {
        ("gpt-6-luna", "Bearer openai-key")
    }
    assert "cost      $0.000045\n" in summary
    assert "gpt-6-luna: $0.10 in, $0.01 cached, $0.50 out per million tokens (genai-prices 0." in summary


def test_a_provider_name_reuses_the_answers_of_the_same_model_at_backend(job, backend):
    job.run("--backend", backend.url, "--model", "gpt-6-luna")
    assert job.get_json("--model", LUNA)["saved_usd"] == pytest.approx(3 * LUNA_CALL_COST)
    assert len(backend.calls) == 3


def test_product_maps_a_fallback_to_another_provider_with_its_own_key(job, backend, start_mock):
    anthropic = start_mock(hosted.Anthropic(lambda body: "yes"))
    job.env |= {"ANTHROPIC_API_KEY": hosted.KEY, "ANTHROPIC_BASE_URL": anthropic.origin}
    output = {
        "validators": [{"type": "one_of", "values": ["yes"]}],
        "on_invalid": {"fallback": {"product": "otium-large"}},
    }
    job.write("workflow.yaml", asking("${input.text}", output=output))

    assert "warn[same_model]" in job.run("--model", LUNA, "--dry-run").stderr
    summary = job.run("--model", LUNA, "--product", "otium-large=anthropic/claude-haiku-5-5").stderr

    assert "same_model" not in summary and "claude-haiku-5-5: $0.10 in" in summary
    assert len(anthropic.calls) == 3
    assert not any("openai-key" in str(call.headers) for call in anthropic.calls)
    assert not any(hosted.KEY in str(call.headers) for call in backend.calls)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--model", "opnai/gpt-6-luna"], 'unknown provider "opnai"'),
        (["--model", "gpt-6-luna"], "PROVIDER/NAME"),
        (["--model", "anthropic/claude-haiku-5-5"], "ANTHROPIC_API_KEY is not set"),
        (["--product", f"otium-large={LUNA}"], "the product otium-small has no model"),
        (["--model", "openai/unlisted", "--max-cost", 1], "--price"),
    ],
)
def test_an_unusable_model_is_rejected_before_any_call(job, backend, flags, expected):
    job.env["ANTHROPIC_BASE_URL"] = backend.origin
    assert expected in job.run(*flags, status=2 if "provider" in expected.lower() else 1).stderr
    assert not backend.calls


def test_cached_input_is_priced_when_price_omits_it(job, backend):
    backend.respond = lambda call: chat_completion("ok", prompt_tokens=10_000, cached_tokens=9900)
    run_set = job.get_json("--model", "openai/unlisted", "--price", "0.15,0.60")
    assert run_set["cost_usd"] == pytest.approx(3 * (10_000 * 0.15 + 10 * 0.6) / 1e6)


def test_a_hosted_product_without_prices_stays_within_the_limit(job, backend):
    backend.respond = lambda call: chat_completion("ok", completion_tokens=1000)
    product = {"model": "gpt-6.1-terra", "request": {"set": {"max_tokens": 1000}}}
    job.write(
        "otium.yaml",
        {"pools": {"a": {"url": backend.url, "kind": "openai"}}, "products": {"otium-small": product}},
    )
    job.run("--config", "otium.yaml", "--max-cost", 0.012, status=3)
    assert len(backend.calls) == 2  # at $0.0051 each


def test_flex_is_charged_by_the_tier_in_the_response(job, backend):
    def respond(call):
        return Reply(
            chat_completion("ok").body | {"service_tier": "default" if call.prompt == "a" else "flex"}
        )

    backend.respond = respond
    run_set = job.get_json("--model", LUNA, "--flex", "--reasoning-effort", "low")

    assert run_set["cost_usd"] == pytest.approx(2 * LUNA_CALL_COST)
    assert {(call.json["service_tier"], call.json["reasoning_effort"]) for call in backend.calls} == {
        ("flex", "low")
    }


def test_an_unpriced_model_has_no_cost_in_exec_or_eval(job):
    model = ["--model", "openai/unlisted"]
    for flags in (["--dry-run"], [], ["--explain", 1]):
        done = job.run(*model, *flags)
        assert "unpriced" in done.stdout + done.stderr and "$0" not in done.stdout + done.stderr
    assert set(find_costs(job.get_json(*model))) == {None}

    report = job.get_json("--expect", "say=text", "--model", LUNA, *model, command="eval")
    assert [variant["cost_usd"] for variant in report["variants"]] == [
        pytest.approx(3 * LUNA_CALL_COST),
        None,
    ]


def test_eval_rejects_an_unpriced_variant_before_running_any(job, backend):
    flags = ["--expect", "say=text", "--model", LUNA, "--model", "openai/unlisted", "--max-cost", 1]
    assert "--price" in job.run(*flags, command="eval", status=1).stderr
    assert not backend.calls


@pytest.mark.parametrize("first_price", [[], ["--price", "0.001,0.001"]])
def test_a_killed_job_resumes_at_the_new_price(job, backend, first_price):
    model = ["--model", "openai/unlisted"]
    backend.hold()
    command = [program("otiumctl"), "exec", "workflow.yaml", "rows.csv", *model, *first_price]
    with subprocess.Popen(command, cwd=job.directory, env=environment(job.env)) as process:
        backend.await_calls(1)
        process.send_signal(signal.SIGKILL)
    backend.release()

    run_set = job.get_json(*model, "--price", "1,5", "--max-cost", 1)
    assert run_set["cost_usd"] == pytest.approx(3 * TERRA_CALL_COST)


def test_model_with_config_keeps_the_request_and_reprices(job, backend):
    product = {"model": "mine", "prices": {"input": 7, "output": 9}, "request": {"set": {"user": "me"}}}
    job.write(
        "otium.yaml",
        {"pools": {"a": {"url": backend.url, "kind": "openai"}}, "products": {"otium-small": product}},
    )
    flags = ["--config", "otium.yaml", "--expect", "say=text", "--model", "mine", "--model", "gpt-6.1-terra"]
    report = job.get_json(*flags, command="eval")

    costs = [variant["cost_usd"] for variant in report["variants"]]
    assert costs == pytest.approx([3 * (100 * 7 + 10 * 9) / 1e6, 3 * TERRA_CALL_COST])
    assert [call.json["user"] for call in backend.calls] == ["me"] * 6


def test_a_tool_call_is_free_under_exec(job, receiver):
    job.write("workflow.yaml", TOOL_WORKFLOW)
    run_set = job.get_json("--model", LUNA, "--tool", f"shop={receiver.origin}", "--max-cost", 0.001)
    assert (run_set["completed"], run_set["cost_usd"]) == (3, 0)


def test_a_server_charges_its_tool_call_price(start_server, receiver):
    server = start_server({"tool_call_price": 0.01, "egress": {"allow": ["127.0.0.1"]}})
    server.post("/v1/tools", {"name": "shop", "url": receiver.origin})
    server.publish(TOOL_WORKFLOW)
    assert server.wait(server.submit("shout", [{"text": "a"}]))["cost_usd"] == 0.01


@pytest.fixture
def hosted_server(start_server, job):
    """Its otium-small is unpriced."""
    arguments = ["--model", LUNA, "--product", "otium-small=openai/unlisted"]
    return start_server(arguments=arguments, env=job.env)


def test_a_server_reports_an_unpriced_model_as_null(hosted_server):
    server = hosted_server
    server.publish(SHOUT)
    body = {"endpoint": "/v1/chat/completions", "completion_window": "24h"}
    file_id = server.upload(workflow_lines("shout", [{"text": "a"}]))
    estimate = server.post("/v1/batches/estimate", body | {"input_file_id": file_id})
    run_set = server.wait(server.create_batch(file_id))
    (run,) = server.runs(run_set)
    attempts = server.get(f"/v1/runs/{run['id']}/nodes/say/attempts")

    for response in (estimate, run_set, run, attempts):
        assert set(find_costs(response)) == {None}
    assert run_set["prices"]["otium-small"]["origin"] == "unpriced"
    assert "unpriced" in server.ctl("run-set", "list").stdout


def test_a_server_rejects_an_unpriced_model_under_any_limit(hosted_server, backend):
    def upload_ordinary_line(api, product):
        body = {"model": product, "messages": [{"role": "user", "content": "a"}]}
        return api.upload([{"custom_id": "1", "method": "POST", "url": "/v1/chat/completions", "body": body}])

    for limits, fields in [
        ({"balance_usd": 1}, {}),
        ({"monthly_limit_usd": 1}, {}),
        ({}, {"max_cost_usd": 1}),
    ]:
        api = hosted_server.new_account(str(limits), **limits)
        api.publish(SHOUT)
        workflow_file = api.upload(workflow_lines("shout", [{"text": "a"}]))
        for file_id in (workflow_file, upload_ordinary_line(api, "otium-small")):
            error = api.create_batch(file_id, status=400, **fields)["error"]
            assert error["code"] == "unpriced_model" and "--price" in error["message"]
    assert not backend.calls

    batch = api.create_batch(upload_ordinary_line(api, "otium-large"), max_cost_usd=1)
    assert api.wait(batch)["cost_usd"] == pytest.approx(LUNA_CALL_COST)


def test_a_limit_that_is_set_later_stops_an_unpriced_model(hosted_server, backend):
    api = hosted_server.new_account()
    api.publish(SHOUT | {"nodes": SHOUT["nodes"] | {"again": asking("${nodes.say.output}")["nodes"]["say"]}})
    backend.hold()
    batch = api.submit("shout", [{"text": "a"}])
    backend.await_calls(1)
    hosted_server.patch(f"/v1/admin/accounts/{api.account_id}", {"monthly_limit_usd": 1})
    backend.release()

    (run,) = api.runs(api.wait(batch))
    assert "--price" in run["nodes"][1]["detail"]
    assert len(backend.calls) == 1


@pytest.mark.usefixtures("python_package")
def test_python_takes_the_same_forms(job, backend, monkeypatch, capsys):
    for name, value in job.env.items():
        monkeypatch.setenv(name, value)
    rows = [{"text": "a"}]
    otium.run(SHOUT, rows, product={"otium-small": "openai/unlisted"}, flex=True, reasoning_effort="low")

    assert backend.calls[0].json.items() >= {"service_tier": "flex", "reasoning_effort": "low"}.items()
    assert "unpriced" in capsys.readouterr().err
    with pytest.raises(otium.Error, match="--price"):
        otium.run(SHOUT, rows, model="openai/unlisted", max_cost=1)


def test_the_readme_command_runs_on_a_model_that_reasons_and_rejects_temperature(job, backend):
    def respond(call):
        if "temperature" in call.json:
            message = "Unsupported value: 'temperature' is not supported with this model."
            error = {"message": message, "param": "temperature", "code": "unsupported_value"}
            return Reply({"error": error}, 400)
        if call.json.get("max_completion_tokens", 1000) < 1000:
            return chat_completion("", finish_reason="length")
        answer = {"topic": "payment"} if "You sort" in call.prompt else "Sorry."
        return chat_completion(answer, completion_tokens=1000)

    backend.respond = respond
    (job.directory / "examples").symlink_to(ROOT / "examples")
    command = re.search(r"^otiumctl (exec .*?)\n```", (ROOT / "README.md").read_text(), re.M | re.S)[1]
    done = otiumctl(*shlex.split(command.replace("\\\n", "")), cwd=job.directory, env=job.env)
    assert "30 items: 30 succeeded" in done.stderr
