"""One account's requests, replies, webhooks and damaged run sets harm no other account, and take bounded memory."""

import http.client
import json
import socket
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from containment import (
    DAMAGE,
    DAMAGED_RUN,
    MEMORY_BOUND_BYTES,
    UNCOMPILABLE_PLAN,
    assert_peak_memory_below,
    assert_within_memory_bound,
    damage,
)
from flows import ASK, ECHO, HELLO, LOOKUP, model_step, texts
from harness import Api, Reply, backend_config, chat_completion, eventually, workflow_lines
from harness.waiting import PATIENCE_SECONDS
from probes import begin_request, peak_memory, refusal, response_on

MIB = 1 << 20
MAX_JSON_VALUES = 1 << 20
on_one_store = pytest.mark.sqlite_only


def assert_serves(server, account):
    for probe in ("/healthz", "/readyz", "/metrics"):
        Api(server.url, None).expect(200, "GET", probe)
    assert account.run(ECHO, HELLO)[0]["status"] == "succeeded"


def zeros(count):
    return b"[" + b"0," * (count - 1) + b"0]"


# Replies


def attempts_path(line, step):
    return f"/v1/runs/{line['run_id']}/nodes/{step}/attempts"


def test_attempts_come_in_pages(server, backend):
    backend.respond = lambda call: "yes" if len(call.json["messages"]) > 1 else "no"
    output = {
        "validators": [{"type": "regex", "pattern": "yes"}],
        "on_invalid": {"retry": 1, "feedback": True},
    }
    each = model_step("${each.value}", for_each={"in": "input.list", "max": 9}, output=output)
    [line] = server.run({"name": "twice", "nodes": {"ask": each}}, [{"list": list("abcde")}])
    path = attempts_path(line, "ask")
    whole = server.get(path)
    assert len(whole["attempts"]) == 10 and not whole["has_more"]

    pages = [server.get(f"{path}?limit=1")]
    while pages[-1]["has_more"]:
        pages.append(server.get(f"{path}?limit=3&after={pages[-1]['attempts'][-1]['id']}"))
    assert [len(page["attempts"]) for page in pages] == [1, 3, 3, 3]
    assert [attempt for page in pages for attempt in page["attempts"]] == whole["attempts"]
    assert {page["cost_usd"] for page in pages} == {whole["cost_usd"]}
    shown = server.ctl("run", "attempts", line["run_id"], "ask", "--limit", 4, "--json").stdout
    assert json.loads(shown)["attempts"] == whole["attempts"][:4]
    for mistake in ("limit=0", "limit=1001", "after=3"):
        assert refusal(server.request("GET", f"{path}?{mistake}")) == (400, "invalid_parameter")


@pytest.mark.slow
@on_one_store
def test_a_gigabyte_of_attempts_is_streamed(start_server):
    server = start_server(arguments=["--backend", "simulated"])
    server.publish_assets("long", {"policy": "x" * 100_000})
    each = model_step("${assets.policy} ${each.value}", for_each={"in": "input.list", "max": 10_000})
    document = {"name": "long", "assets": {"policy": {}}, "nodes": {"ask": each}}
    server.publish(document)
    [line] = server.output(server.wait(server.submit("long", [{"list": list(range(10_000))}]), timeout=900))
    server.restart()  # so that the peak is the replies' alone

    page = server.get(f"{attempts_path(line, 'ask')}?limit=10")
    assert len(page["attempts"]) == 10 and page["has_more"]
    with begin_request(server, "GET", attempts_path(line, "ask")) as link:
        response = http.client.HTTPResponse(link)
        response.begin()
        size, attempts, tail, marker = 0, 0, b"", b'"policy_step"'
        while piece := response.read(MIB):
            size += len(piece)
            attempts += (tail + piece).count(marker)
            tail = (tail + piece)[1 - len(marker) :]
    assert attempts == 10_000 and size > 10_000 * 100_000 and tail.endswith(b"]}\n")
    assert_within_memory_bound(server)


def test_lists_without_pages_are_whole_however_long(server, receiver):
    names = [f"n{number:03}" for number in range(201)]  # more than the server reads at once
    for name in names:
        server.post("/v1/tools", {"name": name, "url": receiver.url})
        server.publish_assets(name, {"a": "b"})
        server.publish_assets(names[0], {"a": name})
    assert [tool["name"] for tool in server.get("/v1/tools")["endpoints"]] == names
    assert [bundle["bundle"] for bundle in server.get("/v1/assets")["bundles"]] == names
    versions = server.get(f"/v1/assets/{names[0]}")["versions"]
    assert [version["version"] for version in versions] == list(range(202, 0, -1))


def test_a_page_of_workflows_with_long_descriptions_ends_early(server):
    names = [f"w{number}" for number in range(10)]
    for name in names:
        server.publish(ECHO | {"name": name, "description": "x" * 1_000_000})
    page = server.get("/v1/workflows")
    assert len(page["data"]) == 9 and page["has_more"]
    listed = server.list_all("/v1/workflows")
    assert [(each["name"], len(each["description"])) for each in listed] == [(n, 1_000_000) for n in names]


# Parsed JSON


def line_of_zeros(count, name="a"):
    return b'{"custom_id":"%b","otium":{"workflow":"echo","input":{"text":"a","list":%b}}}\n' % (
        name.encode(),
        zeros(count),
    )


@on_one_store
def test_a_body_or_a_line_of_millions_of_zeros_is_refused(server):
    server.publish(ECHO)
    error = server.create_batch(server.upload(line_of_zeros(7_500_000)), status=400)["error"]
    assert str(MAX_JSON_VALUES) in error["errors"][0]["message"]

    server.publish(ASK)
    server.submit("ask", HELLO)
    [parked] = eventually(lambda: server.get("/v1/parked")["data"])
    for path in ("/v1/assets", f"/v1/runs/{parked['run_id']}/nodes/approve/resume"):
        response = server.request("POST", path, b'{"output":%b}' % zeros(7_500_000))
        assert refusal(response) == (413, "request_too_large") and str(MAX_JSON_VALUES) in response.text
    assert_within_memory_bound(server)


@on_one_store
def test_a_line_with_as_many_values_as_are_allowed_runs_and_is_read(server):
    server.publish(ECHO)
    batch = server.create_batch(server.upload(line_of_zeros(MAX_JSON_VALUES - 13)))
    assert server.wait(batch)["status"] == "succeeded"
    assert len(server.runs(batch)[0]["input"]["list"]) == MAX_JSON_VALUES - 13
    assert_within_memory_bound(server)


LISTED = {"validators": [{"type": "json_schema", "schema": {"type": "array"}}], "on_invalid": {"retry": 0}}


@on_one_store
@pytest.mark.parametrize("place", ["reply", "model's text", "tool's answer"])
def test_millions_of_zeros_from_a_server_fail_their_step_after_one_call(server, backend, receiver, place):
    many = zeros(7_500_000)
    padded = json.dumps(chat_completion("fine").body).encode()[:-1] + b',"extra":%b}' % many
    document, mock, reply = {
        "reply": (ECHO, backend, Reply(padded)),
        "model's text": (
            ECHO | {"nodes": {"say": model_step(output=LISTED)}},
            backend,
            chat_completion(many.decode()),
        ),
        "tool's answer": (LOOKUP, receiver, Reply(many)),
    }[place]
    mock.respond = lambda call: reply
    server.post("/v1/tools", {"name": "crm", "url": receiver.url})
    [line] = server.run(document, HELLO)
    [step] = line["nodes"].values()
    assert step["status"] == "failed" and str(MAX_JSON_VALUES) in step["detail"] and len(mock.calls) == 1
    assert_within_memory_bound(server)


# Shares


def workflow_test(cases):
    """Each case has a prompt of 100 KB."""
    document = ECHO | {"assets": {"a": {}}, "nodes": {"say": model_step("${assets.a} ${input.text}")}}
    case = {"input": {"text": "a"}, "nodes": {"say": {"output": "b"}}, "expect": {"status": "succeeded"}}
    tests = {"assets": {"a": "x" * 100_000}, "cases": [case | {"name": f"c{n}"} for n in range(cases)]}
    return {"document": json.dumps(document), "tests": json.dumps(tests)}


@pytest.mark.slow
@on_one_store
def test_200_workflow_tests_of_one_account_delay_only_its_own(server):
    other = server.new_account()
    body = json.dumps(workflow_test(300)).encode()
    with ExitStack() as stack:
        links = []
        for _ in range(200):
            link = begin_request(server, "POST", "/v1/workflows/test", {"Content-Length": len(body)})
            links.append(stack.enter_context(link))
            link.sendall(body)
        assert_serves(server, other)
        assert_serves(server, server)
        assert other.post("/v1/workflows/test", workflow_test(1))["passed"] == 1
        assert response_on(links[0]).json["passed"] == 300
        assert_within_memory_bound(server)


def begin_download(server, path):
    """Gives the response with its body unread, on a connection that buffers little of it."""
    link = socket.socket()
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    link.settimeout(PATIENCE_SECONDS)
    link.connect(("127.0.0.1", server.port))
    with link:  # the response keeps it open
        link.sendall(
            f"GET {path} HTTP/1.1\r\nHost: otium\r\nAuthorization: Bearer {server.key}\r\n\r\n".encode()
        )
        response = http.client.HTTPResponse(link)
    response.begin()
    return response


def large_file(account, _):
    return f"/v1/files/{account.upload(b'x' * 12 * MIB)}/content"


def large_output(account, backend):
    backend.script(*["x" * 100_000] * 120)
    account.publish(ECHO)
    return f"/v1/run-sets/{account.wait(account.submit('echo', texts(*range(120))))['id']}/output"


def large_bundle(account, _):
    account.publish_assets("kb", {"a": "x" * 7 * MIB})
    return "/v1/assets/kb/1"


@pytest.mark.slow
@on_one_store
@pytest.mark.parametrize("make_download", [large_file, large_output, large_bundle])
def test_300_stalled_downloads_hold_only_their_accounts_share(server, backend, make_download):
    other = server.new_account()
    path, others_path = make_download(server, backend), make_download(other, backend)
    server.restart()  # so that the peak is the downloads' alone
    content = server.expect(200, "GET", path).body
    with ExitStack() as stack:
        responses = [stack.enter_context(closing(begin_download(server, path))) for _ in range(300)]
        assert Counter(response.status for response in responses).keys() == {200, 503}
        refused = next(response for response in responses if response.status == 503)
        assert json.load(refused)["error"]["code"] == "too_many_large_replies"
        assert len(other.expect(200, "GET", others_path).body) == len(content)
        assert_serves(server, other)
        assert_serves(server, server)
        peak_bytes = peak_memory(server)
    assert eventually(lambda: server.expect(200, "GET", path)).body == content
    assert_peak_memory_below(peak_bytes, MEMORY_BOUND_BYTES)


@on_one_store
def test_one_account_cannot_take_every_connection(server):
    other = server.new_account()
    with ExitStack() as links:
        for _ in range(600):
            links.enter_context(begin_request(server, "POST", "/v1/assets", {"Content-Length": MIB}))
        assert eventually(lambda: server.get("/v1/account", 503))["error"]["code"] == "too_many_requests"
        assert_serves(server, other)
    eventually(lambda: server.get("/v1/account"))


def test_32_hung_webhooks_of_one_account_hold_up_no_others(server, receiver, start_mock):
    other, hung = server.new_account(), start_mock()
    hung.hold()
    for _ in range(32):
        server.post("/v1/webhooks", {"url": hung.url, "events": ["run.finished"]})
    other.post("/v1/webhooks", {"url": receiver.url, "events": ["run.finished"]})
    server.run(ECHO, HELLO * 30)
    hung.await_calls(64)

    other.run(ECHO, HELLO * 40)
    receiver.await_calls(40)
    # A delivery in flight has an attempt counted, and neither a status nor an error yet.
    deliveries = server.get("/v1/webhooks/deliveries?limit=1000")["deliveries"]
    assert 0 < sum(each["attempts"] > 0 and not each["last_error"] for each in deliveries) <= 64 + 32
    assert_within_memory_bound(server)


@pytest.mark.slow
@on_one_store
def test_what_a_webhook_answers_takes_no_memory(server, receiver):
    reply = Reply(b"x" * 20 * MIB)
    receiver.respond = lambda call: reply
    for _ in range(4):
        server.post("/v1/webhooks", {"url": receiver.url, "events": ["run.finished"]})
    server.run(ECHO, HELLO * 16)

    def statuses():
        return [each["status"] for each in server.get("/v1/webhooks/deliveries")["deliveries"]]

    eventually(lambda: statuses() == ["delivered"] * 64)
    assert_within_memory_bound(server)


# Damage


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_run_set_is_listed_read_cancelled_and_deleted(server, kind):
    server.publish(ECHO | {"description": "Not a workflow."})
    file = server.upload(workflow_lines("echo", texts("a", "b")))
    batch = server.create_batch(file, metadata={"a": "b"})
    before, runs_before = server.wait(batch), server.runs(batch)
    path = f"/v1/run-sets/{before['id']}"
    damage(server, DAMAGE[kind], "UPDATE run_sets SET sealed = 'damaged'")
    server.run(ECHO | {"name": "healthy"}, HELLO)

    healthy, listed = server.get("/v1/run-sets")["data"]
    assert healthy["error"] is None and listed == server.get(path) == server.post(f"{path}/cancel")
    assert (listed["counts"], listed["cost_usd"]) == (before["counts"], before["cost_usd"])
    assert server.get("/v1/batches")["data"][1] == server.post(f"/v1/batches/{batch['id']}/cancel")
    assert len(server.get("/v1/workflows")["data"]) == 2

    first, second = server.runs(batch)
    assert first == server.get(f"/v1/runs/{first['id']}") == server.post(f"/v1/runs/{first['id']}/cancel")
    assert (first["status"], first["cost_usd"], first["nodes"]) == (
        "succeeded",
        runs_before[0]["cost_usd"],
        [],
    )
    if kind in DAMAGED_RUN:
        assert "cannot be read" in first["error"] and second == runs_before[1]
    else:
        assert "cannot be loaded" in listed["error"] and first["error"] == listed["error"]
        assert (second["custom_id"], second["input"]) == ("b", {"text": "b"})
    assert refusal(server.request("GET", f"/v1/runs/{first['id']}/nodes/say/attempts")) == (
        500,
        "store_damaged",
    )
    assert [line["custom_id"] for line in server.output(batch)] == ["a", "b"]

    assert server.delete(path)["content_purged_at"]
    assert [run["input"] for run in server.runs(batch)] == [None, None]
    assert refusal(server.request("GET", f"{path}/output")) == (409, "content_purged")


def test_a_run_set_is_deleted_only_once_it_has_ended(server):
    server.publish(ASK)
    batch = server.submit("ask", HELLO * 600)  # more than is deleted at once
    path = f"/v1/run-sets/{batch['run_set_id']}"
    assert refusal(server.request("DELETE", path)) == (409, "still_running")
    server.post(f"{path}/cancel")
    server.wait(batch)
    deleted = server.delete(path)
    assert deleted["content_purged_at"] and server.delete(path) == deleted
    assert [run["input"] for run in server.runs(batch)] == [None] * 600


@pytest.mark.parametrize("statement", [DAMAGED_RUN["input"], UNCOMPILABLE_PLAN])
def test_a_damaged_parked_run_leaves_the_others_listed(server, statement):
    for name in ("ask", "other"):
        server.publish(ASK | {"name": name, "description": "Not a workflow."})
        server.submit(name, texts(name))
    eventually(lambda: len(server.get("/v1/parked")["data"]) == 2)
    damage(server, statement)
    assert [step["custom_id"] for step in server.get("/v1/parked?limit=1")["data"]] == ["other"]


def test_damage_stops_neither_retention_nor_other_webhooks(start_server, backend, receiver):
    server = start_server(backend_config(backend.url))
    server.publish(ECHO | {"description": "Not a workflow."})
    damaged = server.wait(server.submit("echo", HELLO))
    other = server.new_account()
    for account in (server, other):
        account.post("/v1/webhooks", {"url": receiver.url, "events": ["run_set.finished"]})
    server.config["retention"] = "2s"
    other.publish(ECHO)
    server.publish(ECHO | {"name": "healthy"})
    files = server.upload(workflow_lines("healthy", HELLO)), other.upload(workflow_lines("echo", HELLO))
    damage(
        server, DAMAGED_RUN["input"], UNCOMPILABLE_PLAN, "UPDATE webhooks SET sealed = 'damaged' WHERE id = 1"
    )

    server.wait(server.create_batch(files[0]))  # its event cannot be sent
    healthy = other.wait(other.create_batch(files[1]))
    assert receiver.await_calls(1)[0].json["data"]["id"] == healthy["id"]
    eventually(
        lambda: server.run_set(damaged)["content_purged_at"] and other.run_set(healthy)["content_purged_at"]
    )
    assert "otium_ready 1" in server.expect(200, "GET", "/metrics").text
