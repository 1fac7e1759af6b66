"""Every limit in docs/api.md, just under and far over; and clients that are slow or idle."""

import json
import os
import resource
import socket
from contextlib import ExitStack, suppress

import psutil
import pytest

from containment import assert_peak_memory_below
from flows import ASK, ECHO, HELLO, LOOKUP, model_step, said
from harness import Reply, chat_completion, eventually, workflow_lines
from probes import FORM_END, begin_request, begin_upload, peak_memory, refusal, response_on

MIB = 1 << 20
GIB = 1 << 30
on_one_store = pytest.mark.sqlite_only
full_size = pytest.mark.skipif(not os.environ.get("FULL_SIZE"), reason="writes gigabytes: set FULL_SIZE=1")


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def findings(server, document):
    return {finding["code"] for finding in server.post("/v1/workflows", document, 422)["diagnostics"]}


def refused_batch(server, content):
    """Gives the first fault's code and message."""
    fault = server.create_batch(server.upload(content), status=400)["error"]["errors"][0]
    return fault["code"], fault["message"]


def test_document_size(server):
    document = json.dumps(ECHO).ljust(MIB)
    assert server.publish(document)["version"] == 1
    assert server.get("/v1/workflows/echo/1")["document"] == document
    for path, body in [
        ("/v1/workflows", document + " "),
        ("/v1/workflows/validate", {"document": document + " "}),
        ("/v1/workflows/test", {"document": document, "tests": document + " "}),
    ]:
        assert "1 MiB" in server.post(path, body, 413)["error"]["message"]


@on_one_store
def test_document_steps_depth_and_aliases(server):
    def with_steps(count):
        return json.dumps({"name": "wide", "nodes": {f"s{n}": model_step() for n in range(count)}})

    def with_field(text):
        step = f"{{target: {{product: otium-small}}, body: {{messages: [{{role: user, content: a}}], extra: {text}}}}}"
        return f"name: deep\nnodes:\n  say: {step}\n"

    def with_aliases(levels):
        rows = [f"&a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(levels)]
        return with_field(f"[&a0 x, {', '.join(rows)}]")

    assert len(server.run(with_steps(256), HELLO)[0]["nodes"]) == 256
    assert findings(server, with_steps(257)) == findings(server, with_steps(7000)) == {"too_many_steps"}
    server.publish(with_field("[" * 60 + "]" * 60))  # below four levels of the document's own
    for depth in (61, 400_000):
        assert findings(server, with_field("[" * depth + "]" * depth)) == {"too_deep"}
    server.publish(with_aliases(5))  # 74,727 nodes
    assert findings(server, with_aliases(30)) == {"too_many_aliases"}


def test_bundle_size_and_keys(server):
    def publish(assets):
        return server.request("POST", "/v1/assets", {"bundle": "kb", "assets": assets})

    room = 8 * MIB - len('{"a":""}')
    assert publish({"a": "x" * room}).json["version"]["bytes"] == 8 * MIB
    assert len(server.get("/v1/assets/kb/1")["assets"]["a"]) == room
    assert publish({"a": dict.fromkeys(range(50_000), "x")}).json["version"]["keys"] == 50_000
    for assets in (
        {"a": "x" * (room + 1)},
        *({"a": dict.fromkeys(range(n), "x")} for n in (50_001, 500_000)),
    ):
        assert refusal(publish(assets)) == (413, "bundle_too_large")


def test_line_size_and_depth(server):
    server.publish({"name": "echo", "nodes": {"say": model_step("fixed")}})

    def line(item, size=0):
        return json.dumps(workflow_lines("echo", [item])[0]).encode().ljust(size) + b"\n"

    long = line({"text": "x" * (16 * MIB - 100)}, 16 * MIB)
    deep = line({"text": nested(125)})  # below the line, `otium` and `input`
    for content in (long, deep):
        assert server.wait(server.create_batch(server.upload(content)))["status"] == "succeeded"
    assert "16 MiB" in refused_batch(server, b" " + long)[1]
    for content in (line({"text": nested(126)}), b'{"a":' + b"[" * MIB):
        assert "128" in refused_batch(server, content)[1]


def upload_one_line(server, size):
    with begin_upload(server, size) as link:
        for sent in range(0, size, MIB):
            link.sendall(b"x" * min(MIB, size - sent))
        link.sendall(FORM_END)
        return response_on(link)


@pytest.mark.slow
@on_one_store
@pytest.mark.parametrize("size", [200 * MIB, pytest.param(2 * GIB, marks=full_size)])
def test_a_line_far_too_long_is_refused_in_bounded_memory(server, size):
    file = upload_one_line(server, size).json
    assert file["bytes"] == size
    assert "16 MiB" in server.create_batch(file["id"], status=400)["error"]["message"]
    assert_peak_memory_below(peak_memory(server), 150 * MIB)


@pytest.mark.slow
@on_one_store
@full_size
def test_a_file_one_byte_too_large(server):
    assert refusal(upload_one_line(server, 2 * GIB + 1)) == (413, "file_too_large")


@pytest.mark.slow
@on_one_store
def test_line_count(server):
    server.publish(ECHO)
    lines = b"".join(
        b'{"custom_id":"%x","otium":{"workflow":"echo","input":{}}}\n' % n for n in range(2_000_001)
    )
    assert refused_batch(server, lines)[0] == "too_many_lines"
    just_enough = server.upload(lines[lines.index(b"\n") + 1 :])
    assert server.post("/v1/batches/estimate", {"input_file_id": just_enough})["runs"] == 2_000_000


@on_one_store
@pytest.mark.parametrize(
    ("path", "limit"),
    [("/v1/files", "2 GiB"), ("/v1/workflows", "1 MiB"), ("/v1/assets", "8 MiB"), ("/v1/batches", "1 MiB")],
)
def test_a_body_declared_far_too_large_is_refused_unread(server, path, limit):
    with begin_request(server, "POST", path, {"Content-Length": 3 * GIB}) as link:
        response = response_on(link)
    assert refusal(response) == (413, "request_too_large") and limit in response.text


@on_one_store
def test_an_endless_chunked_body_is_cut_off(server):
    with begin_request(server, "POST", "/v1/assets", {"Transfer-Encoding": "chunked"}) as link:
        for _ in range(300):
            link.sendall(b"%x\r\n%b\r\n" % (MIB, b" " * MIB))
        assert refusal(response_on(link)) == (413, "request_too_large")
    assert_peak_memory_below(peak_memory(server), 150 * MIB)


@pytest.mark.slow
def test_answer_sizes(server, backend, receiver):
    text = "x" * (16 * MIB - 1000)
    backend.script(chat_completion(text))
    assert said(server.run(ECHO, HELLO)[0]) == text
    server.post("/v1/tools", {"name": "crm", "url": receiver.url})
    receiver.script({"text": text})
    assert server.run(LOOKUP, HELLO)[0]["nodes"]["find"]["body"] == {"text": text}

    backend.respond = receiver.respond = lambda call: Reply({"text": text * 3})
    for document in (ECHO, LOOKUP):
        [line] = server.run(document, HELLO)
        [step] = server.get(f"/v1/runs/{line['run_id']}")["nodes"]
        assert (step["status"], step["cost_usd"]) == ("failed", 0) and "16 MiB" in step["detail"]

    server.publish(ASK)
    batch = server.submit("ask", HELLO)
    [parked] = eventually(lambda: server.get("/v1/parked")["data"])
    path = f"/v1/runs/{parked['run_id']}/nodes/approve/resume"
    assert "16 MiB" in server.post(path, {"output": text * 3}, 413)["error"]["message"]
    server.post(path, {"output": text})
    assert server.output(server.wait(batch))[0]["nodes"]["approve"]["body"] == text


@on_one_store
def test_slow_and_idle_connections_keep_nobody_out(server):
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with ExitStack() as links:
        for number in range(2500):  # more than the server keeps
            link = links.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            if number % 2:
                link.sendall(b"GET /v1/account HTTP/1.1\r\nHo")
        for _ in range(200):  # more than it has threads
            links.enter_context(begin_request(server, "POST", "/v1/assets", {"Content-Length": MIB})).send(
                b"{"
            )
        assert server.run(ECHO, HELLO)[0]["status"] == "succeeded"
        assert psutil.Process(server.pid).num_fds() < 2200
    eventually(lambda: psutil.Process(server.pid).num_fds() < 100, "the connections to be closed")


@on_one_store
def test_one_account_cannot_fill_the_memory_with_unfinished_requests(server):
    other = server.new_account()
    bundle = {"bundle": "kb", "assets": {"a": "x" * 4 * MIB}}
    with ExitStack() as links:
        # A request that is refused gives its memory back, and any of them may be the one that meets the limit.
        def is_refused_after_one_more():
            link = links.enter_context(
                begin_request(server, "POST", "/v1/assets", {"Content-Length": 32 * MIB})
            )
            with suppress(OSError):
                link.sendall(b" " * (2 * MIB))
            return server.post("/v1/assets", bundle, 503)

        for _ in range(7):
            link = links.enter_context(
                begin_request(server, "POST", "/v1/assets", {"Content-Length": 32 * MIB})
            )
            link.sendall(b" " * (16 * MIB))
        assert eventually(is_refused_after_one_more)["error"]["code"] == "too_many_large_requests"
        assert server.post("/v1/api-keys") and other.post("/v1/assets", bundle)
    eventually(lambda: server.post("/v1/assets", bundle))
