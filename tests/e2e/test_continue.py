"""Continuing what did not succeed, and rerunning on another version."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from flows import APPROVAL, CALL, TWO_STEPS, await_counts, flow, nodes_of, set_path, spoil, start, step, texts


@pytest.fixture
def partial(server, backend):
    """A finished run set of a, b and c, in which `polish` failed for b and c. The backend has recovered."""
    backend.respond = spoil("b", "c")
    run_set = server.wait(start(server, TWO_STEPS, texts("a", "b", "c")))
    backend.respond = spoil()
    backend.calls.clear()
    return run_set


def code_of(server, path, body=None, status=409):
    return server.post(path, body, status=status)["error"]["code"]


def test_a_continuation_buys_only_what_did_not_succeed(server, backend, partial):
    server.publish(flow(other=step("a later version")))
    answer = server.post(set_path(partial, "/continue"))
    assert answer | {"run_set_id": None} == {
        "run_set_id": None,
        "source_run_set_id": partial["id"],
        "existing": False,
        "runs": 2,
        "inherited_nodes": 2,
        "rerunning_nodes": 2,
        "skipped_runs": 1,
        "held_runs": 0,
        "rerun": [{"node_key": "polish", "reason": "invalid_output", "runs": 2}],
    }
    again = server.wait(answer)
    assert (again["status"], again["batch_id"], again["workflow_version"]) == ("succeeded", None, 1)
    assert sorted(call.prompt for call in backend.calls) == ["polish echo: draft b", "polish echo: draft c"]
    assert again["cost_usd"] == 2 * CALL

    run, payer = server.runs(again)[0], server.runs(partial)[1]["id"]
    draft = nodes_of(run)["draft"]
    assert (run["custom_id"], draft["cost_usd"], draft["inherited_from_run_id"]) == ("b", 0, payer)
    assert server.get(f"/v1/runs/{run['id']}/nodes/draft/attempts")["attempts"][0]["from_run_id"] == payer
    assert server.post(set_path(partial, "/continue")) == answer | {"existing": True}
    assert code_of(server, set_path(again, "/continue")) == "nothing_to_continue"


def test_an_item_is_continued_once_however_it_is_asked_for(server, backend, partial):
    a, b, _ = (f"/v1/runs/{run['id']}/continue" for run in server.runs(partial))
    paths = [set_path(partial, "/continue"), b] * 5
    with ThreadPoolExecutor(len(paths)) as pool:
        answers = list(pool.map(server.post, paths))
    made = [answer for answer in answers if not answer["existing"]]
    assert {answer["run_set_id"] for answer in answers} == {answer["run_set_id"] for answer in made}
    assert sorted(line["custom_id"] for answer in made for line in server.output(server.wait(answer))) == [
        "b",
        "c",
    ]
    assert len(backend.calls) == 2
    assert code_of(server, a) == "nothing_to_continue"


def test_a_run_can_be_continued_before_its_set_has_ended(server):
    batch = start(server, APPROVAL, texts("a", "b"))
    await_counts(server, batch, parked=2)
    run = f"/v1/runs/{server.runs(batch)[0]['id']}"
    for path in (f"{run}/continue", set_path(batch, "/continue"), set_path(batch, "/rerun")):
        assert code_of(server, path) == "still_running"
    server.post(f"{run}/cancel")
    assert await_counts(server, server.post(f"{run}/continue"), parked=1)["cost_usd"] == 0

    server.post(set_path(batch, "/cancel"))
    rest = server.post(set_path(server.wait(batch), "/continue"))
    assert [run["custom_id"] for run in server.runs(rest)] == ["b"]


def test_a_rerun_gives_its_price_and_then_runs_what_changed(server, backend, partial):
    server.publish(flow(draft=TWO_STEPS["nodes"]["draft"], polish=step("shorten ${nodes.draft.output}")))
    quote = server.post(set_path(partial, "/rerun"), {"dry_run": True})
    assert (quote["run_set_id"], quote["rerun_steps"], quote["carried_steps"]) == (
        None,
        ["polish"],
        ["draft"],
    )
    assert (quote["runs"], quote["estimated_cost_usd"], backend.calls) == (3, 0.00036, [])

    answer = server.post(set_path(partial, "/rerun"))
    rerun = server.wait(answer)
    assert (rerun["status"], rerun["workflow_version"], rerun["cost_usd"]) == ("succeeded", 2, 0.00036)
    assert sorted(call.prompt for call in backend.calls) == [f"shorten echo: draft {name}" for name in "abc"]
    assert server.post(set_path(partial, "/rerun"), {"version": 2}) == answer | {"existing": True}

    forced = server.post(set_path(rerun, "/rerun"), {"from": ["draft"], "dry_run": True})
    assert (forced["rerun_steps"], forced["carried_steps"]) == (["draft", "polish"], [])
    assert code_of(server, set_path(rerun, "/rerun"), {"from": ["drat"]}, 400) == "unknown_node"


def test_a_rerun_carries_over_what_continuations_bought(server, backend, partial):
    backend.respond = spoil("c")
    second = server.wait(server.post(set_path(partial, "/continue")))
    backend.respond = spoil()
    server.wait(server.post(set_path(second, "/continue")))
    backend.calls.clear()

    server.publish(flow(**TWO_STEPS["nodes"], title=step("title ${nodes.polish.output}")))
    answer = server.post(set_path(partial, "/rerun"))
    assert (answer["runs"], answer["rerun_steps"], answer["estimated_cost_usd"]) == (3, ["title"], 0.00036)
    assert (server.wait(answer)["status"], len(backend.calls)) == ("succeeded", 3)


def test_a_rerun_follows_changed_assets_and_leaves_out_inputs_that_no_longer_fit(server, backend):
    document = flow(say=step("${assets.policy[input.text]}")) | {"assets": {"policy": {"key": "text"}}}
    server.publish_assets("flow", {"policy": {"a": "A", "b": "B", "long": "C"}})
    source = server.wait(start(server, document, texts("a", "b", "long")))
    server.publish_assets("flow", {"policy": {"a": "A", "b": "new B", "long": "C"}})
    document["input"]["schema"]["properties"]["text"]["maxLength"] = 1
    server.publish(document)

    answer = server.post(set_path(source, "/rerun"))
    assert (answer["excluded"], answer["steps"]) == (1, [{"node_key": "say", "rerun": 1, "carried": 1}])
    assert [line["nodes"]["say"]["body"] for line in server.output(server.wait(answer))] == [
        "echo: A",
        "echo: new B",
    ]
    assert len(backend.calls) == 4
