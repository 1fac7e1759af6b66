"""Trying a workflow before the whole job: samples, explanations, lenient answers and measured estimates."""

import json
from collections import Counter

import pytest

from branching import WORKFLOW, SteadyModel, tickets, write_tickets
from flows import flow, model_step, step
from harness import chat_completion, openai_error, otiumctl, workflow_lines

CALL = 0.0000072  # what the mock's answer costs at the example prices
ONE_OF = {"validators": [{"type": "one_of", "values": ["refund", "fee"]}]}


@pytest.fixture
def run(backend, tmp_path):
    """Runs `exec` on in.csv, and forgets the calls of earlier commands."""

    def run(document, *more, status=0, items="in.csv"):
        (tmp_path / "flow.json").write_text(json.dumps(document))
        backend.calls.clear()
        command = ["exec", "flow.json", items, "--backend", backend.url, "--model", "m"]
        return otiumctl(*command, *more, cwd=tmp_path, status=status)

    return run


def write(path, *lines):
    path.write_text("".join(f"{line}\n" for line in lines))


def said(done):
    lines = map(json.loads, done.stdout.splitlines())
    return {int(line["custom_id"]): line["nodes"]["say"].get("body") for line in lines}


def test_a_larger_sample_contains_a_smaller_and_equal_rows_keep_their_own_answers(run, backend, tmp_path):
    numbers = iter(range(1000))
    backend.respond = lambda call: f"sample {next(numbers)}"
    write(tmp_path / "in.csv", "text", *(f"topic {n % 3}" for n in range(60)))
    say, earlier = flow(say=step("${input.text}")), {}
    for size in (10, 10, 25, 1000):
        answers = said(run(say, "--sample", size))
        assert len(answers) == min(size, 60)
        assert earlier.items() <= answers.items()
        assert len(backend.calls) == len(answers) - len(earlier)
        assert list(answers) == sorted(answers)
        earlier = answers
    first, other = (said(run(say, "--sample", 10, "--seed", seed)) for seed in (0, 1))
    assert max(first) > 30
    assert first.keys() != other.keys()


@pytest.mark.parametrize("items", ["in.csv", "in.jsonl"])
def test_a_stratified_sample_meets_every_value(run, backend, tmp_path, items):
    kinds = ["common"] * 90 + ["less"] * 8 + ["rare"] * 2
    write(tmp_path / "in.csv", "text,Kind", *(f"{n},{kind}" for n, kind in enumerate(kinds)))
    write(
        tmp_path / "in.jsonl", *(json.dumps({"text": str(n), "Kind": kind}) for n, kind in enumerate(kinds))
    )
    say = flow(say=step("${input.text}"))
    assert "kinds" in run(say, "--sample", 12, "--stratify", "kinds", items=items, status=1).stderr
    assert backend.calls == []
    small, large = (said(run(say, "--sample", size, "--stratify", "kind", items=items)) for size in (7, 12))
    assert Counter(kinds[n - 1] for n in large) == {"common": 5, "less": 5, "rare": 2}
    assert small.keys() < large.keys()


def test_a_server_runs_the_same_sample_and_says_what_was_rejected(run, server, backend, tmp_path):
    backend.respond = lambda call: "Refund."
    write(tmp_path / "in.csv", "text", *range(40))
    say = flow(say=step("${input.text}", output=ONE_OF))
    chosen = said(run(say, "--sample", 6, status=1))
    server.publish(say)
    lines = workflow_lines("flow", {str(n + 1): {"text": str(n)} for n in range(40)})
    write(tmp_path / "lines.jsonl", *map(json.dumps, lines))
    for items in ([tmp_path / "in.csv", "--workflow", "flow"], [tmp_path / "lines.jsonl"]):
        done = server.ctl("batch", "submit", *items, "--sample", 6, "--wait", status=1)
        assert said(done) == chosen
        assert '6 × "Refund."' in done.stderr
        assert "would accept 6 of 6" in done.stderr


def test_the_summary_names_each_cure_and_lenient_is_free(run, backend, tmp_path):
    answers = ["**Refund**"] * 3 + ["fee", "refund or fee", "\x1b[2Jref"]
    backend.respond = lambda call: chat_completion(
        answers[int(call.last_message)], finish_reason="length" if call.last_message == "5" else "stop"
    )
    write(tmp_path / "in.csv", "text", *range(6))
    summary = run(flow(say=step("${input.text}", output=ONE_OF)), status=1).stderr
    for part in ('3 × "**Refund**" (item 1)', "would accept 3 of 5", "cut off 1 of 5", "`constrain: true`"):
        assert part in summary
    assert "\x1b" not in summary

    done = run(flow(say=step("${input.text}", output=ONE_OF | {"lenient": True})), status=1)
    assert list(said(done).values()) == ["refund"] * 3 + ["fee", None, None]
    assert backend.calls == []
    assert "would accept" not in done.stderr


def test_constrain_asks_for_the_values_and_gives_the_bare_one(run, backend, tmp_path):
    backend.respond = lambda call: {"answer": "fee"}
    write(tmp_path / "in.csv", "text", "a")
    assert said(run(flow(say=step("${input.text}", output=ONE_OF | {"constrain": True})))) == {1: "fee"}
    schema = backend.calls[0].json["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["answer"]["enum"] == ["refund", "fee"]


def test_explain_shows_prompts_raw_answers_and_verdicts_and_calls_nothing(run, backend, tmp_path):
    output = ONE_OF | {"on_invalid": {"retry": 1, "feedback": True}}
    two = flow(say=step("Sort ${input.text}", output=output), tell=step("Tell ${nodes.say.output}"))
    write(tmp_path / "in.csv", "text", "a", "b")
    assert "Sort b" in run(two, "--explain", 2).stdout
    assert not (tmp_path / ".otium").exists()

    backend.script("It is a fee.", "<think>hm</think>fee", openai_error(400, "too rude"))
    run(two, "--limit", 1, status=1)
    printed = run(two, "--explain", 1).stdout
    for part in (
        "Sort a",
        "It is a fee.",
        "rejected: one_of",
        "was rejected",
        "<think>hm",
        "Tell fee",
        "too rude",
    ):
        assert part in printed
    run(two, "--limit", 1)
    run(flow(other=step("${input.text}")))  # which discards that run set
    found = json.loads(run(two, "--explain", 1, "--json").stdout)
    assert [[one["accepted"] for one in node["attempts"]] for node in found["nodes"]] == [
        [False, True],
        [True],
    ]
    assert found["cost_usd"] == pytest.approx(3 * CALL)
    assert backend.calls == []
    assert '"9"' in run(two, "--explain", 9, status=1).stderr


def test_an_estimate_counts_equal_requests_once_where_they_are_shared(run, backend, tmp_path):
    def shared(prompt):
        return step(prompt, reuse="any")

    nodes = {
        "a": shared("a ${input.text}"),
        "b": shared("b ${nodes.a.output}"),
        "c": step("c ${input.text}"),
        "d": shared("d ${nodes.c.output}"),
    }
    numbers = iter(range(1000))
    backend.respond = lambda call: str(next(numbers))
    write(tmp_path / "in.csv", "text", *(n % 4 for n in range(12)))
    estimate = json.loads(run(flow(**nodes), "--dry-run", "--json").stdout)
    run(flow(**nodes))
    calls = Counter(call.prompt[0] for call in backend.calls)
    assert (
        {node["node_key"]: node["calls"] for node in estimate["nodes"]}
        == calls
        == {"a": 4, "b": 4, "c": 12, "d": 12}
    )


def test_a_pilot_prices_the_rest_and_counts_towards_it(run, backend, tmp_path):
    backend.respond = SteadyModel()
    write_tickets(tmp_path / "in.csv", 900)
    guess = json.loads(run(WORKFLOW, "--dry-run", "--json").stdout)
    quote = json.loads(run(WORKFLOW, "--dry-run", "--json", "--pilot", 300).stdout)
    pilot = {call.prompt for call in backend.calls}
    assert (guess["estimate_basis"], quote["estimate_basis"]) == ("guessed", "measured")
    assert (quote["items"], quote["measured_items"]) == (900, 300)
    assert quote["est_duration_seconds"] > 0

    edited = WORKFLOW | {
        "nodes": WORKFLOW["nodes"] | {"study": WORKFLOW["nodes"]["study"] | model_step("Study: it")}
    }
    assert "there are none yet for study" in run(edited, "--dry-run").stdout
    assert json.loads(run(WORKFLOW, "--dry-run", "--json").stdout) == quote
    other_model = otiumctl("exec", "flow.json", "in.csv", "--dry-run", "--backend=simulated", cwd=tmp_path)
    assert "nothing is measured yet" in other_model.stdout

    cost = json.loads(run(WORKFLOW, "--json", status=None).stdout)["cost_usd"]
    assert pilot and backend.calls and not pilot & {call.prompt for call in backend.calls}
    assert quote["est_cost_p50_usd"] == pytest.approx(cost, rel=0.15)
    assert quote["est_cost_p50_usd"] < quote["est_cost_p95_usd"] < guess["est_cost_p50_usd"] / 2


@pytest.mark.parametrize("reuse", ["item", "any", "never"])
def test_a_pilot_measures_the_length_of_a_list_and_its_retries(run, backend, tmp_path, reuse):
    def respond(call):
        if call.prompt.startswith("split"):
            return [f"{call.prompt} part {n}" for n in range(3)]
        return "fee" if "rejected" in call.prompt else "?"

    a_list = {"validators": [{"type": "json_schema", "schema": {"type": "array"}}]}
    output = ONE_OF | {"on_invalid": {"retry": 3, "feedback": True}}
    each = {"in": "nodes.split.output", "max": 50}
    lists = flow(
        split=step("split ${input.text}", output=a_list),
        sort=step("sort ${each.value}", for_each=each, output=output, reuse=reuse),
    )
    backend.respond = respond
    write(tmp_path / "in.csv", "text", *range(100, 140))
    quote = json.loads(run(lists, "--dry-run", "--json", "--pilot", 25).stdout)
    run(lists)
    assert [node["calls"] for node in quote["nodes"]] == [15, (40 if reuse == "never" else 15) * 3 * 2]
    assert quote["est_cost_p50_usd"] == pytest.approx(len(backend.calls) * CALL)


def test_a_server_quotes_longer_rows_from_an_earlier_batch_and_reserves_as_before(server, backend, tmp_path):
    backend.respond = SteadyModel()
    server.publish(WORKFLOW)
    rows = tickets(200, words=300)

    def reserved():
        backend.hold()
        batch = server.submit("tickets", rows[:5])
        amount = server.get("/v1/account")["reserved_usd"]
        backend.release()
        server.wait(batch)
        return amount

    before = reserved()
    write_tickets(tmp_path / "in.csv", 1000)
    pilot = server.ctl(
        "batch", "submit", tmp_path / "in.csv", "--workflow=tickets", "--dry-run", "--pilot=200"
    )
    assert "measured on the answers to 205 items" in pilot.stdout

    quote = server.post(
        "/v1/batches/estimate", {"input_file_id": server.upload(workflow_lines("tickets", rows))}
    )
    cost = server.wait(server.submit("tickets", rows))["cost_usd"]
    assert quote["estimate_basis"] == "measured"
    assert quote["est_cost_p50_usd"] == pytest.approx(cost, rel=0.15)
    assert reserved() == before > 0
