"""Looking through a job's table a stretch at a time, and downloading it with all its inputs."""

import csv
import io
import json
from collections import Counter
from urllib.parse import urlencode

import pytest

from flows import ASK, flow, set_path, step
from harness import eventually, openai_error

SAY = flow(say=step("${input.text}"))
COPY = flow(copy={"value": {"kind": "${input.text}"}}, count={"scope": "set", "value": "${set.succeeded}"})


def submit_table(server, content):
    return server.create_batch(server.upload(content.encode(), "in.csv"), workflow="flow")


def stretch(api, subject, status=200, where=None, **query):
    return api.get(
        set_path(subject, "/rows?" + urlencode(query | {"where": json.dumps(where or {})})), status
    )


def stretches(api, subject, **query):
    found = [stretch(api, subject, **query)]
    while found[-1]["next"] is not None:
        found.append(stretch(api, subject, **query, **{"from": found[-1]["next"]}))
    return found


def cells(api, subject, **query):
    return [row["cells"] for one in stretches(api, subject, **query) for row in one["rows"]]


def counts(found):
    return {column["name"]: column["counts"] for column in found["columns"]}


def downloaded(api, subject):
    """The filled cells of each row."""
    text = api.expect(200, "GET", set_path(subject, "/output?format=csv&whole=true&all_inputs=true")).body
    return [{k: v for k, v in row.items() if v} for row in csv.DictReader(io.StringIO(text.decode()))]


def test_rows_are_those_of_the_download_with_each_items_latest_result(server, backend):
    server.publish(SAY)
    backend.respond = lambda call: openai_error(400) if call.last_message == "b" else "first"
    first = server.wait(submit_table(server, "text,status,Note\na,x,Größe\nb,x,\na,y,\n,y,no text\n"))
    assert counts(stretch(server, first))["status"] == {"succeeded": 2, "failed": 2}
    assert [row["custom_id"] for row in cells(server, first, search="say: backend_refused")] == ["2"]
    backend.respond = lambda call: "second"
    later = server.wait(server.post(set_path(first, "/continue"), {}))

    found = stretch(server, first)
    assert found == stretch(server, later)
    assert cells(server, first, limit=1) == downloaded(server, first)
    assert [(column["name"], column["kind"]) for column in found["columns"]] == [
        ("custom_id", "id"),
        *((name, "input") for name in ("text", "input.status", "Note")),
        ("say", "answer"),
        ("status", "status"),
        ("error", "error"),
    ]
    assert counts(found)["say"] == {"first": 2, "second": 1}
    assert server.get(f"/v1/runs/{found['rows'][1]['run_id']}")["run_set_id"] == later["id"]

    def ids(**query):
        return [row["custom_id"] for row in cells(server, first, **query)]

    assert (ids(search="GRÖ"), ids(search="SECOND"), ids(search=".*")) == (["1"], ["2"], [])
    assert (ids(search='column "text"'), ids(search="is empty")) == (["4"], ["4"])
    assert ids(where={"say": "first", "input.status": "y"}) == ["3"]
    assert (ids(where={"say": ""}), ids(where={"absent": "x"})) == (["4"], [])
    assert stretch(server, first, **{"from": 99})["next"] is None

    stretch(server, first, 400, where={"say": 1})
    stretch(server, first, 400, search="x" * 501)
    stretch(server.new_account(), first, 404)
    server.delete(set_path(first))
    stretch(server, first, 409)


@pytest.mark.sqlite_only
def test_a_request_reads_a_bounded_stretch_and_the_stretches_add_up(server):
    server.publish(COPY)
    kinds = [f"k{n % 7}" for n in range(20_300)]
    run_set = server.wait(submit_table(server, "text\n" + "\n".join(kinds)))
    found = stretches(server, run_set, limit=0)
    assert [(one["next"], one["matched"], one["rows"]) for one in found] == [
        (20_000, 20_000, []),
        (None, 300, []),
    ]
    assert sum((Counter(counts(one)["copy.kind"]) for one in found), Counter()) == Counter(kinds)
    assert counts(found[0])["custom_id"] is None
    assert found[0]["set_run_id"] == run_set["set_run"]["id"]
    assert [row["custom_id"] for row in cells(server, run_set, search="20299")] == ["20299"]


def test_a_result_block_shapes_the_rows_and_an_items_rows_stay_together(server):
    nodes = {"part": {"for_each": {"in": "input.parts", "max": 5}, "value": "${each.value}"}}
    result = {"rows_from": ["part"], "columns": {"of": "input.name", "part": "nodes.part.output"}}
    server.publish({"name": "flow", "nodes": nodes, "result": result})
    run_set = server.wait(
        server.submit("flow", [{"name": "x", "parts": list("abc")}, {"name": "y", "parts": ["d"]}])
    )
    assert [one["matched"] for one in stretches(server, run_set, limit=2)] == [3, 1]
    assert cells(server, run_set) == downloaded(server, run_set)


def test_batch_lines_show_their_inputs_and_a_row_without_a_result_is_pending(server):
    server.publish(ASK)
    batch = server.submit("ask", {"one": {"text": "a"}, "two": {"text": "é" * 300, "more": [1]}})
    parked = eventually(lambda: len(found := server.get("/v1/parked")["data"]) == 2 and found, "two parks")
    run = next(one["run_id"] for one in parked if one["custom_id"] == "one")
    server.post(f"/v1/runs/{run}/nodes/approve/resume", {"output": "yes"})
    eventually(lambda: server.run_set(batch)["completed"] == 1, "the first run's end")

    ended = {"custom_id": "one", "text": "a", "approve": "yes", "status": "succeeded"}
    pending = {"custom_id": "two", "text": "é" * 300, "more": "[1]", "status": "pending"}
    assert downloaded(server, batch) == [ended, pending]
    assert cells(server, batch) == [ended, pending | {"text": "é" * 200 + "…"}]
    assert stretch(server, batch)["running"]
    plain = server.expect(200, "GET", set_path(batch, "/output?format=csv")).body
    assert plain.decode().split() == ["custom_id,approve,status,error", "one,yes,succeeded,"]


def test_an_ordinary_batch_has_its_requests_beside_its_answers(server, backend):
    backend.respond = lambda call: "Hello"
    body = {"model": "otium-small", "messages": [{"role": "user", "content": "Hi"}]}
    line = {"custom_id": "a", "method": "POST", "url": "/v1/chat/completions", "body": body}
    run_set = server.wait(server.create_batch(server.upload(json.dumps(line).encode())))
    (row,) = cells(server, run_set)
    assert (row["response"], json.loads(row["messages"])) == ("Hello", body["messages"])
    assert downloaded(server, run_set) == [row]
