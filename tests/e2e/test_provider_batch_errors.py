"""A provider's Batch API fails: nothing is sent at the full price silently, and no billed answer is lost."""

import json

import pytest

import otium
from flows import CALL, ONE_STEP, texts
from harness import Reply, backend_config, eventually, openai_error, otiumctl
from harness.batch_provider import KEY, BatchProvider
from jobs import Job, bodies

ROWS = {f"{index:02}": f"row {index:02}" for index in range(20)}
EXPECTED_OUTPUTS = {name: f"Re: {text}" for name, text in ROWS.items()}


def make_config(provider, **batch_api):
    settings = {"poll": "20ms", "gather": "100ms", **batch_api}
    return backend_config(provider.url, kind=provider.kind, api_key_env="PROVIDER_KEY", batch_api=settings)


class BatchJob(Job):
    """`otiumctl exec` on a pool with `batch_api`."""

    def __init__(self, directory, provider):
        respond = provider.respond
        super().__init__(directory, provider)
        provider.respond = respond
        self.config, self.workflow, self.rows = make_config(provider), ONE_STEP, ROWS

    def run(self, *options, status=0):
        self.process = otiumctl(*self._prepare(options), cwd=self.folder, status=status)
        output = self.folder / "out.jsonl"
        return list(map(json.loads, output.read_text().splitlines())) if output.exists() else []


@pytest.fixture
def provider(request, monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", KEY)
    with BatchProvider(getattr(request, "param", "openai")) as provider:
        yield provider


@pytest.fixture
def job(tmp_path, provider):
    return BatchJob(tmp_path, provider)


def intercept_requests(provider, method, path_part, handler):
    """`handler(call, serve)` replaces the provider for the matching requests."""
    provider.intercept = lambda call, serve: (
        handler(call, serve) if call.method == method and path_part in call.path else serve(call)
    )


def restore(provider):
    provider.intercept = lambda call, serve: serve(call)


def assert_billed_once_in_batches(provider, lines):
    assert bodies(lines, "say") == EXPECTED_OUTPUTS
    assert (sorted(provider.bought), provider.direct) == (list(ROWS.values()), [])


@pytest.mark.parametrize(
    ("path", "reply", "cause"),
    [
        ("/files", openai_error(403), "denies the API key permission to use batches (HTTP 403"),
        ("/files", openai_error(404), "answered HTTP 404"),
        ("/batches", openai_error(400, code="billing_hard_limit_reached"), "billing_hard_limit_reached"),
        ("/batches", openai_error(429, code="insufficient_quota"), "billing or quota error"),
        ("/batches", openai_error(413), "lower batch_api.max_bytes (HTTP 413"),
        ("/batches", openai_error(400, "no such file"), "cannot find the uploaded input file"),
    ],
)
def test_exec_stops_at_a_rejection_and_resumes_once_it_is_resolved(job, provider, path, reply, cause):
    intercept_requests(provider, "POST", path, lambda call, serve: reply)
    assert job.run(status=1) == []
    error = job.process.stderr.splitlines()[-1]
    assert error.startswith("error: ") and cause in error and "batch_api.on_error" in error
    assert provider.direct == []

    restore(provider)
    assert_billed_once_in_batches(provider, job.run())
    assert not provider.stored


def test_a_server_holds_a_rejected_batch_with_its_cause(provider, start_server):
    server = start_server(make_config(provider))
    provider.validate = lambda batch: {"code": "model_not_found", "message": "Unsupported", "line": 1}
    batch = server.submit(server.publish(ONE_STEP)["name"], texts("a", "b"))
    eventually(lambda: "model_not_found" in json.dumps(server.run_set(batch)["holds"]), "the cause in a hold")

    provider.validate = lambda batch: None
    assert server.wait(batch)["counts"] == {"succeeded": 2}
    assert (provider.bought, provider.direct) == (["a", "b"], [])


@pytest.mark.parametrize(("status", "first_failing_prompt"), [(402, "row 18"), (403, "row 00")])
def test_lines_that_fail_for_the_billing_or_the_api_key_are_held(job, provider, status, first_failing_prompt):
    provider.say = lambda prompt: status if prompt >= first_failing_prompt else f"Re: {prompt}"
    job.run(status=1)
    assert f"HTTP {status}" in job.process.stderr.splitlines()[-1]

    provider.say = lambda prompt: f"Re: {prompt}"
    assert_billed_once_in_batches(provider, job.run())


@pytest.mark.timers(retry_backoff="100ms")
def test_rows_that_get_http_403_do_not_hold_the_others(job, provider):
    provider.say = lambda prompt: 403 if "row 10" <= prompt < "row 19" else f"Re: {prompt}"
    assert len(bodies(job.run(status=1), "say")) == len(provider.bought) == 11
    assert len(provider.batches) == 1


def test_a_batch_that_is_retried_accumulates_no_files(provider, start_server):
    provider.say = lambda prompt: 402
    server = start_server(make_config(provider))
    server.submit(server.publish(ONE_STEP)["name"], texts("a"))
    provider.await_batches(4)
    assert len(provider.stored) <= 2  # The latest input file and error file.


def test_on_error_direct_pays_the_full_price_and_reports_it(job, provider):
    job.config = make_config(provider, on_error="direct", max_requests=5)
    intercept_requests(provider, "POST", "/files", lambda call, serve: openai_error(403))
    assert bodies(job.run("--json"), "say") == EXPECTED_OUTPUTS

    assert job.process.stderr.count("warning: a provider batch is rejected") == 1
    assert "20 calls sent directly at the full price, $0.0012 more than in a batch" in job.process.stderr
    run_set = json.loads(job.process.stdout)
    assert run_set["provider_batch_direct_calls"] == len(provider.direct) == 20
    assert run_set["provider_batch_extra_cost_usd"] == pytest.approx(20 * CALL / 2)


@pytest.mark.usefixtures("python_package")
def test_python_raises_the_cause_and_shows_the_warning(provider, tmp_path, capsys):
    intercept_requests(provider, "POST", "/files", lambda call, serve: openai_error(403))
    config = tmp_path / "otium.yaml"
    config.write_text(json.dumps(make_config(provider)))
    with pytest.raises(otium.Error, match="HTTP 403"):
        otium.run(ONE_STEP, [{"text": "a"}], config=config)

    config.write_text(json.dumps(make_config(provider, on_error="direct")))
    otium.run(ONE_STEP, [{"text": "a"}], config=config)
    assert capsys.readouterr().err.count("warning: a provider batch is rejected") == 1
    assert provider.direct == ["a"]


@pytest.mark.parametrize("status", [400, 404, None])
def test_a_file_that_is_not_found_once_is_retried(job, provider, status):
    message = "Cannot find file file-1, or organization org-1 does not have access to it."
    if status:
        replies = [openai_error(status, message)]
        intercept_requests(
            provider, "POST", "/batches", lambda call, serve: replies.pop() if replies else serve(call)
        )
    else:
        errors = [{"code": "invalid_request", "message": message, "param": "file_id", "line": None}]
        provider.validate = lambda batch: errors.pop() if errors else None
    assert_billed_once_in_batches(provider, job.run())
    assert sum(call.method == "POST" and call.path.endswith("/files") for call in provider.calls) == 1


def test_a_large_batch_is_split_after_http_413(job, provider):
    job.rows = {name: text * 20_000 for name, text in ROWS.items()}
    provider.say = lambda prompt: "Done"
    intercept_requests(
        provider,
        "POST",
        "/files",
        lambda call, serve: openai_error(413) if len(call.body) > 1_500_000 else serve(call),
    )
    assert len(bodies(job.run(), "say")) == 20
    assert (len(provider.bought), provider.direct) == (20, [])


@pytest.mark.parametrize("provider", ["openai", "anthropic"], indirect=True)
def test_invalid_lines_fail_alone_when_each_submission_reports_one(job, provider):
    invalid_prompts = ["row 00", "row 07", "row 19"]

    def validate(batch):
        numbers = [number for number, prompt in enumerate(batch.prompts, 1) if prompt in invalid_prompts]
        return {"code": "invalid_value", "message": "Bad line", "line": numbers[0]} if numbers else None

    def create(call, serve):
        for index, request in enumerate(call.json["requests"]):
            if any(prompt in json.dumps(request) for prompt in invalid_prompts):
                return openai_error(400, f"requests.{index}.params: Bad line")
        return serve(call)

    if provider.kind == "openai":
        provider.validate = validate
    else:
        intercept_requests(provider, "POST", "/batches", create)
    lines = job.run(status=1)

    assert sorted(set(ROWS) - set(bodies(lines, "say"))) == ["00", "07", "19"]
    assert "3 at say: backend_refused" in job.process.stderr and "Bad line" in job.process.stderr
    assert (len(provider.bought), provider.direct, provider.stored) == (17, [], {})


def truncate_downloads(provider, supports_ranges):
    """Closes the connection of each download that crosses the middle of the results. Returns the offsets."""
    offsets = []

    def download(call, serve):
        content = serve(call).body
        offset = int(call.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        offsets.append(offset)
        start, middle = offset if supports_ranges else 0, len(content) // 2 + 10
        headers = {"Content-Length": str(len(content) - start), "Connection": "close"}
        return Reply(content[start : middle if start < middle else None], 206 if start else 200, headers)

    intercept_requests(provider, "GET", "/results" if provider.kind == "anthropic" else "/content", download)
    return offsets


@pytest.mark.parametrize("provider", ["openai", "anthropic"], indirect=True)
def test_a_broken_download_resumes_with_a_range_request(job, provider):
    offsets = truncate_downloads(provider, supports_ranges=True)
    assert_billed_once_in_batches(provider, job.run())
    assert len(offsets) == 2 and offsets[0] == 0 < offsets[1]


def test_complete_lines_are_kept_when_the_rest_cannot_be_downloaded(job, provider):
    truncate_downloads(provider, supports_ranges=False)
    job.run(status=1)
    assert "cannot be downloaded" in job.process.stderr and "--batch-api" in job.process.stderr

    del job.config["pools"]["default"]["batch_api"]
    assert bodies(job.run(), "say") == EXPECTED_OUTPUTS
    assert sorted(provider.direct) == list(ROWS.values())[:10]  # The mock lists results in reverse order.
    assert "may be billed twice" in job.process.stderr


@pytest.mark.slow
def test_a_result_line_over_16_mib_is_read(provider, start_server):
    vectors = [
        {"object": "embedding", "index": index, "embedding": [0.123456789] * 1536} for index in range(1000)
    ]
    response = {"object": "list", "data": vectors, "model": "small", "usage": {"prompt_tokens": 1000}}
    assert len(json.dumps(response)) > 16 << 20
    provider.run_line = lambda batch, body: Reply(response)
    server = start_server(make_config(provider))
    body = {"model": "otium-small", "input": ["text"] * 1000}
    line = {"custom_id": "one", "method": "POST", "url": "/v1/embeddings", "body": body}
    ended = server.wait(server.create_batch(server.upload([line]), endpoint="/v1/embeddings"))

    assert (ended["counts"], len(provider.batches)) == ({"succeeded": 1}, 1)
    assert server.output(ended)[0]["response"]["body"]["data"] == vectors


def test_resuming_under_another_api_key_names_the_key_and_both_remedies(job, provider):
    intercept_requests(provider, "GET", "/batches/", lambda call, serve: openai_error(404))
    job.run(status=1)
    error = job.process.stderr.splitlines()[-1]
    assert provider.batches[0].id in error
    assert "another API key or project" in error and "without --batch-api" in error

    restore(provider)
    assert_billed_once_in_batches(provider, job.run())


def test_a_batch_under_another_api_key_is_abandoned_only_on_request(job, provider):
    intercept_requests(provider, "GET", "/batches/", lambda call, serve: openai_error(404))
    job.run(status=1)
    del job.config["pools"]["default"]["batch_api"]
    assert bodies(job.run(), "say") == EXPECTED_OUTPUTS
    assert "warning: a provider batch is abandoned" in job.process.stderr


def test_a_quote_includes_the_batch_discount(job, provider, start_server):
    job.run("--dry-run", "--json")
    quote = json.loads(job.process.stdout)["est_cost_p50_usd"]
    job.run("--json")
    assert quote == pytest.approx(json.loads(job.process.stdout)["cost_usd"]) == pytest.approx(20 * CALL / 2)

    job.rows = ROWS | {f"new {name}": f"new {name}" for name in ROWS}
    job.run("--dry-run", "--json")
    measured = json.loads(job.process.stdout)
    assert (measured["estimate_basis"], measured["est_cost_p50_usd"]) == (
        "measured",
        pytest.approx(quote, rel=0.05),
    )

    server = start_server(make_config(provider))
    server.publish(ONE_STEP)
    words = ["batch", "submit", "in.csv", "--workflow", "flow", "--dry-run", "--json"]
    assert json.loads(server.ctl(*words, cwd=job.folder).stdout)["est_cost_p50_usd"] == pytest.approx(
        2 * quote
    )
