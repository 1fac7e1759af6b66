"""Requests that say what they expect to find, and requests that are sent twice."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from flows import ECHO, HELLO, TONED, model_step, set_path
from harness import workflow_lines
from probes import refusal

OUTDATED = (409, "changed_meanwhile")


def echo_saying(prompt):
    return ECHO | {"nodes": {"say": model_step(prompt)}}


def publish_workflow(server, text, expected):
    body = {"document": json.dumps(echo_saying(text))}
    return server.request("POST", f"/v1/workflows?expected_version={expected}", body)


def publish_bundle(server, text, expected):
    body = {"bundle": "kb", "assets": {"tone": text}}
    return server.request("POST", f"/v1/assets?expected_version={expected}", body)


@pytest.mark.parametrize("publish", [publish_workflow, publish_bundle])
def test_a_version_follows_only_the_one_that_it_expects(server, publish):
    assert publish(server, "first", 0).status == 201
    assert publish(server, "first", 0).status == 200, "a request whose reply was lost can be sent again"
    assert refusal(publish(server, "a stranger's", 0)) == OUTDATED
    with ThreadPoolExecutor(4) as pool:
        rivals = list(pool.map(lambda text: publish(server, text, 1), "abcd"))
    assert sorted(rival.status for rival in rivals) == [201, 409, 409, 409]
    assert publish(server, "third", 2).json["version"]["version"] == 3
    assert refusal(publish(server, "fourth", "x")) == (400, "invalid_parameter")


def test_a_change_is_refused_when_a_field_is_not_as_expected(server, receiver):
    account = f"/v1/admin/accounts/{server.new_account(monthly_limit_usd=5).account_id}"
    tool = server.post("/v1/tools", {"name": "crm", "url": receiver.url})["endpoint"]
    webhook = server.post("/v1/webhooks", {"url": receiver.url})["endpoint"]
    for path, field, old, theirs, mine in [
        (account, "monthly_limit_usd", 5, 7.5, None),
        (f"/v1/tools/{tool['id']}", "description", "", "theirs", "mine"),
        (f"/v1/webhooks/{webhook['id']}", "events", webhook["events"], ["run.parked"], ["run.finished"]),
    ]:
        server.patch(path, {field: theirs})
        before = server.get(path)
        refused = server.request("PATCH", path, {field: mine, "expected": {field: old}})
        assert (refusal(refused), refused.json["error"]["param"]) == (OUTDATED, field)
        assert server.get(path) == before

        for _ in range(2):
            saved = server.patch(path, {field: mine, "expected": {field: theirs}})
            assert saved.get("endpoint", saved)[field] == mine
        assert refusal(server.request("PATCH", path, {"expected": {"colour": 1}})) == (
            400,
            "invalid_parameter",
        )


def test_a_batch_or_a_rerun_runs_only_the_versions_that_were_priced(server, backend):
    server.publish_assets("toned", {"tone": "Warm."})
    server.publish(TONED)
    file = server.upload(workflow_lines("toned", HELLO))
    priced = {"workflow_version": 1, "asset_version": 1}
    first = server.create_batch(file, expected=priced)
    server.wait(first)

    server.publish_assets("toned", {"tone": "Curt."})
    assert server.create_batch(file, status=409, expected=priced)["error"]["code"] == "changed_meanwhile"
    assert refusal(server.request("POST", set_path(first, "/rerun"), {"expected": priced})) == OUTDATED
    server.publish(TONED | {"description": "another version"})
    refused = server.create_batch(file, status=409, expected=priced | {"asset_version": 2})
    assert "version 2 of the workflow" in refused["error"]["message"]
    assert (len(server.get("/v1/run-sets")["data"]), len(backend.calls)) == (1, 1)


def post_once(server, path, body, key):
    return server.request("POST", path, body, {"Idempotency-Key": key})


def test_a_credit_or_a_debit_with_a_key_is_made_once_even_across_a_restart(server):
    tenant = server.new_account(balance_usd=0)
    path = f"/v1/admin/accounts/{tenant.account_id}"
    with ThreadPoolExecutor(4) as pool:
        replies = list(
            pool.map(lambda _: post_once(server, f"{path}/credit", {"amount_usd": 10}, "a"), range(4))
        )
    assert [reply.json["balance_usd"] for reply in replies] == [10] * 4
    assert post_once(server, f"{path}/debit", {"amount_usd": 8}, "b").json["balance_usd"] == 2
    server.kill()
    server.start()
    assert post_once(server, f"{path}/debit", {"amount_usd": 8}, "b").json["balance_usd"] == 2
    for way, amount in [("credit", 11), ("debit", 10)]:
        reused = post_once(server, f"{path}/{way}", {"amount_usd": amount}, "a")
        assert refusal(reused) == (409, "idempotency_key_reused")

    assert refusal(post_once(server, f"{path}/debit", {"amount_usd": 3}, "c")) == (409, "balance_too_low")
    assert post_once(server, f"{path}/debit", {"amount_usd": 2}, "c").status == 200, (
        "a refusal uses up no key"
    )
    tenant.url = server.url
    ledger = [(entry["kind"], entry["amount_usd"]) for entry in tenant.list_all("/v1/account/ledger")]
    assert ledger == [("adjustment", -2), ("adjustment", -8), ("credit", 10)]


def test_what_has_a_secret_is_created_once(server, receiver):
    for path, body, member, count in [
        ("/v1/admin/accounts", {"name": "new"}, "data", 2),
        ("/v1/api-keys", {"name": "nightly"}, "data", 1),
        ("/v1/tools", {"name": "crm", "url": receiver.url}, "endpoints", 1),
        ("/v1/webhooks", {"url": receiver.url}, "endpoints", 1),
    ]:
        assert post_once(server, path, body, path).status == 201
        assert refusal(post_once(server, path, body, path)) == (409, "already_created")
        assert len(server.get(path)[member]) == count
    assert post_once(server.new_account(), "/v1/api-keys", {"name": "nightly"}, "/v1/api-keys").status == 201
