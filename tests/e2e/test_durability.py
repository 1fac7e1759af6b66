"""Kills, a full disk and a stopped database: nothing acknowledged is lost, and nothing is charged twice."""

import random
import resource
import time
from decimal import Decimal

import pytest

from harness import backend_config, chat_completion, eventually

TWO_STEPS = {
    "name": "two-steps",
    "nodes": {
        "first": {
            "target": {"product": "otium-small"},
            "body": {"messages": [{"role": "user", "content": "first ${input.n}"}]},
        },
        "second": {
            "target": {"product": "otium-small"},
            "body": {"messages": [{"role": "user", "content": "second ${nodes.first.output}"}]},
        },
    },
}
STEP_PRICE = Decimal("0.00012")  # 100 tokens in and 10 out


def slowly(seconds):
    return lambda call: chat_completion(f"<{call.last_message}>", delay=seconds)


def submit(api, items):
    api.publish(TWO_STEPS)
    return api.submit("two-steps", [{"n": n} for n in range(items)])


def dollars(amount):
    return Decimal(str(amount))


def assert_each_step_bought_once(api, batch, items, balance):
    run_set = api.wait(batch, timeout=240)
    lines = api.output(run_set)
    assert [line["custom_id"] for line in lines] == [f"item-{n}" for n in range(items)]
    assert [line["nodes"]["second"]["body"] for line in lines] == [
        f"<second <first {n}>>" for n in range(items)
    ]
    charges = [entry for entry in api.list_all("/v1/account/ledger") if entry["kind"] == "charge"]
    assert sum(entry["attempts"] for entry in charges) == 2 * items
    assert dollars(run_set["cost_usd"]) == 2 * items * STEP_PRICE
    account = api.get("/v1/account")
    assert dollars(account["balance_usd"]) == balance - 2 * items * STEP_PRICE
    assert account["reserved_usd"] == 0


@pytest.mark.slow
@pytest.mark.sqlite_only
def test_a_hundred_kills_at_random_moments(start_server, backend):
    backend.respond = slowly(0.02)
    server = start_server(backend_config(backend.url, max_in_flight=4))
    tenant = server.new_account(balance_usd=10)
    items = 1200
    batch = submit(tenant, items)

    chance = random.Random(1)
    reported = 0
    for _ in range(100):
        time.sleep(chance.uniform(0, 0.08))
        completed = tenant.run_set(batch)["completed"]
        assert reported <= completed < items
        reported = completed
        server.restart(kill=True)
    server.config["pools"]["default"]["max_in_flight"] = 64
    server.restart(kill=True)

    assert_each_step_bought_once(tenant, batch, items, balance=10)


def test_a_committed_step_is_not_called_again(server, backend):
    backend.respond = lambda call: chat_completion(
        f"<{call.last_message}>", delay=600 if "second" in call.last_message else 0
    )
    tenant = server.new_account(balance_usd=1)
    batch = submit(tenant, 5)
    backend.await_calls(10)

    backend.respond = slowly(0)
    server.restart(kill=True)

    assert_each_step_bought_once(tenant, batch, 5, balance=1)
    assert [call.last_message.split()[0] for call in backend.calls[10:]] == ["second"] * 5


def test_sigterm_keeps_the_answers_that_are_on_their_way(server, backend):
    backend.respond = slowly(0.5)
    tenant = server.new_account(balance_usd=1)
    batch = submit(tenant, 5)
    backend.await_calls(5)

    server.restart()

    assert_each_step_bought_once(tenant, batch, 5, balance=1)
    assert len(backend.calls) == 10


@pytest.mark.sqlite_only
def test_a_full_disk_stops_work_loudly_and_loses_nothing(server, backend):
    backend.respond = slowly(0)
    tenant = server.new_account(balance_usd=10)
    backend.hold()
    batch = submit(tenant, 40)
    backend.await_calls(40)

    # With no room to grow, every write to the store fails as it would on a full disk.
    unlimited = resource.RLIM_INFINITY
    log_size = (server.folder / "otiumd.log").stat().st_size
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (log_size + 8192, unlimited))
    backend.release()
    eventually(lambda: server.request("GET", "/readyz").status == 503)
    refusal = tenant.post("/v1/api-keys", {"name": "more"}, status=503)["error"]
    assert refusal["code"] == "disk_full"
    assert tenant.run_set(batch)["completed"] == 0
    assert len(backend.calls) == 40

    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert_each_step_bought_once(tenant, batch, 40, balance=10)
    assert len(backend.calls) == 80
    assert "disk is full" in server.log


@pytest.fixture
def replicas(start_server, backend):
    """Two servers on one database, which may have eight calls in flight between them."""
    backend.respond = slowly(0.05)
    config = backend_config(backend.url, max_in_flight=8)
    first = start_server(config)
    return first, start_server(config, database=first.database)


def calls_made(server):
    metrics = server.expect(200, "GET", "/metrics").text.splitlines()
    return next(float(line.split()[1]) for line in metrics if line.startswith("otium_calls_total "))


def submit_to_both(replicas, items):
    tenant = replicas[0].new_account(balance_usd=1)
    batch = submit(tenant, items)
    eventually(lambda: all(calls_made(replica) >= 8 for replica in replicas), "both replicas to have work")
    return tenant, batch


@pytest.mark.postgres_only
def test_replicas_share_a_run_set_within_the_pools_limit(replicas, backend):
    tenant, batch = submit_to_both(replicas, 200)

    assert_each_step_bought_once(tenant, batch, 200, balance=1)
    assert len(backend.calls) == 400
    assert backend.most_in_flight <= 8


@pytest.mark.timers(lease="3s")
@pytest.mark.postgres_only
def test_a_killed_replicas_runs_pass_to_the_other(replicas):
    tenant, batch = submit_to_both(replicas, 200)

    replicas[1].kill()

    assert_each_step_bought_once(tenant, batch, 200, balance=1)


@pytest.mark.timers(lease="3s")
@pytest.mark.postgres_only
def test_a_replica_that_wakes_past_its_lease_writes_nothing(replicas):
    tenant, batch = submit_to_both(replicas, 200)

    replicas[1].freeze()
    tenant.wait(batch)
    replicas[1].thaw()

    eventually(lambda: "lost its lease" in replicas[1].log)
    assert_each_step_bought_once(tenant, batch, 200, balance=1)
    replicas[0].stop()
    assert replicas[1].run(TWO_STEPS, [{"n": 1}])[0]["status"] == "succeeded"


@pytest.mark.postgres_only
@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_postgres_restarts_during_a_batch(replicas, postgres, mode):
    tenant, batch = submit_to_both(replicas, 200)

    postgres.restart(mode)

    eventually(lambda: tenant.run_set(batch))
    assert_each_step_bought_once(tenant, batch, 200, balance=1)


@pytest.mark.postgres_only
def test_any_replica_cancels_and_resumes_runs_that_another_owns(start_server, backend):
    owner = start_server(backend_config(backend.url))
    nodes = {"first": TWO_STEPS["nodes"]["first"], "ask": {"external": {"request": {}, "timeout": "1h"}}}
    owner.publish({"name": "waits", "nodes": nodes})
    backend.hold()
    batch = owner.submit("waits", [{"n": 0}, {"n": 1}])
    backend.await_calls(2)
    other = start_server(backend_config(backend.url), database=owner.database)
    resumed, cancelled = (run["id"] for run in other.runs(batch))

    other.post(f"/v1/runs/{resumed}/nodes/ask/resume", {"output": "yes"})
    other.post(f"/v1/runs/{cancelled}/cancel")
    eventually(lambda: other.get(f"/v1/runs/{cancelled}")["status"] == "cancelled")
    backend.release()

    lines = other.output(other.wait(batch))
    assert [line["status"] for line in lines] == ["succeeded", "cancelled"]
    assert lines[0]["nodes"]["ask"]["body"] == "yes"
    assert calls_made(other) == 0
