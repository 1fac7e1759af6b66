"""Limits for a job that nobody watches: on its cost, its silence and its failures."""

import pytest

from flows import CALL, ONE_STEP, TWO_STEPS, flow, must_match, set_path, step, texts
from harness import chat_completion, openai_error, workflow_lines
from jobs import Job, ServerJob, Stall, bodies, take_prompts

TEN_CALLS = f"{11.5 * CALL:.5f}"  # Dollars. The worst case of the last call is about 2 * CALL.


@pytest.fixture(params=["exec", "batch submit"])
def job(request, tmp_path, backend):
    if request.param == "exec":
        job = Job(tmp_path, backend)
    else:
        job = ServerJob(tmp_path, backend, request.getfixturevalue("server"))
    job.workflow = ONE_STEP
    return job


def numbered(count, prefix="row"):
    return {f"{prefix}-{n:03}": f"{prefix}-{n:03}" for n in range(count)}


def test_max_cost_stops_before_the_call_that_would_pass_it_and_the_same_command_goes_on(job):
    job.rows = numbered(25)
    earlier = {}
    for status, calls in [(3, 10), (3, 10), (0, 5)]:
        answers = bodies(job.run("--max-cost", TEN_CALLS, status=status), "say")
        assert len(job.prompts) == calls
        assert earlier.items() <= answers.items()
        assert sorted(answers.keys() - earlier.keys()) == job.prompts
        earlier = answers
    assert list(earlier) == list(job.rows)


def test_max_cost_counts_rejected_answers(job):
    job.workflow = flow(say=step("${input.text}", output=must_match("nothing", retry=1)))
    job.rows = numbered(25)
    job.run("--max-cost", TEN_CALLS, status=3)
    assert 0 < len(job.prompts) <= 10


def test_a_max_cost_below_one_call_buys_nothing(job):
    job.rows = numbered(3)
    assert bodies(job.run("--max-cost", "0.0001", status=3), "say") == {}
    assert job.prompts == []


@pytest.mark.timers(drain_timeout="100ms")
@pytest.mark.parametrize(("fault", "cure"), [("hold", "release"), ("stop", "start")], ids=["silent", "down"])
def test_give_up_after_ends_a_wait_for_answers_and_the_job_goes_on_later(job, fault, cure):
    job.rows = numbered(6)
    first = bodies(job.run("--limit", "3"), "say")
    assert len(first) == 3

    getattr(job.backend, fault)()
    assert bodies(job.run("--give-up-after", "2s", status=4), "say") == first
    getattr(job.backend, cure)()

    answers = bodies(job.run("--give-up-after", "10m"), "say")
    assert first.items() <= answers.items()
    assert (list(answers), set(job.prompts) & first.keys()) == (list(job.rows), set())


def refuse_bad_rows(job):
    sample = job.backend.respond
    job.backend.respond = lambda call: openai_error(400) if "bad" in call.last_message else sample(call)
    return sample


@pytest.mark.parametrize(("most", "status"), [("2", 0), ("1", 1), ("0", 1), ("20%", 0), ("19%", 1)])
def test_max_failed_decides_the_exit_status(job, most, status):
    refuse_bad_rows(job)
    job.rows = numbered(8) | numbered(2, "bad")
    lines = job.run("--max-failed", most, status=status)
    if status == 0:
        assert [line["status"] for line in lines] == ["succeeded"] * 8 + ["failed"] * 2


def test_a_share_is_not_judged_on_the_first_few_items(job):
    refuse_bad_rows(job)
    job.rows = numbered(10, "bad") | numbered(140)
    assert len(bodies(job.run("--max-failed", "10%"), "say")) == 140


@pytest.mark.parametrize("most", ["3", "10%"])
def test_max_failed_stops_a_job_early_and_the_same_command_goes_on(job, most):
    mended = refuse_bad_rows(job)
    job.rows = {f"{n:03}": f"{'bad' if n % 2 else 'row'}-{n:03}" for n in range(160)}
    with Stall(job.backend, after=120):  # so only the limit can end it
        first = bodies(job.run("--max-failed", most, status=1), "say")
    assert first

    job.backend.respond = mended
    answers = bodies(job.run("--max-failed", most), "say")
    assert first.items() <= answers.items()
    assert list(answers) == list(job.rows)
    assert not {job.rows[name] for name in first} & set(job.prompts)


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--max-cost", "-1"), ("--max-cost", "a lot"), ("--give-up-after", "10"), ("--max-failed", "ten%")],
)
def test_a_limit_that_cannot_be_read_is_a_wrong_call(job, flag, value):
    job.rows = numbered(1)
    job.run(f"{flag}={value}", status=2)
    assert flag in job.process.stderr
    assert job.prompts == []


@pytest.mark.timers(retry_backoff="20ms")
@pytest.mark.parametrize(
    ("refusal", "word"),
    [
        (openai_error(401, "Incorrect API key provided", "invalid_api_key"), "key"),
        (openai_error(404, "The model `small` does not exist", "model_not_found"), "model"),
    ],
    ids=["key", "model"],
)
def test_exec_ends_when_its_first_calls_show_a_wrong_key_or_model(tmp_path, backend, refusal, word):
    job = Job(tmp_path, backend)
    job.workflow, job.rows = ONE_STEP, numbered(5)
    mended, backend.respond = backend.respond, lambda call: refusal
    assert bodies(job.run(status=1), "say") == {}
    assert word in job.process.stderr

    backend.respond = mended
    assert len(bodies(job.run(), "say")) == 5


def test_a_batch_ends_at_its_max_cost_and_can_be_continued(server, backend):
    server.publish(TWO_STEPS)
    file = server.upload(workflow_lines("flow", texts(*range(20))))
    run_set = server.wait(server.create_batch(file, max_cost_usd=float(TEN_CALLS)))
    assert 0 < len(backend.calls) <= 10
    assert run_set["cost_usd"] == pytest.approx(len(backend.calls) * CALL)
    lines = server.output(run_set)
    assert len(lines) == 20
    assert {(line["status"], line["outcome"]) for line in lines if line["status"] != "succeeded"} == {
        ("cancelled", "cost_limit")
    }

    assert server.wait(server.post(set_path(run_set, "/continue")))["status"] == "succeeded"
    prompts = take_prompts(backend)
    assert len(prompts) == len(set(prompts)) == 40


def test_a_batchs_max_cost_outlasts_a_restart(server, backend):
    server.publish(ONE_STEP)
    file = server.upload(workflow_lines("flow", texts(*range(20))))
    backend.respond = lambda call: chat_completion("echo", delay=0.2)
    batch = server.create_batch(file, max_cost_usd=float(TEN_CALLS))
    backend.await_calls(1)
    server.restart()
    run_set = server.wait(batch)
    assert run_set["counts"] == {"succeeded": 10, "cancelled": 10}
    assert run_set["cost_usd"] == pytest.approx(10 * CALL)


def test_a_max_cost_that_is_enough_changes_nothing_and_a_bad_one_is_refused(server):
    server.publish(ONE_STEP)
    file = server.upload(workflow_lines("flow", texts(*range(10))))
    assert server.wait(server.create_batch(file, max_cost_usd=float(TEN_CALLS)))["counts"] == {
        "succeeded": 10
    }
    for bad in (-1, "a lot"):
        assert server.create_batch(file, status=400, max_cost_usd=bad)["error"]["param"] == "max_cost_usd"
