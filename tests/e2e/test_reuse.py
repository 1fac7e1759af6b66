"""No answer is bought twice, and none is swapped for another."""

import json
import signal

import pytest

from flows import CALL, await_counts, flow, must_match, set_path, start, step, texts
from harness import backend_config, eventually, openai_error, otiumctl, workflow_lines
from jobs import Job, ServerJob, bodies, sampled, sampling, take_prompts
from probes import metrics, stored_bytes

DRAFT = sampled("draft ${input.text}")
POLISH = sampled("polish ${nodes.draft.output}")
SHORTEN = sampled("shorten ${nodes.draft.output}")


@pytest.fixture
def job(tmp_path, backend):
    return Job(tmp_path, backend)


@pytest.fixture
def backend(start_mock):
    return start_mock(sampling())


def steps_in(prompts):
    return [prompt.split()[0] for prompt in prompts]


# Whose answer it is -----------------------------------------------------------------------------------------


@pytest.mark.parametrize("with_ids", [True, False])
def test_equal_rows_keep_their_own_samples(job, with_ids):
    def samples(rows_a_topic):
        rows = {f"{topic}-{n}": f"topic-{topic}" for topic in range(20) for n in range(rows_a_topic)}
        job.rows = rows if with_ids else list(rows.values())
        return dict(zip(rows, bodies(job.run(), "draft").values(), strict=True))

    job.workflow = flow(draft=DRAFT, polish=POLISH)
    first = samples(10)
    assert len(set(first.values())) == 200

    job.workflow = flow(draft=DRAFT, polish=SHORTEN)
    assert samples(10) == first
    assert steps_in(job.prompts) == ["shorten"] * 200

    more = samples(15)
    assert steps_in(job.prompts) == ["draft"] * 100 + ["shorten"] * 100
    assert first.items() <= more.items()
    assert len(set(more.values())) == 300


def test_equal_rows_at_temperature_0_are_asked_once(job):
    job.workflow = flow(draft=sampled("${input.text}", temperature=0))
    job.rows = [f"row-{n % 100}" for n in range(1000)]
    answers = list(bodies(job.run(), "draft").values())
    assert job.prompts == sorted(set(job.rows))
    assert [answer.split()[0] for answer in answers] == job.rows
    assert len(set(answers)) == 100


@pytest.mark.parametrize(
    ("ask", "calls"),
    [
        (step("${input.text}"), 3),
        (sampled("${input.text}", 0.0), 1),
        (sampled("${input.text}", 0.1), 3),
        (sampled("${input.text}", 0, reuse="item"), 3),
        (sampled("${input.text}", 0, reuse="never"), 3),
        (sampled("${input.text}", 1, reuse="any"), 1),
    ],
    ids=["no temperature", "0.0", "0.1", "item", "never", "any"],
)
def test_the_reuse_key_or_else_the_temperature_says_whether_equal_rows_share(job, ask, calls):
    job.workflow, job.rows = flow(ask=ask), ["same"] * 3
    assert len(set(bodies(job.run(), "ask").values())) == len(job.prompts) == calls


@pytest.mark.parametrize(("fields", "calls"), [({}, 3), ({"reuse": "any"}, 1)])
def test_equal_rows_share_a_tools_answer_only_when_told_to(job, receiver, fields, calls):
    job.workflow = flow(find={"tool": {"endpoint": "crm", "name": "find", "args": {"q": "${input.text}"}}})
    job.workflow["nodes"]["find"] |= fields
    job.rows = ["same"] * 3
    assert len(bodies(job.run("--tool", f"crm={receiver.origin}"), "find")) == 3
    assert len(receiver.calls) == calls


def test_an_unknown_kind_of_reuse_is_a_finding(tmp_path):
    for kind, status in {"item": 0, "any": 0, "never": 0, "always": 1}.items():
        (tmp_path / "flow.json").write_text(json.dumps(flow(draft=DRAFT | {"reuse": kind})))
        otiumctl("workflow", "validate", tmp_path / "flow.json", status=status)


def test_equal_requests_wait_for_the_one_in_flight(server, backend):
    backend.hold()
    batch = start(server, flow(ask=sampled("${input.text}", 0)), [{"text": text} for text in "aaaabbbbc"])
    eventually(lambda: "c" in [call.last_message for call in backend.calls], "the last row's call")
    backend.release()
    assert len(set(bodies(server.output(server.wait(batch)), "ask").values())) == 3
    assert take_prompts(backend) == ["a", "b", "c"]


def test_those_that_wait_for_a_refused_request_end_too(server, backend):
    backend.respond = lambda call: openai_error(400) if call.last_message == "a" else "fine"
    lines = server.run(flow(ask=sampled("${input.text}", 0)), [{"text": text} for text in "aaabbb"])
    assert [line["nodes"]["ask"].get("reason") for line in lines] == ["backend_refused"] * 3 + [None] * 3


def test_equal_elements_and_equal_steps_keep_their_own_samples(server, backend):
    each = sampled("again", for_each={"in": "input.list", "max": 3})
    nodes = {"one": sampled("again"), "two": sampled("again"), "each": each}
    batch = server.wait(start(server, {"name": "flow", "nodes": nodes}, [{"list": [1, 1, 1]}]))
    [first] = server.output(batch)
    assert take_prompts(backend) == ["again"] * 5

    server.publish({"name": "flow", "nodes": nodes | {"more": step("more")}})
    [second] = server.output(server.wait(server.post(set_path(batch, "/rerun"))))
    assert [second["nodes"][key]["body"] for key in nodes] == [first["nodes"][key]["body"] for key in nodes]
    assert take_prompts(backend) == ["more"]


# Ids --------------------------------------------------------------------------------------------------------


def test_an_answer_follows_its_id(job):
    job.workflow, job.rows = flow(draft=DRAFT), {"a": "same", "b": "same", "c": "same"}
    first = bodies(job.run(), "draft")

    job.rows = {"c": "same", "a": "same", "b": "same"}
    assert (bodies(job.run(), "draft"), job.prompts) == (first, [])

    job.rows = {"c": "same", "b": "edited"}
    assert (bodies(job.run(), "draft")["c"], job.prompts) == (first["c"], ["draft edited"])

    job.rows = {"a": "same", "b": "same", "c": "same"}
    assert (bodies(job.run(), "draft"), job.prompts) == (first, [])


def test_a_new_id_takes_only_the_answer_of_an_equal_row_that_has_gone(job):
    job.workflow, job.rows = flow(draft=DRAFT), {"stays": "same", "goes": "same"}
    first = bodies(job.run(), "draft")

    job.rows = {"new-1": "same", "new-2": "same", "stays": "same"}
    second = bodies(job.run(), "draft")
    assert job.prompts == ["draft same"]
    assert second["stays"] == first["stays"]
    assert [second["new-1"], second["new-2"]].count(first["goes"]) == 1
    assert len(set(second.values())) == 3


def test_under_any_a_new_id_takes_the_answer_of_a_row_that_stays(job):
    job.workflow, job.rows = flow(draft=DRAFT | {"reuse": "any"}), {"old": "same"}
    answer = bodies(job.run(), "draft")["old"]
    job.rows = {"new": "same", "old": "same"}
    assert (bodies(job.run(), "draft"), job.prompts) == ({"new": answer, "old": answer}, [])


def test_a_row_without_an_id_is_its_text_and_its_place_among_its_equals(job):
    job.workflow, job.rows = flow(draft=DRAFT), ["x", "y", "x", "x"]
    x1, y, x2, x3 = bodies(job.run(), "draft").values()

    job.rows = ["y", "x", "x"]
    assert (list(bodies(job.run(), "draft").values()), job.prompts) == ([y, x1, x2], [])

    job.rows = ["x", "x", "x", "x", "y"]
    answers = list(bodies(job.run(), "draft").values())
    assert (answers[:3], answers[4], job.prompts) == ([x1, x2, x3], y, ["draft x"])


# Never ------------------------------------------------------------------------------------------------------


def test_never_serves_a_resume_and_not_the_next_job(job):
    job.workflow, job.rows = flow(draft=DRAFT | {"reuse": "never"}), list("abcde")
    job.interrupt(signal.SIGINT, after=3)
    answered = [call.last_message for call in job.backend.calls[:3]]
    job.run()
    assert sorted(answered + job.prompts) == [f"draft {text}" for text in "abcde"]

    job.rows.append("f")
    job.run()
    assert job.prompts == [f"draft {text}" for text in "abcdef"]


def test_never_serves_a_continuation_and_not_a_rerun(server, backend):
    backend.script("first draft", openai_error(400))
    batch = server.wait(start(server, flow(draft=DRAFT | {"reuse": "never"}, polish=POLISH), texts("a")))
    backend.calls.clear()
    server.wait(server.post(set_path(batch, "/continue")))
    assert take_prompts(backend) == ["polish first draft"]

    server.publish(flow(draft=DRAFT | {"reuse": "never"}, polish=SHORTEN))
    server.wait(server.post(set_path(batch, "/rerun")))
    assert steps_in(take_prompts(backend)) == ["draft", "shorten"]


# What was asked ---------------------------------------------------------------------------------------------


def test_a_wider_condition_buys_only_the_rows_that_now_pass(job):
    job.rows = [f"{n:02}" for n in range(100)]
    job.workflow = flow(draft=DRAFT | {"when": 'input.text < "60"'})
    first = bodies(job.run(), "draft")
    job.workflow = flow(draft=DRAFT | {"when": 'input.text < "70"'})
    assert len(first) == 60 and first.items() <= bodies(job.run(), "draft").items()
    assert job.prompts == [f"draft {n}" for n in range(60, 70)]


@pytest.mark.parametrize(
    "nodes",
    [
        {"draft": DRAFT | {"estimate": {"tokens_in": 200, "tokens_out": 20}}, "polish": POLISH},
        {"draft": DRAFT | {"output": must_match("^draft", retry=2)}, "polish": POLISH},
        {"draft": DRAFT | {"when": "has(input.text)"}, "polish": POLISH},
        {"sketch": DRAFT, "polish": sampled("polish ${nodes.sketch.output}")},
    ],
    ids=["estimate", "validator", "when", "key"],
)
def test_an_edit_that_leaves_the_requests_as_they_were_is_free(job, nodes):
    job.workflow, job.rows = flow(draft=DRAFT, polish=POLISH), ["a", "a", "b"]
    first = bodies(job.run(), "polish")
    job.workflow = flow(**nodes)
    assert (bodies(job.run(), "polish"), job.prompts) == (first, [])


def test_a_later_step_is_kept_when_an_edited_one_answers_as_before(job):
    sample = sampling()
    job.backend.respond = lambda call: sample(call) if call.last_message.startswith("polish") else "as ever"
    job.workflow, job.rows = flow(draft=DRAFT, polish=POLISH), ["a", "b"]
    first = bodies(job.run(), "polish")
    job.workflow = flow(draft=sampled("sketch ${input.text}"), polish=POLISH)
    assert (bodies(job.run(), "polish"), job.prompts) == (first, ["sketch a", "sketch b"])


@pytest.mark.parametrize(
    "edit",
    [
        {"body": DRAFT["body"] | {"max_tokens": 50}},
        {"output": {"validators": [{"type": "json_schema", "schema": {"type": "object"}}]}},
    ],
    ids=["body", "schema"],
)
def test_another_request_is_bought_and_the_earlier_answer_is_kept(job, edit):
    job.backend.script({"n": 1}, {"n": 2})
    job.workflow, job.rows = flow(draft=DRAFT), ["a"]
    first = bodies(job.run(), "draft")
    job.workflow = flow(draft=DRAFT | edit)
    job.run()
    assert job.prompts == ["draft a"]
    job.workflow = flow(draft=DRAFT)
    assert (bodies(job.run(), "draft"), job.prompts) == (first, [])


@pytest.mark.parametrize(
    ("output", "accepted", "calls"),
    [
        (must_match("second", retry=1), "second", 0),
        (must_match("first|second", retry=1), "first", 0),
        (must_match("third", retry=2), "third", 1),
        (must_match("still nothing", retry=1), None, 0),
    ],
    ids=["the second passes", "both pass", "one more try", "none passes"],
)
def test_rejected_answers_are_judged_again_in_their_order(job, output, accepted, calls):
    job.backend.script("first", "second", "third")
    job.workflow, job.rows = flow(draft=DRAFT | {"output": must_match("nothing", retry=1)}), ["a"]
    job.run(status=1)
    assert len(job.prompts) == 2

    job.workflow = flow(draft=DRAFT | {"output": output})
    assert bodies(job.run(status=0 if accepted else 1), "draft").get("1") == accepted
    assert len(job.prompts) == calls


def test_a_stricter_validator_buys_a_try_only_where_it_rejects(job):
    job.workflow, job.rows = flow(draft=DRAFT), {"a": "a", "b": "b"}
    first = bodies(job.run(), "draft")
    job.backend.script("mended")
    job.workflow = flow(draft=DRAFT | {"output": must_match("^draft a|mended", retry=1)})
    assert (bodies(job.run(), "draft"), job.prompts) == (first | {"b": "mended"}, ["draft b"])


# Who was asked ----------------------------------------------------------------------------------------------


def test_another_model_for_one_product_buys_only_its_steps(job):
    job.workflow = flow(draft=DRAFT, polish=POLISH | {"target": {"product": "otium-medium"}})
    job.rows = ["a", "b"]
    first = job.run()

    job.config["products"]["otium-medium"]["model"] = "newer"
    assert bodies(job.run(), "draft") == bodies(first, "draft")
    assert steps_in(job.prompts) == ["polish"] * 2

    job.config["products"]["otium-medium"]["model"] = "medium"
    assert (bodies(job.run(), "polish"), job.prompts) == (bodies(first, "polish"), [])


@pytest.mark.parametrize(("model", "calls"), [(["--model", "small"], 0), ([], 2)], ids=["named", "unnamed"])
def test_a_model_is_known_by_its_name_or_else_by_its_server(job, start_mock, model, calls):
    job.workflow, job.rows = flow(draft=DRAFT), ["a", "b"]
    job.options = ["--backend", job.backend.url, *model]
    job.run()
    job.backend = start_mock()
    job.options = ["--backend", job.backend.url, *model]
    job.run()
    assert len(job.prompts) == calls


def test_a_placeholder_never_stands_for_a_real_answer(start_server, backend):
    real = backend_config(backend.url)
    server = start_server(real | {"pools": {"default": {"kind": "simulated"}}})
    rehearsal = server.wait(start(server, flow(draft=DRAFT, polish=POLISH), texts("a")))
    server.config |= real
    server.restart()

    server.publish(flow(draft=DRAFT, polish=SHORTEN))
    server.wait(server.post(set_path(rehearsal, "/rerun")))
    assert take_prompts(backend) == ["draft a", "shorten draft a #0"]


def test_a_tool_is_known_by_its_url(job, start_mock):
    staging, live = start_mock(lambda call: "staging"), start_mock(lambda call: "live")
    job.workflow = flow(find={"tool": {"endpoint": "crm", "name": "find", "args": {"q": "${input.text}"}}})
    job.rows = ["a"]
    answers = [bodies(job.run("--tool", f"crm={tool.origin}"), "find")["1"] for tool in (staging, live, live)]
    assert (answers, len(staging.calls), len(live.calls)) == (["staging", "live", "live"], 1, 1)


# The state folder -------------------------------------------------------------------------------------------


@pytest.mark.parametrize("nightly", ["one more row", "one row fails"])
def test_the_state_folder_grows_with_new_answers_and_not_with_repeats(job, nightly):
    sample = sampling()
    job.backend.respond = lambda call: openai_error(400) if call.last_message == "draft bad" else sample(call)
    job.workflow, job.rows = flow(draft=DRAFT), [f"{n}{' word' * 200}" for n in range(500)]
    sizes = []
    for night in range(8):
        if nightly == "one more row":
            job.rows.append(f"night {night}")
            job.run()
        else:
            job.rows[500:] = ["bad"]
            job.run(status=1)
        assert len(job.prompts) == (1 if night else 501)
        sizes.append(job.state_bytes)
    assert sizes[-1] < 1.5 * sizes[0], sizes


# Continuations and reruns -----------------------------------------------------------------------------------


@pytest.mark.parametrize("order", [("/continue", "/rerun"), ("/rerun", "/continue")], ids="".join)
def test_a_continuation_and_a_rerun_of_one_set_buy_each_step_once(server, backend, order):
    tenant = server.new_account(balance_usd=3.5 * CALL)
    batch = start(tenant, flow(draft=DRAFT), texts(*"abcde"))
    await_counts(tenant, batch, succeeded=2, held=3)
    tenant.post(set_path(batch, "/cancel"))
    tenant.wait(batch)
    server.post(f"/v1/admin/accounts/{tenant.account_id}/credit", {"amount_usd": 1})

    ended = {verb: tenant.wait(tenant.post(set_path(batch, verb))) for verb in order}
    assert take_prompts(backend) == [f"draft {text}" for text in "abcde"]
    continued = tenant.output(batch) + tenant.output(ended["/continue"])
    assert bodies(tenant.output(ended["/rerun"]), "draft") == bodies(continued, "draft")


def test_a_second_rerun_has_what_the_first_bought(server, backend):
    batch = server.wait(start(server, flow(draft=DRAFT), texts("a", "b")))
    server.publish(flow(draft=DRAFT, polish=POLISH))
    second = server.output(server.wait(server.post(set_path(batch, "/rerun"))))
    backend.calls.clear()

    server.publish(flow(draft=DRAFT, polish=POLISH, title=step("title ${nodes.polish.output}")))
    third = server.output(server.wait(server.post(set_path(batch, "/rerun"))))
    assert bodies(third, "polish") == bodies(second, "polish")
    assert steps_in(take_prompts(backend)) == ["title"] * 2


def test_from_forces_a_step_even_under_any(server, backend):
    batch = server.wait(start(server, flow(draft=DRAFT, polish=POLISH | {"reuse": "any"}), texts("a")))
    backend.calls.clear()
    server.wait(server.post(set_path(batch, "/rerun"), {"from": ["polish"]}))
    assert take_prompts(backend) == ["polish draft a #0"]


# Batches ----------------------------------------------------------------------------------------------------


def run_batch(api, lines, **fields):
    return api.wait(api.create_batch(api.upload(lines), **fields))


def flow_lines(*names):
    return workflow_lines("flow", texts(*names))


def chat_line(name, text, **body):
    body = {"model": "otium-small", "messages": [{"role": "user", "content": text}], **body}
    return {"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": body}


def contents(api, run_set):
    """What the model said to each ordinary line, from the batch's output file."""
    file = api.get(f"/v1/batches/{run_set['batch_id']}")["output_file_id"]
    lines = api.expect(200, "GET", f"/v1/files/{file}/content").lines
    return [line["response"]["body"]["choices"][0]["message"]["content"] for line in lines]


@pytest.mark.parametrize("temperature", [0, 1])
def test_a_batch_takes_earlier_answers_only_when_it_asks_to(server, backend, temperature):
    server.publish(flow(draft=sampled("${input.text}", temperature)))
    first = bodies(server.output(run_batch(server, flow_lines("a", "b"))), "draft")
    backend.calls.clear()
    server.restart()

    second = bodies(server.output(run_batch(server, flow_lines("c", "b", "a"), reuse=True)), "draft")
    assert len(first) == 2 and first.items() <= second.items()
    assert take_prompts(backend) == ["c"]

    for fields in ({}, {"reuse": False}):
        run_batch(server, flow_lines("a", "b"), **fields)
        assert take_prompts(backend) == ["a", "b"]


def test_a_batch_that_asks_to_reuse_still_buys_a_never_step(server, backend):
    server.publish(flow(draft=DRAFT, fresh=step("fresh ${input.text}", reuse="never")))
    run_batch(server, flow_lines("a"), reuse=True)
    backend.calls.clear()
    run_batch(server, flow_lines("a"), reuse=True)
    assert take_prompts(backend) == ["fresh a"]


def test_batch_submit_with_reuse_knows_rows_without_ids(tmp_path, server, backend):
    job = ServerJob(tmp_path, backend, server)
    job.workflow, job.rows = flow(draft=DRAFT), ["x", "x", "y"]
    x1, x2, y = bodies(job.run(), "draft").values()
    job.rows = ["new", "y", "x", "x"]
    assert (list(bodies(job.run(), "draft").values())[1:], job.prompts) == ([y, x1, x2], ["draft new"])


@pytest.mark.parametrize(
    ("fields", "body", "calls"),
    [
        ({"reuse": True}, {"temperature": 0}, [1, 0]),
        ({"reuse": True}, {"temperature": 1}, [3, 3]),
        ({"reuse": True}, {}, [3, 3]),
        ({}, {"temperature": 0}, [3, 3]),
    ],
    ids=["reuse at 0", "reuse at 1", "reuse with no temperature", "no reuse"],
)
def test_ordinary_lines_share_only_with_reuse_at_temperature_0(server, backend, fields, body, calls):
    answers = []
    for expected in calls:
        answers += contents(server, run_batch(server, [chat_line(n, "hi", **body) for n in "abc"], **fields))
        assert len(take_prompts(backend)) == expected
    assert (len(answers), len(set(answers))) == (6, sum(calls))


def test_ordinary_lines_for_two_models_do_not_share(server, backend):
    lines = [chat_line(name, "hi", temperature=0, model=name) for name in ("otium-small", "otium-medium")]
    assert len(set(contents(server, run_batch(server, lines, reuse=True)))) == 2
    assert sorted(call.json["model"] for call in backend.calls) == ["medium", "small"]


@pytest.mark.parametrize(
    "lines", [flow_lines("a"), [chat_line("a", "a", temperature=0)]], ids=["flow", "chat"]
)
def test_answers_never_cross_accounts(server, backend, lines):
    accounts = [server.new_account(name) for name in ("one", "two", "three")]
    for account in accounts:
        account.publish(flow(draft=sampled("${input.text}", 0)))

    backend.hold()  # the first two ask at the same moment, and the third once their answers are stored
    together = {account: account.create_batch(account.upload(lines), reuse=True) for account in accounts[:2]}
    backend.await_calls(2)
    backend.release()
    run_sets = [account.wait(batch) for account, batch in together.items()]
    run_sets.append(run_batch(accounts[2], lines, reuse=True))

    assert take_prompts(backend) == ["a"] * 3
    assert [(run_set["reused"], run_set["cost_usd"]) for run_set in run_sets] == [(0, CALL)] * 3


def test_shared_answers_are_sealed_and_go_with_retention(server, backend):
    server.publish(flow(draft=sampled("${input.text}", 0)))
    lines = workflow_lines("flow", [{"text": "a private matter"}])
    first = run_batch(server, lines, reuse=True)
    assert b"a private matter" not in stored_bytes(server)

    server.config["retention"] = "1s"
    server.restart()
    eventually(lambda: server.run_set(first)["content_purged_at"], "the purge")
    assert run_batch(server, lines, reuse=True)["status"] == "succeeded"
    assert len(backend.calls) == 2


# What was saved ---------------------------------------------------------------------------------------------


def savings(subject):
    """(answers reused, dollars saved, dollars spent), the last two counted in calls."""
    return subject["reused"], round(subject["saved_usd"] / CALL, 6), round(subject["cost_usd"] / CALL, 6)


def test_a_run_set_its_steps_and_the_metrics_say_what_was_saved(server):
    tenant = server.new_account(balance_usd=1)
    shared = sampled("draft ${input.text}", 0)
    first = tenant.wait(start(tenant, flow(draft=shared, polish=POLISH), [{"text": text} for text in "aaab"]))
    assert savings(first) == (2, 2, 6)
    assert [savings(node) for node in first["nodes"]] == [(2, 2, 2), (0, 0, 4)]

    tenant.publish(flow(draft=shared, polish=SHORTEN))
    second = tenant.wait(tenant.post(set_path(first, "/rerun")))
    assert savings(second) == (4, 4, 4)
    assert [savings(node) for node in second["nodes"]] == [(4, 4, 0), (0, 0, 4)]

    assert tenant.get("/v1/account")["balance_usd"] == pytest.approx(1 - 10 * CALL)
    eventually(lambda: metrics(server)["otium_answers_reused_total"] == 6, lambda: str(metrics(server)))
    assert metrics(server)["otium_saved_usd_total"] == pytest.approx(6 * CALL)

    server.restart()
    assert savings(tenant.run_set(second)) == (4, 4, 4)


def test_exec_keeps_what_it_spent_apart_from_what_it_reused(job):
    job.workflow, job.rows = flow(draft=DRAFT), ["a", "b"]
    job.run()
    job.rows.append("c")
    job.run("--json")
    assert savings(json.loads(job.process.stdout)) == (2, 2, 1)
