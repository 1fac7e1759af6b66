"""Cancels, and the two clocks."""

from flows import (
    APPROVAL,
    BOUNDED_STEP,
    CALL,
    ONE_STEP,
    TWO_STEPS,
    await_counts,
    nodes_of,
    set_path,
    start,
    texts,
    with_window,
)
from harness import backend_config


def test_a_cancel_keeps_an_answer_in_flight_and_starts_nothing(server, backend):
    backend.hold()
    batch = start(server, TWO_STEPS, texts("a"))
    backend.await_calls(1)
    server.post(f"/v1/runs/{server.runs(batch)[0]['id']}/cancel")
    backend.release()

    assert (server.wait(batch)["cost_usd"], len(backend.calls)) == (CALL, 1)
    (line,) = server.output(batch)
    assert (line["status"], line["nodes"]["draft"]["body"]) == ("cancelled", "echo: draft a")
    assert line["nodes"]["polish"]["reason"] == "cancelled"


def test_an_answer_that_comes_too_late_is_dropped_and_free(server, backend):
    backend.hold()
    batch = start(server, ONE_STEP, texts("a"))
    backend.await_calls(1)
    server.post(f"/v1/batches/{batch['id']}/cancel")
    run_set = server.wait(batch)
    backend.release()
    assert (run_set["status"], run_set["cost_usd"]) == ("cancelled", 0)
    assert server.post(set_path(batch, "/cancel")) == run_set
    assert server.get("/v1/account")["reserved_usd"] == 0


def test_parked_runs_are_cancelled_one_by_one_or_all_together(server):
    batch = start(server, APPROVAL, texts(*range(50)))
    await_counts(server, batch, parked=50)
    run = server.post(f"/v1/runs/{server.runs(batch)[7]['id']}/cancel")
    assert (run["status"], nodes_of(run)["draft"]["status"]) == ("cancelled", "succeeded")
    assert server.run_set(batch)["counts"] == {"parked": 49, "cancelled": 1}

    server.post(set_path(batch, "/cancel"))
    assert server.wait(batch)["counts"] == {"cancelled": 50}
    assert (server.get("/v1/parked")["data"], len(server.output(batch))) == ([], 50)
    late = server.post(f"/v1/runs/{run['id']}/nodes/approve/resume", {"output": {"ok": True}}, status=409)
    assert late["error"]["code"] == "not_parked"


def test_a_held_run_exhausts_its_budget_and_a_parked_one_passes_its_deadline(start_server, backend):
    server = start_server(with_window(backend_config(backend.url), "4s"))
    broke = server.new_account(balance_usd=0)
    held = start(broke, ONE_STEP, texts("a"), "4s")
    parked = start(server, APPROVAL, texts("a"), "4s")

    assert (broke.wait(held)["outcome"], server.wait(parked)["outcome"]) == (
        "budget_exhausted",
        "deadline_exceeded",
    )
    assert broke.runs(held)[0]["budget_consumed_seconds"] == 4
    (run,) = server.runs(parked)
    assert (run["status"], nodes_of(run)["draft"]["output"]) == ("expired", "echo: draft a")
    assert run["parked_seconds"] > 0
    assert round(run["parked_seconds"] + run["budget_consumed_seconds"], 3) == 4
    assert server.get(f"/v1/batches/{parked['id']}")["status"] == "expired"


def test_expiry_with_six_of_ten_done_then_continue_makes_four_calls(start_server, backend):
    server = start_server(with_window(backend_config(backend.url), "4s"))
    tenant = server.new_account(balance_usd=0.00084)
    run_set = tenant.wait(start(tenant, BOUNDED_STEP, texts(*range(10)), "4s"))
    assert run_set["counts"] == {"succeeded": 6, "expired": 4}

    server.post(f"/v1/admin/accounts/{tenant.account_id}/credit", {"amount_usd": 1})
    again = tenant.wait(tenant.post(set_path(run_set, "/continue"), {"completion_window": "24h"}))
    assert (again["counts"], again["execution_budget_seconds"]) == ({"succeeded": 4}, 86400)
    assert sorted(call.prompt for call in backend.calls) == [str(n) for n in range(10)]
