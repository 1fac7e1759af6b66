"""One requested name starts to resolve to another model."""

import itertools
import json

import pytest

import otium
from flows import CALL, ONE_STEP, texts
from harness import otiumctl
from harness.mock import chat_completion
from jobs import Job, ServerJob, bodies


def make_rows(count):
    return {str(index): str(index) for index in range(count)}


def serve_model(backend, model, delay=0.0):
    """Each answer is the name of its model. With None, the response names no model."""
    reply = chat_completion(model or "unnamed", model=model, delay=delay)
    backend.respond = lambda call: reply


def get_models(lines):
    return list(bodies(lines, "say").values())


def prepare_changed_job(job):
    """Stores 5 answers of model-a, then switches to model-b and adds 3 rows."""
    job.workflow, job.rows = ONE_STEP, make_rows(5)
    serve_model(job.backend, "model-a")
    job.run()
    serve_model(job.backend, "model-b")
    job.rows = make_rows(8)
    return job


@pytest.fixture
def job(tmp_path, backend):
    return prepare_changed_job(Job(tmp_path, backend))


def test_a_later_command_stops_without_writing_results(job):
    for expected_prompts in (["5", "6", "7"], []):
        assert (job.run(status=1), job.prompts) == ([], expected_prompts)
        assert 'changed from "model-a" to "model-b"' in job.process.stderr
        assert "--on-model-change keep" in job.process.stderr


def test_keep_accepts_the_stored_answers_until_a_third_model(job):
    job.run(status=1)
    assert get_models(job.run("--on-model-change", "keep")) == ["model-a"] * 5 + ["model-b"] * 3
    assert job.prompts == []

    job.rows = make_rows(9)
    assert (len(job.run()), job.prompts) == (9, ["8"])
    serve_model(job.backend, "model-c")
    job.rows = make_rows(10)
    job.run(status=1)
    assert 'changed from "model-b" to "model-c"' in job.process.stderr


def test_redo_quotes_and_requests_only_the_previous_models_answers(job):
    job.run(status=1)
    job.run("--on-model-change", "redo", "--dry-run", "--json")
    assert json.loads(job.process.stdout)["est_cost_p50_usd"] == pytest.approx(5 * CALL)

    assert get_models(job.run("--on-model-change", "redo")) == ["model-b"] * 8
    assert job.prompts == list(make_rows(5))
    assert (get_models(job.run()), job.prompts) == (["model-b"] * 8, [])


@pytest.mark.parametrize(("action", "old_count", "call_count"), [("keep", 5, 3), ("redo", 0, 8)])
def test_the_flag_handles_a_change_that_the_same_command_finds(job, action, old_count, call_count):
    lines = job.run("--on-model-change", action)
    assert get_models(lines) == ["model-a"] * old_count + ["model-b"] * (8 - old_count)
    assert len(job.prompts) == call_count
    assert f"tokens    {100 * call_count} in" in job.process.stderr
    assert job.process.stderr.count('changed from "model-a" to "model-b"') == 1


def test_one_cost_limit_covers_the_calls_before_and_after_a_redo(job):
    job.run("--on-model-change", "redo", "--max-cost", f"{5 * CALL:f}", status=3)
    assert 0 < len(job.prompts) <= 5


def test_a_change_in_mid_job_stops_it_early_and_loses_no_answer(tmp_path, backend):
    job = Job(tmp_path, backend)
    job.workflow, job.rows = ONE_STEP, make_rows(200)
    call_numbers = itertools.count()

    def respond(call):
        number = next(call_numbers)
        model = "model-a" if number < 10 else "model-b"
        return chat_completion(model, model=model, delay=0.5 if number == 9 else 0.01)

    backend.respond = respond
    job.run("--max-in-flight", "4", status=1)
    first_prompts = job.prompts
    assert len(first_prompts) < 100

    assert get_models(job.run("--on-model-change", "keep")).count("model-a") == 10
    assert sorted(first_prompts + job.prompts) == sorted(job.rows)


def test_redo_gives_up_on_a_backend_that_keeps_changing(job):
    call_numbers = itertools.count()
    job.backend.respond = lambda call: chat_completion("x", model=f"model-{next(call_numbers)}")
    assert job.run("--on-model-change", "redo", status=1) == []
    assert len(job.prompts) <= 3 * 8


def test_a_response_that_names_no_model_is_no_change(job):
    serve_model(job.backend, None)
    assert get_models(job.run()) == ["model-a"] * 5 + ["unnamed"] * 3


def test_the_same_model_name_on_a_second_server_is_checked(tmp_path, backend, receiver):
    job = Job(tmp_path, backend)
    job.workflow = ONE_STEP
    for server, model, row_count, status in ((backend, "qwen", 2, 0), (receiver, "llama", 3, 1)):
        serve_model(server, model)
        job.rows, job.options = make_rows(row_count), ["--backend", server.url, "--model", "local"]
        job.run(status=status)
    assert 'changed from "qwen" to "llama"' in job.process.stderr


def test_another_action_is_a_usage_error(job):
    job.run("--on-model-change", "mix", status=2)
    assert "must be keep or redo" in job.process.stderr


def test_eval_stops_and_takes_the_flag(job):
    (job.folder / "labels.csv").write_text(
        "custom_id,text,label\n" + "".join(f"{n},{n},model-b\n" for n in range(8))
    )
    words = ["eval", "flow.json", "labels.csv", *job.options, "--expect", "say=label", "--min-accuracy", "1"]
    assert "--on-model-change" in otiumctl(*words, cwd=job.folder, status=1).stderr
    otiumctl(*words, "--on-model-change", "redo", cwd=job.folder)


def test_python_raises_and_takes_the_keyword(run, backend):
    rows = [{"text": text} for text in "abc"]
    serve_model(backend, "model-a")
    run(ONE_STEP, rows[:2])
    serve_model(backend, "model-b")
    with pytest.raises(otium.Error, match="model-b"):
        run(ONE_STEP, rows)
    assert [row["say"] for row in run(ONE_STEP, rows, on_model_change="redo")] == ["model-b"] * 3


def test_a_server_records_a_warning_and_requests_the_answers_again(tmp_path, backend, server):
    job = prepare_changed_job(ServerJob(tmp_path, backend, server))
    assert get_models(job.run()) == ["model-b"] * 8
    assert job.prompts == list(job.rows)

    rerun, changed, first = server.get("/v1/run-sets")["data"]
    assert (first["warnings"], rerun["warnings"]) == ([], [])
    assert [warning["code"] for warning in changed["warnings"]] == ["model_changed"]
    assert 'changed from "model-a" to "model-b"' in job.process.stderr
    assert '"previous_model":"model-a","current_model":"model-b"' in server.log


def test_a_server_reuses_no_answer_of_a_model_that_another_batch_found_replaced(tmp_path, backend, server):
    job = prepare_changed_job(ServerJob(tmp_path, backend, server))
    server.run(ONE_STEP, texts("unrelated"))
    job.rows = make_rows(5)
    assert get_models(job.run()) == ["model-b"] * 5


def test_batch_submit_reuses_answers_unless_told_not_to(tmp_path, backend, server):
    job = ServerJob(tmp_path, backend, server)
    job.workflow, job.rows, job.options = ONE_STEP, make_rows(2), []
    first_outputs = bodies(job.run(), "say")
    assert (bodies(job.run(), "say"), job.prompts) == (first_outputs, [])
    job.run("--no-reuse")
    assert job.prompts == ["0", "1"]
    job.run("--reuse", "--no-reuse", status=2)


@pytest.mark.usefixtures("python_package")
def test_python_on_a_server_reuses_answers_unless_told_not_to(backend, server):
    for options, expected_call_count in (({}, 1), ({"reuse": True}, 1), ({"reuse": False}, 2)):
        otium.run(ONE_STEP, [{"text": "a"}], server=server.url, key=server.key, **options)
        assert len(backend.calls) == expected_call_count
