"""Reservations, holds for funds and charges."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from flows import BOUNDED_STEP, CALL, TWO_STEPS, await_counts, nodes_of, set_path, start, texts
from harness import chat_completion, workflow_lines


def funds(api):
    account = api.get("/v1/account")
    return account["balance_usd"], account["reserved_usd"]


def test_a_run_reserves_its_p95_and_is_charged_what_it_used(server, backend):
    tenant = server.new_account(balance_usd=1)
    backend.hold()
    backend.respond = lambda call: chat_completion("echo", cached_tokens=50)
    batch = start(tenant, TWO_STEPS, texts("a", "b"), window="7d")
    assert funds(tenant) == (1, 0.00024)
    backend.release()

    assert tenant.wait(batch)["cost_usd"] == 0.00014
    assert funds(tenant) == (0.99986, 0)
    charges = [entry for entry in tenant.list_all("/v1/account/ledger") if entry["kind"] == "charge"]
    assert sum(entry["amount_usd"] for entry in charges) == pytest.approx(-0.00014)


def test_two_batches_at_once_never_reserve_more_than_the_balance(server, backend):
    tenant = server.new_account(balance_usd=0.024)
    tenant.publish(BOUNDED_STEP)
    backend.hold()
    with ThreadPoolExecutor(2) as pool:
        batches = list(pool.map(lambda _: tenant.submit("flow", texts(*range(80))), range(2)))
    assert funds(tenant) == (0.024, 0.024)
    holds = [hold for batch in batches for hold in tenant.run_set(batch)["holds"]]
    assert ({hold["reason"] for hold in holds}, sum(hold["runs"] for hold in holds)) == ({"balance"}, 60)

    backend.release()
    assert [tenant.wait(batch)["status"] for batch in batches] == ["succeeded"] * 2
    assert (funds(tenant), len(backend.calls)) == ((0.0048, 0), 160)


def test_a_release_starts_the_runs_that_were_held(server, backend):
    tenant = server.new_account(balance_usd=3 * CALL)
    backend.respond = lambda call: chat_completion("cheap", prompt_tokens=1, completion_tokens=1)
    assert tenant.wait(start(tenant, BOUNDED_STEP, texts(*range(5))))["counts"] == {"succeeded": 5}
    assert backend.most_in_flight == 1


def test_the_monthly_limit_holds_until_it_is_raised(server):
    tenant = server.new_account(monthly_limit_usd=0.00036)
    batch = start(tenant, BOUNDED_STEP, texts("a", "b", "c"))
    (hold,) = await_counts(tenant, batch, succeeded=2, held=1)["holds"]
    assert (hold["reason"], hold["runs"]) == ("spend_limit", 1)
    (held,) = tenant.runs(batch, "status=held")
    assert nodes_of(held)["say"]["hold"] == hold
    server.patch(f"/v1/admin/accounts/{tenant.account_id}", {"monthly_limit_usd": 1})
    assert tenant.wait(batch)["status"] == "succeeded"


def test_a_run_that_outgrows_its_reservation_tops_up_ahead_of_new_runs(server, backend):
    tenant = server.new_account(balance_usd=0.00024)
    backend.script(chat_completion("long", prompt_tokens=220))  # It bills more than the prompt allows.
    batch = start(tenant, TWO_STEPS, texts("a", "b"))
    await_counts(tenant, batch, held=2)
    assert (funds(tenant), len(backend.calls)) == ((0, 0), 1)

    server.post(f"/v1/admin/accounts/{tenant.account_id}/credit", {"amount_usd": 0.0003})
    await_counts(tenant, batch, succeeded=1, held=1)
    assert [call.prompt for call in backend.calls] == ["draft a", "polish long"]
    tenant.post(set_path(batch, "/cancel"))
    assert tenant.wait(batch)["counts"] == {"succeeded": 1, "cancelled": 1}
    assert funds(tenant) == (0.00018, 0)


@pytest.mark.parametrize("bound", ["balance_usd", "monthly_limit_usd"])
def test_an_estimate_and_a_hold_say_how_much_money_is_needed(server, backend, bound):
    tenant = server.new_account(**{bound: 0.0001})
    tenant.publish(BOUNDED_STEP)
    file = tenant.upload(workflow_lines("flow", texts(*range(100))))
    assert tenant.post("/v1/batches/estimate", {"input_file_id": file})["reservation_usd"] == 0.024
    backend.hold()
    batch = tenant.create_batch(file)
    [hold] = tenant.run_set(batch)["holds"]
    assert (hold["runs"], hold["needed_usd"]) == (100, 0.0239) and "$0.0239 more" in hold["detail"]

    server.patch(f"/v1/admin/accounts/{tenant.account_id}", {bound: 0.024})
    await_counts(tenant, batch, running=100)
    tenant.post(set_path(batch, "/cancel"))
    tenant.wait(batch)
    backend.release()
    for way in ("/continue", "/rerun"):
        assert tenant.post(set_path(batch, way), {"dry_run": True})["reservation_usd"] == 0.024
