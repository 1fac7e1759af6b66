"""What the lists and views say about versions, files, steps in flight and questions."""

import json

from flows import ASK, ECHO, HELLO, ONE_STEP, TONED, set_path, start, texts
from harness import backend_config, eventually, workflow_lines


def test_lists_give_the_version_in_use_beside_the_newest(server):
    for text in ("one", "two"):
        server.publish(ECHO | {"description": text})
        server.publish_assets("kb", {"tone": text})

    def versions():
        rows = server.get("/v1/workflows")["data"] + server.get("/v1/assets")["bundles"]
        return [(row["version_in_use"], row["latest_version"]) for row in rows]

    assert versions() == [(2, 2)] * 2
    for withdrawn, in_use in [(2, 1), (1, None)]:
        server.delete(f"/v1/workflows/echo/{withdrawn}")
        server.delete(f"/v1/assets/kb/{withdrawn}")
        assert versions() == [(in_use, 2)] * 2


def test_a_workflow_says_which_of_its_assets_are_missing(server):
    [missing] = server.post("/v1/workflows", {"document": json.dumps(TONED)}, 201)["missing_assets"]
    assert "needs the bundle `toned`" in missing
    server.publish_assets("toned", {"other": "x"})
    assert server.get("/v1/workflows/toned/1")["missing_assets"] == [
        "asset `tone` is not in the bundle `toned`"
    ]
    server.publish_assets("toned", {"tone": "x"})
    assert server.get("/v1/workflows/toned/1")["missing_assets"] == []


def test_run_sets_keep_their_files_name_and_are_found_by_it(server):
    server.publish(ECHO)
    content = json.dumps(workflow_lines("echo", HELLO)[0]).encode()
    file = server.sdk.files.create(file=("March_Tickets.jsonl", content), purpose="batch")
    march = server.create_batch(file.id)
    server.delete(f"/v1/files/{file.id}")
    server.wait(march)
    rerun = server.post(set_path(march, "/rerun"), {"from": ["say"]})
    other = start(server, ONE_STEP, texts("a"))
    assert [server.run_set(each)["filename"] for each in (march, rerun)] == ["March_Tickets.jsonl"] * 2

    def found(text, api=server):
        return [row["id"] for row in api.list_all("/v1/run-sets", f"search={text}")]

    assert found("h_tick") == found("ECH") == [rerun["run_set_id"], march["run_set_id"]]
    assert found(other["id"]) == found(other["run_set_id"]) == found("flow") == [other["run_set_id"]]
    assert found("%25") == found("e_ho") == []
    assert found("march", tenant := server.new_account()) == found(other["id"], tenant) == []


def test_a_step_in_flight_is_running_while_others_queue_for_it(start_server, backend):
    server = start_server(backend_config(backend.url, max_in_flight=2))
    backend.hold()
    batch = start(server, ONE_STEP, texts(*"abcde"))
    asked = {call.last_message for call in backend.await_calls(2)}
    wanted = {name: "running" if name in asked else "ready" for name in "abcde"}
    eventually(lambda: {run["custom_id"]: run["nodes"][0]["status"] for run in server.runs(batch)} == wanted)
    backend.release()


def test_a_question_lists_the_values_of_its_one_of(server):
    validators = [{"type": "one_of", "values": ["keep", 2]}]
    step = ASK["nodes"]["approve"] | {"output": {"validators": validators}}
    start(server, ASK | {"nodes": {"approve": step}}, HELLO)
    [parked] = eventually(lambda: server.get("/v1/parked")["data"])
    run = f"/v1/runs/{parked['run_id']}"
    schema = {"type": "string", "enum": ["keep", "2"]}
    assert parked["output_schema"] == server.get(run)["nodes"][0]["output_schema"] == schema
    assert server.post(f"{run}/nodes/approve/resume", {"output": "2"})["nodes"][0]["output"] == 2
