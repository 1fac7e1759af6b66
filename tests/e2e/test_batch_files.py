"""What is refused at the door, and files as people really save them."""

import gzip
import json

from flows import APPROVAL, ONE_STEP, flow, step, texts
from harness import workflow_lines


def line(custom_id, workflow="flow", text="x"):
    return json.dumps(workflow_lines(workflow, {custom_id: {"text": text}})[0], ensure_ascii=False) + "\n"


def request(custom_id, model="otium-small", url="/v1/chat/completions"):
    return json.dumps({"custom_id": custom_id, "url": url, "body": {"model": model, "messages": []}}) + "\n"


def refusal(server, content):
    file = server.upload(content if isinstance(content, bytes) else content.encode())
    return server.create_batch(file, status=400)["error"]


# The file, the line at fault, the code, and words of the message.
REFUSED = [
    ("", None, "empty_file", "no lines"),
    ("\ufeff\r\n  \n", None, "empty_file", "no lines"),
    (line("a") + '{"custom_id": oops}\n', 2, "invalid_json_line", "not JSON"),
    (line("a") + line("b")[:-9], 2, "invalid_json_line", "not JSON"),
    (line("a").encode("utf-16"), 1, "invalid_json_line", "UTF-16"),
    ((line("a") + line("b")).encode("utf-16-be"), 1, "invalid_json_line", "Save it as UTF-8"),
    ((line("a") + line("b", text="café")).encode("latin-1"), 2, "invalid_json_line", "not UTF-8 at byte"),
    (gzip.compress(line("a").encode()), 1, "invalid_json_line", "compressed"),
    (f"[{line('a').strip()}]", 1, "invalid_json_line", "JSON array"),
    (json.dumps([json.loads(line("a"))], indent=2), 1, "invalid_json_line", "JSON array"),
    (json.dumps(json.loads(line("a")), indent=2), 1, "invalid_json_line", "pretty-printed"),
    (line("a").strip() + ",\n" + line("b"), 1, "invalid_json_line", "no comma"),
    ('{"a":' * 200 + "1" + "}" * 200, 1, "invalid_json_line", "128 levels"),
    (line("a") + line("b", text="x" * (16 << 20)), 2, "line_too_long", "16 MiB"),
    ('{"otium": {"workflow": "flow", "input": {}}}', 1, "missing_custom_id", "no `custom_id`"),
    (line(7), 1, "missing_custom_id", "string"),
    (line("pear") + "\n" + line("pear"), 3, "duplicate_custom_id", "Lines 1 and 3"),
    (line("a") + request("b"), 2, "mixed_lines", "line 1 is a workflow line"),
    (line("a") + line("b", "gate"), 2, "mixed_workflows", "`gate`"),
    ('{"custom_id": "a", "otium": {"workflow": "flow"}}', 1, "missing_input", "otium.input"),
    (line("a", "nothing") + line("b", "nothing"), 1, "unknown_workflow", "nothing"),
    (line("a", "flow@9"), 1, "unknown_workflow", "9"),
    (line("a", "old@1"), 1, "workflow_retired", "old@1"),
    (request("a") + request("b", model="gpt-x"), 2, "unknown_product", "otium-small"),
    (request("a", url="/v1/embeddings"), 1, "url_mismatch", "/v1/embeddings"),
    (line("a", "styled"), 1, "missing_assets", "`tone`"),
    (line("a", "slow"), 1, "window_too_short", "24h"),
    (line("a", "gate"), 1, "expiry_too_short", "24h"),
    (line("a", text=5), 1, "invalid_input", "text"),
]


def test_each_refusal_names_its_line_and_creates_nothing(server, backend):
    long = {"estimate": {"p50": "1h", "p95": "30h"}}
    gate = {"external": {"request": {}, "timeout": "2d"}} | long
    server.publish(ONE_STEP)
    server.publish(ONE_STEP | {"name": "old"})
    server.delete("/v1/workflows/old/1")
    server.publish(flow(say=step("${assets.tone}")) | {"name": "styled", "assets": {"tone": {}}})
    server.publish(flow(say=step("hi") | long) | {"name": "slow"})
    server.publish(flow(draft=APPROVAL["nodes"]["draft"], ask=gate) | {"name": "gate"})

    for content, number, code, words in REFUSED:
        error = refusal(server, content)
        (fault,) = error["errors"]
        assert (error["code"], fault["code"], fault["line"]) == (code, code, number), content[:200]
        assert words in fault["message"]
    assert (server.get("/v1/run-sets")["data"], server.get("/v1/account")["reserved_usd"]) == ([], 0)
    assert backend.calls == []
    assert server.submit("slow", texts("a"), window="7d")["completion_window"] == "7d"


def test_a_late_fault_undoes_what_was_stored_and_a_hundred_are_listed(server):
    server.publish(ONE_STEP)
    error = refusal(server, "".join(line(str(n)) for n in range(9000)) + "{oops\n" * 150)
    assert [fault["line"] for fault in error["errors"]] == list(range(9001, 9101))
    assert server.get("/v1/batches")["data"] == []
    assert [item["status"] for item in server.run(ONE_STEP, texts("a"))] == ["succeeded"]


def test_the_request_itself_is_checked(server):
    file = server.upload(request("a", url="").encode())
    for fields, code in [
        ({"completion_window": "3h"}, "invalid_completion_window"),
        ({"endpoint": "/v1/images/edits"}, "invalid_endpoint"),
        ({"metadata": {"n": 1}}, "invalid_parameter"),
        ({"output_expires_after": {"anchor": "created_at", "seconds": 5}}, "invalid_parameter"),
    ]:
        assert server.create_batch(file, status=400, **fields)["error"]["code"] == code
    assert server.new_account().create_batch(file, status=404)["error"]["code"] == "file_not_found"


def test_marks_line_ends_and_blank_lines_change_nothing(server):
    server.publish(ONE_STEP)
    first, second = line("a", text="one\u2028line\u0085"), line("b", "flow@1", text="y" * (3 << 20))
    content = "\ufeff" + first.replace("\n", "\r\n") + "\r\n \t\n" + second.strip()
    run_set = server.wait(server.create_batch(server.upload(content.encode())))
    output = server.request("GET", f"/v1/run-sets/{run_set['id']}/output").text
    bodies = [json.loads(text)["nodes"]["say"]["body"] for text in output.splitlines()]
    assert bodies == ["echo: one\u2028line\u0085", "echo: " + "y" * (3 << 20)]


def test_digits_and_text_reach_the_model_as_typed(server, backend):
    server.publish({"name": "flow", "nodes": {"say": step("${input.id} ${input.p} ${input.text}")}})
    item = '{"id": 12345678901234567890, "p": 0.70, "text": "\\"${assets.tone}\\""}'
    content = f'{{"custom_id": "a", "otium": {{"workflow": "flow", "input": {item}}}}}'
    server.wait(server.create_batch(server.upload(content.encode())))
    assert backend.calls[0].prompt == '12345678901234567890 0.70 "${assets.tone}"'

    content = request("a").replace('"messages"', '"seed": 9007199254741001, "top_p": 0.70, "messages"')
    backend.script("fine")
    server.wait(server.create_batch(server.upload(content.encode())))
    assert b'"seed":9007199254741001,"top_p":0.70' in backend.calls[1].body
