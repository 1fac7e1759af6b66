"""Publishing, retiring and restoring workflows."""

import json
from concurrent.futures import ThreadPoolExecutor

from flows import ECHO, HELLO, model_step, said
from probes import refusal

DOCUMENT = """\
name: greet
description: Says “hello”.
nodes:
  say:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "first ${input.text}" }] }
"""


def test_only_a_change_makes_a_version(server):
    first = server.post("/v1/workflows", DOCUMENT, 201)
    assert (first["ok"], first["created"], first["version"]["version"]) == (True, True, 1)
    saved_on_windows = "\ufeff# a comment\r\n" + DOCUMENT.replace("\n", "\r\n")
    for same in (DOCUMENT, {"document": DOCUMENT}, saved_on_windows):
        assert server.post("/v1/workflows", same, 200) == first | {"created": False}

    changed = DOCUMENT.replace("first", "second")
    assert server.post("/v1/workflows?dry_run=true", changed)["created"]
    assert server.get("/v1/workflows/greet/latest")["document"] == DOCUMENT
    assert [server.publish(document)["version"] for document in (changed, DOCUMENT)] == [2, 3]
    assert server.get("/v1/workflows/greet/2")["document"] == changed


def test_publishing_at_the_same_moment_makes_one_version(server):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: server.post("/v1/workflows", DOCUMENT), range(8)))
    assert sorted(answer["created"] for answer in answers) == [False] * 7 + [True]


def test_a_rejected_document_gets_all_its_findings_and_is_not_stored(server):
    broken = DOCUMENT.replace("otium-small", "otium-smal").replace("description", "descripton")
    for path in ("/v1/workflows", "/v1/workflows/validate"):
        answer = server.post(path, broken, 422)
        assert (answer["ok"], answer["error"]["code"]) == (False, "invalid_workflow")
        found = [(finding["code"], finding["line"]) for finding in answer["diagnostics"]]
        assert found == [("unknown_key", 2), ("unknown_product", 5)]
    for unreadable in (b"", DOCUMENT.encode("utf-16"), b"[1, 2]"):
        assert server.post("/v1/workflows", unreadable, 422)["diagnostics"]
    assert server.post("/v1/workflows/validate", json.dumps(ECHO))["summary"]["nodes"] == 1
    assert server.list_all("/v1/workflows") == []


def test_retiring_stops_new_batches_only(server, backend):
    server.publish(DOCUMENT)
    server.publish(DOCUMENT.replace("first", "second"))
    backend.hold()
    under_way = server.submit("greet", HELLO)
    assert server.delete("/v1/workflows/greet/2")["status"] == "retired"
    backend.release()
    assert said(server.output(server.wait(under_way))[0]) == "echo: second hello"

    assert server.submit("greet@2", HELLO, status=400)["error"]["code"] == "workflow_retired"
    assert server.run_set(server.submit("greet", HELLO))["workflow_version"] == 1
    again = server.post("/v1/workflows", DOCUMENT.replace("first", "second"), 200)
    assert (again["version"]["version"], again["version"]["status"]) == (2, "retired")

    assert server.post("/v1/workflows/greet/2/restore")["status"] == "published"
    assert server.run_set(server.submit("greet", HELLO))["workflow_version"] == 2


def test_lists_page(server):
    for name, prompt in [("b", "1"), ("a", "1"), ("c", "1"), ("a", "2"), ("a", "3")]:
        server.publish({"name": name, "nodes": {"say": model_step(prompt)}})

    def ids(path):
        page = server.get(path)
        return [entry["id"] for entry in page["data"]], page["has_more"]

    assert ids("/v1/workflows?limit=2") == (["a", "b"], True)
    assert ids("/v1/workflows?limit=2&after=b") == (["c"], False)
    assert ids("/v1/workflows/a?limit=2") == (["a@3", "a@2"], True)
    assert ids("/v1/workflows/a?after=a@2") == (["a@1"], False)


def test_what_is_not_there_is_named(server):
    server.publish(DOCUMENT)
    assert "Did you mean `greet`?" in server.get("/v1/workflows/gret", 404)["error"]["message"]
    assert "its newest is 1" in server.get("/v1/workflows/greet/7", 404)["error"]["message"]
    assert refusal(server.request("GET", "/v1/workflows/greet/one")) == (400, "invalid_parameter")
    assert refusal(server.request("GET", "/v1/workflows/%ff")) == (400, "invalid_url")
