"""Reading run sets, runs and attempts; pinned assets; retention."""

import pytest

from flows import (
    APPROVAL,
    CALL,
    ONE_STEP,
    TWO_STEPS,
    await_counts,
    flow,
    must_match,
    nodes_of,
    set_path,
    spoil,
    start,
    step,
    texts,
)
from harness import backend_config, chat_completion, eventually


def test_a_run_set_counts_each_step_and_finds_its_runs(server, backend):
    backend.respond = spoil(" 3", " 120")
    run_set = server.wait(start(server, TWO_STEPS, texts(*range(130))))

    assert (run_set["status"], run_set["outcome"], run_set["workflow"]) == ("partial", "node_failed", "flow")
    assert (run_set["total"], run_set["completed"], run_set["failed"]) == (130, 128, 2)
    assert run_set["counts"] == {"succeeded": 128, "partial": 2}
    assert run_set["cost_usd"] == pytest.approx(260 * CALL)
    polish = nodes_of(run_set)["polish"]
    assert (polish["counts"], polish["input_tokens"]) == ({"succeeded": 128, "failed": 2}, 13000)
    assert polish["reasons"] == [{"status": "failed", "reason": "invalid_output", "runs": 2}]

    def found(query):
        return [run["custom_id"] for run in server.runs(run_set, query)]

    assert found("") == [str(n) for n in range(130)]
    assert found("status=partial") == found("node_key=polish&reason=invalid_output") == ["3", "120"]
    assert len(found("status=succeeded")) == 128
    assert (found("custom_id=77"), found("custom_id=77&status=partial")) == (["77"], [])
    server.get(set_path(run_set, "/runs?status=done"), status=400)
    assert server.get("/v1/run-sets")["data"] == [run_set]


def test_a_step_exports_the_models_own_responses(server, backend):
    backend.respond = spoil("b")
    run_set = server.wait(start(server, TWO_STEPS, texts("a", "b")))
    good, bad = server.request("GET", set_path(run_set, "/nodes/polish/output.jsonl")).lines
    assert good["response"]["body"]["choices"][0]["message"]["content"] == "echo: polish echo: draft a"
    assert (bad["custom_id"], bad["response"], bad["error"]["code"]) == ("b", None, "invalid_output")
    server.get(set_path(run_set, "/nodes/other/output.jsonl"), status=404)


def test_attempts_show_rejections_prompts_and_the_fallback(server, backend):
    policy = must_match("^yes", retry=1, feedback=True, fallback={"product": "otium-medium"})
    backend.script("no", chat_completion("nope", cached_tokens=60), chat_completion("yes", delay=0.05))
    (line,) = server.run(flow(ask=step("${input.text}", output=policy)), texts("a"))

    attempts = server.get(f"/v1/runs/{line['run_id']}/nodes/ask/attempts")["attempts"]
    assert [(a["attempt"], a["policy_step"], a["status"], a["output"]) for a in attempts] == [
        (1, "first", "failed", "no"),
        (2, "retry", "failed", "nope"),
        (3, "fallback", "succeeded", "yes"),
    ]
    assert [a["identity"]["product"] for a in attempts] == ["otium-small", "otium-small", "otium-medium"]
    assert [a["cost_usd"] for a in attempts] == [0.00012, 0.00006, 0.0012]
    assert [a["prompt"]["messages"] for a in attempts] == [call.json["messages"] for call in backend.calls]
    assert (attempts[0]["verdicts"][0]["ok"], attempts[2]["verdicts"]) == (False, [])

    run = server.get(f"/v1/runs/{line['run_id']}")
    assert (run["input"], run["cost_usd"], nodes_of(run)["ask"]["output"]) == ({"text": "a"}, 0.00138, "yes")
    assert 0.05 <= run["execution_seconds"] <= run["budget_consumed_seconds"]


def test_output_while_it_runs_has_the_runs_that_ended(server):
    batch = start(server, APPROVAL, texts("a", "b", "c"))
    await_counts(server, batch, parked=3)
    assert server.output(batch) == []
    server.post(f"/v1/runs/{server.runs(batch)[1]['id']}/nodes/approve/resume", {"output": {"ok": False}})
    assert [line["custom_id"] for line in server.output(batch)] == ["b"]
    assert len(server.request("GET", set_path(batch, "/nodes/draft/output.jsonl")).lines) == 3


def test_a_pool_that_is_down_shows_as_a_hold(server, backend):
    backend.stop()
    batch = start(server, TWO_STEPS, texts("a", "b"))
    (hold,) = eventually(lambda: server.run_set(batch)["holds"])
    assert (hold["node_key"], hold["reason"]) == ("draft", "backend_unavailable")
    assert hold["detail"]
    eventually(lambda: nodes_of(server.runs(batch)[0])["draft"]["hold"])
    backend.start()
    assert server.wait(batch)["holds"] == []


def test_a_batch_and_its_continuation_keep_the_assets_that_it_pinned(server, backend):
    second = step("${assets.tone} ${nodes.first.output}", output=must_match("^echo"))
    document = flow(first=step("${input.text}"), second=second) | {"assets": {"tone": {}}}
    server.publish_assets("flow", {"tone": "warm"})
    backend.hold()
    backend.script("a", "rejected")
    batch = start(server, document, texts("a"))
    backend.await_calls(1)
    server.publish_assets("flow", {"tone": "cold"})
    server.post("/v1/assets/flow/1/purge", status=409)
    backend.release()

    assert server.wait(batch)["asset_version"] == 1
    again = server.wait(server.post(set_path(batch, "/continue")))
    assert [call.prompt for call in backend.calls] == ["a", "warm a", "warm a"]
    assert (again["asset_version"], server.wait(server.submit("flow", texts("b")))["asset_version"]) == (1, 2)

    backend.script("c", "rejected")
    failed = server.wait(server.submit("flow", texts("c")))
    server.post("/v1/assets/flow/2/purge")
    assert server.post(set_path(failed, "/continue"), status=409)["error"]["code"] == "content_purged"


def test_retention_deletes_content_and_keeps_the_record(start_server, backend):
    server = start_server(backend_config(backend.url))
    batch = start(server, ONE_STEP, texts(*range(600)) | {"odd": {}})
    before = server.wait(batch)
    output_file = server.get(f"/v1/batches/{batch['id']}")["output_file_id"]
    live = start(server, APPROVAL, texts("kept"))
    await_counts(server, live, parked=1)
    server.config["retention"] = "1s"
    server.restart()

    after = eventually(lambda: (now := server.run_set(batch))["content_purged_at"] and now)
    assert after | {"content_purged_at": None} == before | {"filename": None}
    for run in (server.runs(batch, f"custom_id={name}")[0] for name in ("0", "599")):
        assert (run["status"], run["cost_usd"], run["input"], run["nodes"][0]["output"]) == (
            "succeeded",
            CALL,
            None,
            None,
        )
        (attempt,) = server.get(f"/v1/runs/{run['id']}/nodes/say/attempts")["attempts"]
        assert (attempt["cost_usd"], attempt["prompt"], attempt["response"]) == (CALL, None, None)
    server.get(f"/v1/files/{output_file}/content", status=404)
    for method, rest in [("GET", "/output"), ("POST", "/continue"), ("POST", "/rerun")]:
        assert server.expect(409, method, set_path(batch, rest)).json["error"]["code"] == "content_purged"
    assert server.runs(live)[0]["input"] == {"text": "kept"}
