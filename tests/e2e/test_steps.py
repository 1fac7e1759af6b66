"""Tool steps, external steps, lists and set steps."""

import base64
import copy
import hmac

from flows import (
    APPROVAL,
    CALL,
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
from harness import Reply, eventually

LOOKUP = flow(
    find={"tool": {"name": "find", "args": {"email": "${input.text}"}}},
    greet=step("hello ${nodes.find.output.name}"),
) | {"tools": {"endpoint": "crm"}}


def test_a_tool_call_is_signed_retried_under_one_id_and_charged_once(server, receiver):
    secret = server.post("/v1/tools", {"name": "crm", "url": f"{receiver.origin}/crm"})["secret"]
    receiver.script(Reply(status=503), {"name": "Ada"})
    (line,) = server.run(LOOKUP, texts("a@b"))

    assert line["nodes"]["greet"]["body"] == "echo: hello Ada"
    first, call = receiver.calls
    expected = {
        "run_id": line["run_id"],
        "custom_id": "a@b",
        "node_key": "find",
        "tool": "find",
        "args": {"email": "a@b"},
    }
    assert call.json == expected | {"id": first.json["id"]}
    signed = f"{call.headers['webhook-id']}.{call.headers['webhook-timestamp']}.".encode() + call.body
    digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert call.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
    assert nodes_of(server.get(f"/v1/runs/{line['run_id']}"))["find"]["cost_usd"] == 0.002


def test_a_tool_that_refuses_or_is_not_registered_fails_its_step_free(server, receiver):
    (unregistered,) = server.run(LOOKUP, texts("a"))
    server.post("/v1/tools", {"name": "crm", "url": f"{receiver.origin}/crm"})
    receiver.script(Reply(status=404))
    (refused,) = server.run(LOOKUP, texts("a"))
    for line in (unregistered, refused):
        assert [node["reason"] for node in line["nodes"].values()] == ["tool_refused", "upstream_failed"]
    assert server.get("/v1/account")["spent_this_month_usd"] == 0


def test_a_failing_tool_shows_as_a_hold_and_a_call_in_flight_as_running(server, backend, receiver):
    server.post("/v1/tools", {"name": "crm", "url": f"{receiver.origin}/crm"})
    receiver.respond = lambda call: Reply(status=500)
    batch = start(server, LOOKUP, texts("a"))
    (hold,) = eventually(lambda: server.run_set(batch)["holds"])
    assert (hold["reason"], hold["runs"]) == ("backend_unavailable", 1)
    assert "500" in hold["detail"]

    backend.hold()
    receiver.respond = lambda call: {"name": "Ada"}
    eventually(
        lambda: [node["status"] for node in server.runs(batch)[0]["nodes"]] == ["succeeded", "running"]
    )
    assert server.run_set(batch)["holds"] == []
    backend.release()


def test_an_external_step_parks_until_it_gets_a_valid_answer(server, backend):
    batch = start(server, APPROVAL, texts("a", "b", "c"))
    await_counts(server, batch, parked=3)
    server.restart()
    page = server.get("/v1/parked?limit=2")
    assert [entry["custom_id"] for entry in server.get(f"/v1/parked?after={page['last_id']}")["data"]] == [
        "c"
    ]
    parked = page["data"][0]
    assert (parked["request"], parked["output_schema"]["required"]) == ({"draft": "echo: draft a"}, ["ok"])

    path = f"/v1/runs/{parked['run_id']}/nodes/approve/resume"
    assert server.post(path, {"output": {"ok": "yes"}}, status=422)["verdicts"][0]["pointer"] == "/ok"
    assert nodes_of(server.get(f"/v1/runs/{parked['run_id']}"))["approve"]["request"] == parked["request"]
    for _ in range(2):
        assert nodes_of(server.post(path, {"output": {"ok": True}}))["approve"]["output"] == {"ok": True}
    assert server.post(path, {"output": {"ok": False}}, status=409)["error"]["code"] == "already_resumed"
    server.post(path.replace("approve", "draft"), {"output": "x"}, status=409)
    await_counts(server, batch, parked=2, succeeded=1)
    assert backend.calls[-1].prompt == "send echo: draft a"


def test_a_park_times_out_as_its_step_says(server):
    document = copy.deepcopy(APPROVAL)
    for on_timeout, status, step_status in [("fail", "partial", "failed"), ("skip", "succeeded", "skipped")]:
        document["nodes"]["approve"]["external"] |= {"timeout": "200ms", "on_timeout": on_timeout}
        (line,) = server.run(document, texts("a"))
        approve = line["nodes"]["approve"]
        assert (line["status"], approve["status"], approve["reason"]) == (
            status,
            step_status,
            "external_timeout",
        )


def test_elements_of_a_list_are_charged_and_carried_over_one_by_one(server, backend):
    each = step(
        "polish ${each.index} ${each.value}",
        for_each={"in": "input.parts", "max": 3},
        output=must_match("^echo"),
    )
    backend.respond = spoil("y")
    inputs = {"three": {"parts": ["x", "y", "z"]}, "none": {"parts": []}, "many": {"parts": [1, 2, 3, 4]}}
    source = server.wait(start(server, {"name": "flow", "nodes": {"each": each}}, inputs))
    nodes = [line["nodes"]["each"] for line in server.output(source)]
    assert [node.get("reason") for node in nodes] == ["invalid_output", None, "too_many_elements"]
    assert (nodes[1]["body"], source["cost_usd"]) == ([], 0.00036)

    backend.respond = spoil()
    again = server.wait(server.post(set_path(source, "/continue")))
    line = server.output(again)[0]
    assert line["nodes"]["each"]["body"] == ["echo: polish 0 x", "echo: polish 1 y", "echo: polish 2 z"]
    assert again["cost_usd"] == CALL
    attempts = server.get(f"/v1/runs/{line['run_id']}/nodes/each/attempts")["attempts"]
    prompts = {attempt["element"]: attempt["prompt"]["messages"][0]["content"] for attempt in attempts}
    assert prompts == {0: "polish 0 x", 1: "polish 1 y", 2: "polish 2 z"}
    exported = server.request("GET", set_path(again, "/nodes/each/output.jsonl")).lines[0]
    assert [body["object"] for body in exported["response"]["body"]] == ["chat.completion"] * 3


def digest_flow(summary="sum ${set.succeeded}/${set.total} ${nodes.part.output}"):
    chunks = {"in": "set.nodes.note.outputs", "max": 100, "chunk": 2}
    return flow(
        note=step("polish ${input.text}", output=must_match("^echo")),
        part=step("part ${each.value}", scope="set", for_each=chunks),
        sum=step(summary, scope="set", output=must_match("^echo")),
    )


def test_set_steps_run_once_over_all_the_items(server, backend):
    backend.hold()
    batch = start(server, digest_flow(), texts("a", "b", "c"))
    server.get(set_path(batch, "/set"), status=409)
    backend.release()
    run_set = server.wait(batch)

    set_run = server.get(set_path(batch, "/set"))
    assert (set_run["custom_id"], run_set["set_run"]["id"], run_set["total"]) == ("$set", set_run["id"], 3)
    assert (
        nodes_of(set_run)["part"]["output"][1] == 'echo: part [{"custom_id":"c","output":"echo: polish c"}]'
    )
    assert nodes_of(set_run)["sum"]["output"].startswith("echo: sum 3/3")
    assert (len(server.output(batch)), run_set["cost_usd"]) == (3, 0.00072)
    assert [
        line["custom_id"] for line in server.request("GET", set_path(batch, "/nodes/sum/output.jsonl")).lines
    ] == ["$set"]

    server.publish(digest_flow("total ${nodes.part.output}"))
    rerun = server.post(set_path(batch, "/rerun"))
    assert (rerun["rerun_steps"], rerun["carried_steps"]) == (["sum"], ["note", "part"])
    assert server.wait(rerun)["cost_usd"] == rerun["estimated_cost_usd"] == CALL


def test_a_continuations_set_steps_see_the_items_that_it_did_not_repeat(server, backend):
    backend.respond = spoil("c")
    source = server.wait(start(server, digest_flow(), texts("a", "b", "c")))
    backend.respond = spoil()
    again = server.wait(server.post(set_path(source, "/continue")))
    summary = nodes_of(server.get(set_path(again, "/set")))["sum"]["output"]
    assert summary.startswith("echo: sum 3/3")
    assert all(f"polish {name}" in summary for name in "abc")


def test_set_steps_see_the_items_that_were_continued_alone(server, backend):
    backend.respond = spoil("b", "c")
    source = server.wait(start(server, digest_flow(), texts("a", "b", "c")))
    backend.respond = spoil()
    server.wait(server.post(f"/v1/runs/{server.runs(source)[1]['id']}/continue"))
    rest = server.wait(server.post(set_path(source, "/continue")))
    assert nodes_of(server.get(set_path(rest, "/set")))["sum"]["output"].startswith("echo: sum 3/3")


def test_a_set_step_that_failed_alone_can_be_continued(server, backend):
    backend.respond = lambda call: "no" if call.prompt.startswith("sum") else "echo"
    source = server.wait(start(server, digest_flow(), texts("a", "b")))
    assert source["status"] == "partial"
    backend.respond = spoil()
    answer = server.post(set_path(source, "/continue"))
    assert answer["rerun"] == [{"node_key": "sum", "reason": "invalid_output", "runs": 1}]
    again = server.wait(answer)
    assert (again["status"], again["cost_usd"]) == ("succeeded", CALL)
