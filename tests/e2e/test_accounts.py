"""Accounts, their money and their keys."""

import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from flows import ECHO, HELLO, LOOKUP, TONED, said
from harness import Api
from probes import refusal, stored_bytes


@pytest.mark.sqlite_only
def test_the_first_start_makes_a_metered_account_and_private_keys(server):
    account = server.get("/v1/account")
    assert (account["admin"], account["balance_usd"], account["monthly_limit_usd"]) == (True, None, None)
    assert {"admin.key", "master.key", "otium.db"} <= {file.name for file in server.data_dir.iterdir()}
    assert {stat.S_IMODE(file.stat().st_mode) for file in server.data_dir.iterdir()} == {0o600}
    server.restart()
    assert server.get("/v1/account") == account


@pytest.mark.sqlite_only
def test_an_admin_key_from_the_environment_is_not_written_down(start_server):
    server = start_server(env={"OTIUM_ADMIN_KEY": "chosen-by-the-operator"})
    assert server.get("/v1/account")["admin"]
    assert not (server.data_dir / "admin.key").exists()


def test_the_ledger_explains_the_balance(server):
    tenant = server.new_account(balance_usd=1, monthly_limit_usd=50)
    path = f"/v1/admin/accounts/{tenant.account_id}"
    server.post(f"{path}/credit", {"amount_usd": "0.000000001"})
    server.patch(path, {"balance_usd": 0.5, "name": "renamed"})
    tenant.run(ECHO, HELLO)

    account = tenant.get("/v1/account")
    assert (account["name"], account["admin"], account["monthly_limit_usd"]) == ("renamed", False, 50)
    assert (account["balance_usd"], account["reserved_usd"]) == (0.49988, 0)
    assert account["spent_this_month_usd"] == 0.00012
    assert [(entry["kind"], entry["amount_usd"]) for entry in tenant.list_all("/v1/account/ledger")] == [
        ("charge", -0.00012),
        ("adjustment", -0.500000001),
        ("credit", 0.000000001),
        ("credit", 1),
    ]
    [day] = tenant.get("/v1/account/spending")["days"]
    assert (day["product"], day["amount_usd"]) == ("otium-small", 0.00012)
    assert server.get("/v1/account/ledger")["data"] == []


def test_credits_at_the_same_moment_all_count(server):
    tenant = server.new_account(balance_usd=0)
    path = f"/v1/admin/accounts/{tenant.account_id}/credit"
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda _: server.post(path, {"amount_usd": 0.1}), range(30)))
    assert tenant.get("/v1/account")["balance_usd"] == 3


def test_removing_the_balance_starts_a_held_run(server):
    tenant = server.new_account(balance_usd=0)
    tenant.publish(ECHO)
    batch = tenant.submit("echo", HELLO)
    assert [hold["reason"] for hold in tenant.run_set(batch)["holds"]] == ["balance"]
    assert (
        server.patch(f"/v1/admin/accounts/{tenant.account_id}", {"balance_usd": None})["balance_usd"] is None
    )
    assert tenant.wait(batch)["status"] == "succeeded"


def test_a_wrong_amount_or_name_changes_nothing(server):
    tenant = server.new_account(balance_usd=1)
    path = f"/v1/admin/accounts/{tenant.account_id}"
    for amount in (0, -1, "ten", None, True, 1e-10, 1e9, 1e30):
        response = server.request("POST", f"{path}/credit", {"amount_usd": amount})
        assert refusal(response) == (400, "invalid_amount"), amount
    assert "Did you mean `balance_usd`?" in server.patch(path, {"balance_us": 5}, 400)["error"]["message"]
    for name in (" ", 7, "a\0b", "x" * 201, None):
        assert server.post("/v1/admin/accounts", {"name": name}, 400)["error"]["param"] == "name"
    assert tenant.get("/v1/account")["balance_usd"] == 1
    assert [account["name"] for account in server.list_all("/v1/admin/accounts")] == ["default", "tenant"]


def test_a_key_is_shown_once_and_works_until_it_is_revoked(server):
    created = server.post("/v1/api-keys", {"name": "CI"}, 201)
    holder = Api(server.url, created["secret"])
    assert holder.get("/v1/account") == server.get("/v1/account") | {"admin": False}
    assert refusal(holder.request("GET", "/v1/admin/accounts")) == (403, "admin_key_required")
    [listed] = server.list_all("/v1/api-keys")
    assert "secret" not in listed and listed["hint"].endswith(created["secret"][-4:])

    revoked = server.delete(f"/v1/api-keys/{created['id']}")
    assert revoked["revoked_at"] and server.delete(f"/v1/api-keys/{created['id']}") == revoked
    assert refusal(holder.request("GET", "/v1/account")) == (401, "invalid_api_key")


def test_the_admin_can_let_a_locked_out_account_back_in(server):
    tenant = server.new_account()
    tenant.delete(f"/v1/api-keys/{tenant.list_all('/v1/api-keys')[0]['id']}")
    secret = server.post(f"/v1/admin/accounts/{tenant.account_id}/api-keys")["secret"]
    assert Api(server.url, secret).get("/v1/account")["id"] == tenant.account_id


def test_two_accounts_may_use_the_same_names(server):
    accounts = {"Warm.": server.new_account(), "Curt.": server.new_account()}
    for tone, account in accounts.items():
        assert account.publish_assets("toned", {"tone": tone})["version"] == 1
    for tone, account in accounts.items():
        assert said(account.run(TONED, HELLO)[0]) == f"echo: {tone} hello"

    first, second = accounts.values()
    foreign_file = first.list_all("/v1/files", "purpose=batch")[0]["id"]
    assert second.create_batch(foreign_file, status=404)["error"]["code"] == "file_not_found"


def test_user_data_and_secrets_are_in_neither_the_store_nor_the_log(server, receiver):
    tenant = server.new_account("a-name-in-the-clear")
    tool = tenant.post("/v1/tools", {"name": "crm", "url": f"{receiver.url}/MARK-tool-url"})
    webhook = tenant.post("/v1/webhooks", {"url": f"{receiver.url}/MARK-webhook-url"})
    receiver.respond = lambda call: {"found": "MARK-tool-answer"}
    tenant.publish_assets("toned", {"tone": "MARK-asset", "keyed": {"MARK-key": "x"}})
    inputs = {"MARK-custom-id": {"text": "MARK-input"}}
    assert said(tenant.run(TONED | {"description": "MARK-description"}, inputs)[0]).count("MARK") == 2
    assert tenant.run(LOOKUP, inputs)[0]["status"] == "succeeded"
    tenant.wait(
        tenant.create_batch(
            tenant.list_all("/v1/files", "purpose=batch")[0]["id"], metadata={"a": "MARK-metadata"}
        )
    )
    tenant.post("/v1/workflows", "MARK-broken: [", 422)

    stored = stored_bytes(server)
    assert b"a-name-in-the-clear" in stored, "the search looks in the right place"
    for secret in ("MARK-", tenant.key, server.key, tool["secret"], webhook["secret"]):
        assert secret.encode() not in stored and secret not in server.log


def test_a_store_refuses_another_master_key(server):
    server.stop()
    server.env["OTIUM_MASTER_KEY"] = "A" * 43 + "="
    assert server.launch().wait() == 1
    assert "another master key" in server.log


def test_the_admin_lists_and_revokes_an_accounts_keys(server):
    tenant, other = server.new_account(), server.new_account("other")
    keys = f"/v1/admin/accounts/{tenant.account_id}/api-keys"
    [key] = server.get(keys)["data"]
    assert key == tenant.get("/v1/api-keys")["data"][0] and "secret" not in key
    server.delete(f"/v1/admin/accounts/{other.account_id}/api-keys/{key['id']}", 404)
    tenant.get("/v1/account")
    assert server.delete(f"{keys}/{key['id']}")["revoked_at"]
    tenant.get("/v1/account", 401)


def test_a_metered_account_cannot_be_debited(server):
    path = f"/v1/admin/accounts/{server.new_account().account_id}"
    assert server.post(f"{path}/debit", {"amount_usd": 1}, 409)["error"]["code"] == "balance_too_low"
    assert server.post(f"{path}/debit", {"amount_usd": -1}, 400)["error"]["code"] == "invalid_amount"
    assert server.get(path)["balance_usd"] is None
