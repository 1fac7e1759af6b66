"""A cost limit, a balance and a monthly limit are upper bounds on the backend's own bill."""

import itertools
import random
import re

import pytest

import tickets
from billing_backend import INPUT_PRICE, OUTPUT_PRICE, BillingResponder
from flows import flow, model_step, set_path, texts
from harness import backend_config, eventually, openai_error, workflow_lines
from jobs import Job, bodies

UNLIMITED_STEP = flow(say=model_step())
DEFAULT_OUTPUT_LIMIT = 8192


def make_config(backend, **pool):
    config = backend_config(backend.url, **pool)
    config["products"]["otium-small"]["prices"] = {"input": INPUT_PRICE, "output": OUTPUT_PRICE}
    return config


def make_step(**body):
    step = model_step()
    return step | {"body": step["body"] | body}


@pytest.fixture
def job(tmp_path, backend):
    job = Job(tmp_path, backend)
    job.config = make_config(backend)
    job.workflow = UNLIMITED_STEP
    return job


def make_rows(count):
    return [f"row {index}" for index in range(count)]


def submit_batch(api, workflow, row_count, **fields):
    name = api.publish(workflow)["name"]
    return api.create_batch(api.upload(workflow_lines(name, texts(*make_rows(row_count)))), **fields)


def wait_until_stopped(api, batch):
    """Returns the run set once it has ended, or all its remaining runs are held."""

    def get_stopped_run_set():
        run_set = api.run_set(batch)
        return (
            not run_set["counts"].get("running") and api.get("/v1/account")["reserved_usd"] == 0 and run_set
        )

    return eventually(get_stopped_run_set, lambda: f"no running run in {api.run_set(batch)}")


def test_long_answers_after_short_ones_stay_within_the_limit(job, backend):
    call_numbers = itertools.count()
    backend.respond = responder = BillingResponder(lambda call: 5 if next(call_numbers) < 30 else 4000)
    job.rows = make_rows(700)
    answers = bodies(job.run("--max-cost", "1", status=3), "say")
    assert 0.8 < responder.bill <= 1
    assert set(answers.values()) == {"complete"} and len(answers) >= 45


def test_the_summary_names_the_added_output_limit(job, backend):
    backend.respond = BillingResponder(lambda call: 3000)
    job.rows = make_rows(3)
    assert set(bodies(job.run("--max-cost", "100"), "say").values()) == {"complete"}
    assert [call.json["max_tokens"] for call in backend.calls] == [DEFAULT_OUTPUT_LIMIT] * 3
    assert "at most 8,192 output tokens" in job.process.stderr

    job.run()
    assert job.prompts == []


def test_a_stated_output_limit_and_an_unlimited_job_are_sent_unchanged(job, backend):
    job.rows = make_rows(1)
    job.run()
    assert "max_tokens" not in backend.calls[0].json

    job.workflow = flow(say=make_step(max_tokens=77))
    job.run("--max-cost", "1")
    assert backend.calls[0].json["max_tokens"] == 77
    assert "output tokens" not in job.process.stderr


def test_a_limit_below_the_default_output_limit_still_buys_answers(job, backend):
    backend.respond = responder = BillingResponder(lambda call: 200)
    job.rows = make_rows(30)
    assert len(bodies(job.run("--max-cost", "0.02", status=3), "say")) >= 8
    assert responder.bill <= 0.02


def test_a_limit_of_twice_the_cost_keeps_the_pool_full(job, backend):
    responder = BillingResponder(lambda call: 10)
    in_flight_counts = []

    def respond(call):
        in_flight_counts.append(backend.in_flight)
        reply = responder(call)
        reply.delay = 0.2
        return reply

    backend.respond = respond
    job.rows = make_rows(400)
    call_cost = (9 * INPUT_PRICE + 10 * OUTPUT_PRICE) / 1e6
    job.run("--max-cost", f"{2 * 400 * call_cost:.6f}", "--max-in-flight", "32")
    assert len(job.prompts) == 400
    assert max(in_flight_counts[200:]) == 32


def test_an_added_output_limit_that_the_model_rejects_is_lowered(job, backend):
    responder = BillingResponder(lambda call: 1500)
    overflow = openai_error(400, "This model's maximum context length is 2100 tokens.")
    backend.respond = lambda call: overflow if call.json["max_tokens"] > 2048 else responder(call)
    job.rows = make_rows(3)
    assert list(bodies(job.run("--max-cost", "100"), "say").values()) == ["complete"] * 3


def test_an_added_output_limit_does_not_use_up_a_rate_limit_that_counts_it(job, backend):
    backend.respond = BillingResponder(lambda call: 10)
    job.config = make_config(backend, kind="openai")
    job.config["products"]["otium-small"]["limits"] = {"tokens_per_minute": 2_000_000}
    job.rows = make_rows(20)
    job.run("--max-cost", "100")
    limits = [call.json["max_completion_tokens"] for call in backend.calls]
    assert (limits[0], limits[-1]) == (DEFAULT_OUTPUT_LIMIT, 40)


@pytest.mark.parametrize("options", [[], ["--max-cost", "1"]], ids=["unlimited", "limited"])
def test_a_call_that_times_out_is_charged_and_retried_once(job, backend, options):
    backend.respond = responder = BillingResponder(
        lambda call: 100, lambda call: "timeout" if call.prompt == "row 0" else None
    )
    job.config = make_config(backend, timeout="1s")
    job.workflow = flow(say=make_step(max_tokens=100))
    job.rows = make_rows(3)
    lines = job.run(*options, status=1)
    assert [line["status"] for line in lines] == ["failed", "succeeded", "succeeded"]
    assert job.prompts.count("row 0") == 2
    assert "timed out twice" in job.process.stderr
    assert float(re.search(r"cost +\$([\d.]+)", job.process.stderr)[1]) >= responder.bill


def test_a_request_that_a_reused_connection_drops_is_charged_before_it_is_repeated(job, backend):
    faults = iter([None, "hang_up"])
    backend.respond = responder = BillingResponder(lambda call: 1000, lambda call: next(faults, None))
    job.workflow = flow(say=make_step(max_tokens=1000))
    job.rows = make_rows(5)
    job.run("--max-cost", "0.035", "--max-in-flight", "1", status=3)
    assert len(job.prompts) == 3 and responder.bill <= 0.035


def test_the_summary_reports_what_a_backend_that_ignores_the_output_limit_overspent(job, backend):
    backend.respond = BillingResponder(lambda call: 100_000, honours_limit=False)
    job.workflow = flow(say=make_step(max_tokens=10))
    job.rows = make_rows(1)
    job.run("--max-cost", "0.25")
    assert "exceeded by $0.75" in job.process.stderr


def test_calls_in_flight_at_a_crash_count_against_the_limit(start_server, backend):
    server = start_server(make_config(backend, max_in_flight=4))
    backend.respond = responder = BillingResponder(lambda call: 1000)
    backend.hold()
    batch = submit_batch(server, flow(say=make_step(max_tokens=1000)), 50, max_cost_usd=0.1)
    backend.await_calls(4)
    server.kill()
    backend.release()
    server.start()
    assert server.wait(batch)["outcome"] == "cost_limit"
    assert 0.04 <= responder.bill <= 0.1


def test_a_shortcut_reserves_only_for_the_rows_that_it_asks(start_server, start_mock):
    row_count = 1200
    backend = start_mock(tickets.respond)
    server = start_server(backend_config(backend.url))
    tenant = server.new_account(monthly_limit_usd=0.8 * row_count * tickets.PRICE)
    name = tenant.publish(tickets.workflow())["name"]
    run_set = tenant.wait(tenant.submit(name, [{"text": text} for text in tickets.tickets(row_count)]))
    assert run_set["counts"] == {"succeeded": row_count}
    assert run_set["cost_usd"] < 0.4 * row_count * tickets.PRICE


SEEDS = [pytest.param(seed, marks=[pytest.mark.slow] if seed >= 2 else []) for seed in range(12)]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("bound", ["max_cost_usd", "balance_usd", "monthly_limit_usd"])
def test_the_bill_never_exceeds_the_limit(start_server, backend, bound, seed):
    rng = random.Random(f"{bound} {seed}")
    limit = rng.choice([0.003, 0.02, 0.3])
    lengths = rng.choices([1, 20, 300, 5000, 50_000], k=3)
    faults = [None] * 12 + rng.choices(["timeout", "hang_up", "garbage", 429, 500, 503], k=3)
    backend.respond = responder = BillingResponder(
        lambda call: rng.choice(lengths), lambda call: rng.choice(faults), bytes_per_token=rng.choice([1, 4])
    )
    body = rng.choice([{}, {"max_tokens": 400}, {"n": 3}, {"max_tokens": 50, "n": 2}])
    workflow = flow(say=make_step(**body), polish=model_step("polish ${nodes.say.output}"))
    server = start_server(make_config(backend, timeout="1s", max_in_flight=rng.choice([4, 64])))

    if bound == "max_cost_usd":
        api, batch = server, submit_batch(server, workflow, 60, max_cost_usd=limit)
    else:
        api = server.new_account(**{bound: limit})
        batch = submit_batch(api, workflow, 60)
    run_set = wait_until_stopped(api, batch)
    if run_set["status"] == "running":
        api.post(set_path(batch, "/cancel"))
    charged = api.wait(batch)["cost_usd"]
    assert responder.bill <= charged + 1e-9 and charged <= limit
    assert backend.calls or limit < 0.02
