"""Tool endpoints, their signatures, and which addresses they may have."""

import pytest

from flows import HELLO, LOOKUP
from harness import Reply, eventually
from probes import refusal


def verify(server, call, secret):
    server.sdk.webhooks.verify_signature(call.body, dict(call.headers), secret=secret)


def test_a_tool_is_registered_changed_and_deleted(server, receiver):
    created = server.post("/v1/tools", {"name": "crm", "url": receiver.url}, 201)
    path = f"/v1/tools/{created['endpoint']['id']}"
    assert server.get("/v1/tools") == {"endpoints": [created["endpoint"]]}
    assert refusal(server.request("POST", "/v1/tools", {"name": "crm", "url": receiver.url})) == (
        409,
        "name_taken",
    )

    change = {"url": f"{receiver.url}/moved", "description": "Customers"}
    assert server.patch(path, change) == server.get(path) == {"endpoint": created["endpoint"] | change}
    assert server.run(LOOKUP, HELLO)[0]["status"] == "succeeded"
    assert [call.path for call in receiver.calls] == ["/v1/moved"]

    server.delete(path)
    assert server.run(LOOKUP, HELLO)[0]["nodes"]["find"]["reason"] == "tool_refused"


def test_a_call_is_signed_priced_and_keeps_its_id_when_it_is_repeated(server, receiver):
    created = server.post("/v1/tools", {"name": "crm", "url": receiver.url})
    receiver.script(Reply(status=500), {"tier": "gold"})
    [line] = server.run(LOOKUP, {"a": {"text": "hello"}})
    assert line["nodes"]["find"]["body"] == {"tier": "gold"}
    assert server.get("/v1/account")["spent_this_month_usd"] == 0.002

    first, second = receiver.calls
    expected = {"run_id": line["run_id"], "custom_id": "a", "node_key": "find", "tool": "find_customer"}
    assert (
        first.json == second.json == expected | {"id": first.headers["webhook-id"], "args": {"text": "hello"}}
    )
    verify(server, second, created["secret"])

    rotated = server.post(f"/v1/tools/{created['endpoint']['id']}/rotate")["secret"]
    server.run(LOOKUP, HELLO)
    verify(server, receiver.calls[-1], rotated)
    with pytest.raises(ValueError, match="signature"):
        verify(server, receiver.calls[-1], created["secret"])


@pytest.mark.sqlite_only
def test_a_url_that_is_malformed_or_private_is_refused(start_server, receiver):
    server = start_server()
    port = receiver.port
    for url, code in [
        (receiver.url, "url_not_allowed"),
        (f"http://[::ffff:127.0.0.1]:{port}/", "url_not_allowed"),
        (f"http://2130706433:{port}/", "url_not_allowed"),
        (f"127.0.0.1:{port}", "invalid_url"),
        (f"ftp://127.0.0.1:{port}/", "invalid_url"),
        (f"http://user:word@127.0.0.1:{port}/", "invalid_url"),
    ]:
        assert refusal(server.request("POST", "/v1/tools", {"name": "crm", "url": url})) == (400, code)
        assert refusal(server.request("POST", "/v1/webhooks", {"url": url})) == (400, code)


@pytest.mark.sqlite_only
def test_each_call_is_judged_by_the_address_that_the_name_resolves_to(server, receiver):
    url = f"http://localhost:{receiver.port}/"
    server.post("/v1/tools", {"name": "crm", "url": url})
    server.post("/v1/webhooks", {"url": url, "events": ["run_set.finished"]})
    server.config["egress"] = {"allow": []}
    server.restart()
    [line] = server.run(LOOKUP, HELLO)
    assert line["nodes"]["find"]["reason"] == "tool_refused"
    assert "egress.allow" in server.get(f"/v1/runs/{line['run_id']}")["nodes"][0]["detail"]
    assert "egress.allow" in eventually(
        lambda: server.get("/v1/webhooks/deliveries")["deliveries"][0]["last_error"]
    )
    assert receiver.calls == []


@pytest.mark.sqlite_only
def test_a_redirect_is_not_followed(server, receiver, start_mock):
    elsewhere = start_mock()
    receiver.script(Reply(status=307, headers={"Location": elsewhere.url}))
    server.post("/v1/tools", {"name": "crm", "url": receiver.url})
    server.run(LOOKUP, HELLO)
    assert receiver.calls and not elsewhere.calls
