"""Records `exec` jobs on hosted providers and Ollama, and with the features of format 2.

A state directory holds at most one open job, so each scenario has its own, named `states/SCENARIO`.
"""

import signal
import subprocess
import time

from open_work import AuditBlocker, block_one_chunk, wait_for_partial_reduce, wait_for_second_provider_batch

from harness import eventually, program
from harness.programs import environment
from recorded_exec import JOB_ENVIRONMENT, prepare_job, run_job
from recorded_features import (
    CENTURY,
    EMBED_WORKFLOW,
    NUMBERS,
    PROVIDER_KINDS,
    REDUCE_WORKFLOW,
    SHORTCUT_WORKFLOW,
    TICKETS,
    VECTOR_TEXTS,
    FeatureModel,
    RestorableProvider,
    make_provider_workflow,
    make_step,
)

SCHEMA = {"type": "object", "required": ["answer"], "properties": {"answer": {"type": "string"}}}
EXTRACT_MESSAGES = [
    {"role": "system", "content": "Reply in JSON."},
    {"role": "user", "content": "extract ${input.text}"},
]
# Only `bounded` has an output limit.
DIALECT_WORKFLOW = {
    "name": "dialects",
    "nodes": {
        "plain": make_step("otium-small", "plain ${input.text}"),
        "greedy": make_step("otium-small", "greedy ${input.text}", {"temperature": 0}),
        "bounded": make_step("otium-small", "bounded ${input.text}", {"temperature": 0.7, "max_tokens": 20}),
        "extract": make_step(
            "otium-small",
            "",
            {"temperature": 0, "messages": EXTRACT_MESSAGES},
            output={"validators": [{"type": "json_schema", "schema": SCHEMA}]},
        ),
        "follow": make_step("otium-small", "follow ${nodes.plain.output}"),
    },
}
PRICE = ["--price", "1,2"]
BACKEND_OPTIONS = {
    "openai": ["--backend", "{origin}/v1", "--kind", "openai", "--model", "gpt-4o-mini", *PRICE],
    "anthropic": ["--backend", "{origin}", "--kind", "anthropic", "--model", "claude-haiku-4-5", *PRICE],
    "ollama": ["--backend", "{origin}/v1", "--kind", "ollama", "--model", "qwen3:4b"],
    # The answers of a model without a name are stored under the URL of its server.
    "ollama_unnamed_model": ["--backend", "{origin}", "--kind", "ollama", *PRICE],
}
FEATURE_OPTIONS = ["--config", "features.json", "--window", CENTURY]


def make_job(scenario, workflow, texts, options):
    return {
        "workflow": workflow,
        "texts": list(texts),
        "options": ["--state", f"states/{scenario}", *options],
    }


def interrupt_job(job, directory, mock, wait_for_state, providers=None):
    """Sends SIGINT once `wait_for_state` has returned, and returns its result."""
    command = [program("otiumctl"), *prepare_job(job, directory, mock, providers)]
    env = environment(JOB_ENVIRONMENT)
    with subprocess.Popen(command, cwd=directory, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            state = wait_for_state()
            process.send_signal(signal.SIGINT)
            time.sleep(0.5)
            mock.respond.unblock()
            assert process.wait() == 130
        finally:
            process.kill()
    return state


def record_backend(directory, mock, name, options):
    """Records a finished job and an interrupted one, both with and without `--max-cost`."""
    jobs = {}
    for limit_name, limit in {"unlimited": [], "max_cost": ["--max-cost", "50"]}.items():
        model = mock.respond = FeatureModel("old-")
        scenario = f"{name}-{limit_name}"
        finished = make_job(scenario, DIALECT_WORKFLOW, "ab", options + limit)
        finished["results"] = run_job(finished, directory, mock)[0]
        interrupted = make_job(scenario, DIALECT_WORKFLOW, "abcd", options + limit)
        model.should_block = lambda request: request.endswith(("plain d", "greedy c"))

        def wait_for_blocked_calls(model=model):
            eventually(lambda: len(model.blocked_requests) == 2 and model.is_idle())

        interrupt_job(interrupted, directory, mock, wait_for_blocked_calls)
        jobs[scenario] = {"finished": finished, "interrupted": interrupted, "answers": model.answers}
    return jobs


def record_cost_limit(directory, mock):
    """Records a job that `--max-cost` has stopped. The test raises the limit."""
    model = mock.respond = FeatureModel("old-")
    job = make_job("cost_limit", DIALECT_WORKFLOW, "abcdefgh", BACKEND_OPTIONS["openai"])
    run_job(job | {"options": [*job["options"], "--max-cost", "0.003"]}, directory, mock, status=None)
    assert 0 < len(model.answers) < len(job["texts"]) * len(DIALECT_WORKFLOW["nodes"]), model.answers
    job["options"] += ["--max-cost", "50"]
    return {"cost_limit": {"interrupted": job, "answers": model.answers}}


def record_features(directory, mock):
    mock.respond = FeatureModel("old-")
    jobs = {"embed": make_job("embed", EMBED_WORKFLOW, VECTOR_TEXTS, FEATURE_OPTIONS)}
    jobs["embed"]["results"] = run_job(jobs["embed"], directory, mock)[0]

    model = mock.respond = FeatureModel("old-")
    job = make_job("shortcut", SHORTCUT_WORKFLOW, TICKETS, FEATURE_OPTIONS)
    jobs["shortcut"] = job | interrupt_job(job, directory, mock, AuditBlocker(model).wait_for_audit)

    model = mock.respond = FeatureModel("old-")
    block_one_chunk(model)
    job = make_job("reduce", REDUCE_WORKFLOW, NUMBERS, FEATURE_OPTIONS)
    jobs["reduce"] = job | interrupt_job(job, directory, mock, lambda: wait_for_partial_reduce(model))

    for kind in PROVIDER_KINDS:
        jobs[kind] = record_provider_batch(directory, mock, kind)
    return jobs


def record_provider_batch(directory, mock, kind):
    job = make_job(f"{kind}-batch", make_provider_workflow(kind), "abc", FEATURE_OPTIONS)
    with RestorableProvider(kind) as provider:
        provider.is_slow = True
        state = interrupt_job(
            job, directory, mock, lambda: wait_for_second_provider_batch(provider), {kind: provider}
        )
    return job | {"provider": state}


def record_jobs(directory, mock):
    """Returns what test_migration_exec.py reads."""
    backends = record_cost_limit(directory, mock)
    for name, options in BACKEND_OPTIONS.items():
        backends |= record_backend(directory, mock, name, options)
    return {"backends": backends, "features": record_features(directory, mock)}
