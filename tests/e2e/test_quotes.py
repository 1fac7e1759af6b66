"""A quote is within 25% of the cost, for set steps and for shortcuts that run again."""

import json

import pytest

import tickets
from flows import flow, model_step, step
from harness.mock import chat_completion
from jobs import Job, ServerJob


@pytest.fixture(params=["exec", "server"])
def job(request, tmp_path, backend):
    if request.param == "exec":
        return Job(tmp_path, backend)
    return ServerJob(tmp_path, backend, request.getfixturevalue("server"))


def get_quote(job, *options):
    job.run("--dry-run", "--json", *options)
    estimate = json.loads(job.process.stdout)
    return {node["node_key"]: node["est_cost_p50_usd"] for node in estimate["nodes"]}


def make_summary_step(max_tokens):
    reduce = {"in": "set.nodes.row.outputs", "chunk": 50}
    summary = model_step("Summarise: ${each.value}", scope="set", reduce=reduce)
    return summary | {"body": summary["body"] | {"max_tokens": max_tokens}}


def serve_summaries(backend, summary_tokens):
    """Bills four bytes as one token. Returns the list that receives the cost of each summary."""
    costs = []

    def respond(call):
        if not call.last_message.startswith("Summarise"):
            return "positive"
        prompt_tokens = len(call.last_message) // 4
        costs.append((prompt_tokens + 2 * summary_tokens) / 1e6)
        return chat_completion(
            "word" * summary_tokens, prompt_tokens=prompt_tokens, completion_tokens=summary_tokens
        )

    backend.respond = respond
    return costs


@pytest.mark.slow
def test_a_reduce_over_10000_short_rows_is_quoted_by_their_size(tmp_path, backend):
    job = Job(tmp_path, backend)
    costs = serve_summaries(backend, summary_tokens=50)
    job.workflow = flow(row={"value": "${input.text}"}, summary=make_summary_step(max_tokens=50))
    job.rows = [f"Review {index} is short" for index in range(10_000)]
    quote = get_quote(job)
    job.run()
    assert quote["summary"] == pytest.approx(sum(costs), rel=0.1)
    assert get_quote(job)["summary"] == 0


@pytest.mark.parametrize("row_step", [{"value": "${input.text}"}, model_step()], ids=["value", "model"])
def test_a_pilot_measures_a_reduce_and_the_outputs_that_it_reads(job, backend, row_step):
    costs = serve_summaries(backend, summary_tokens=40)
    job.workflow = flow(row=row_step, summary=make_summary_step(max_tokens=1000))
    job.rows = [f"Review {index} is short" for index in range(500)]
    quote = get_quote(job, "--pilot", "20")
    costs.clear()
    job.run()
    assert quote["summary"] == pytest.approx(sum(costs), rel=0.25)


def test_a_shortcut_is_free_again_until_a_row_changes(job, backend):
    backend.respond = tickets.respond
    reply = step("Answer ${nodes.intent.output}", reuse="any")
    job.workflow, job.rows = tickets.workflow({"reply": reply}), tickets.tickets(600)
    learned_count = len(tickets.learned(job.run()))
    assert learned_count > 200
    assert get_quote(job) == {"intent": 0, "reply": 0}

    job.workflow = tickets.workflow({"reply": step("Reply to ${nodes.intent.output}")})
    assert get_quote(job) == {"intent": 0, "reply": pytest.approx(600 * tickets.PRICE)}

    job.rows[0] += " and more"
    assert get_quote(job)["intent"] >= 0.75 * learned_count * tickets.PRICE


def test_a_servers_rerun_of_an_unchanged_shortcut_is_quoted_as_free(tmp_path, backend, server):
    job = ServerJob(tmp_path, backend, server)
    backend.respond = tickets.respond
    job.workflow, job.rows = tickets.workflow(), tickets.tickets(600)
    assert tickets.learned(job.run())
    (run_set,) = server.get("/v1/run-sets")["data"]
    assert server.post(f"/v1/run-sets/{run_set['id']}/rerun", {"dry_run": True})["estimated_cost_usd"] == 0
