"""Pools that are started on demand: the three drivers, holds, overflow, and replicas."""

import time
from contextlib import closing
from datetime import datetime

import pytest

from flows import answers, await_hold, one_step, submit
from harness import Reply, backend_config, chat_completion, eventually, workflow_lines
from kube import Kube
from machines import CommandMachine, KubernetesMachine, ProcessMachine

pytestmark = pytest.mark.timers(health_check_interval="100ms")

NOTHING_TO_DO = {"driver": "command", "start": ["true"], "stop": ["true"]}


def config_for(url, capacity, window=None, **settings):
    """The pool takes one call at a time."""
    capacity = capacity and {"startup": "1s", "idle_stop": "300ms", **capacity, **settings}
    config = backend_config(url, max_in_flight=1, **({"capacity": capacity} if capacity else {}))
    if window:
        config["windows"] = {window: {"tier": "standard"}}
        for product in config["products"].values():
            product["prices"] = {window: product["prices"]["24h"]}
    return config


def with_overflow(config, url, **pool):
    config["pools"]["hosted"] = {"url": url, **pool}
    config["products"]["otium-small"]["overflow"] = {"pool": "hosted", "model": "hosted-model"}
    return config


def pool_of(server):
    return server.get("/v1/admin/pools")["data"][0]


def await_stop(server, machine):
    eventually(lambda: not machine.billed and pool_of(server)["state"] == "off", "the pool to stop")


def timestamp(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.fixture(scope="session")
def kube():
    with Kube() as kube:
        yield kube


@pytest.fixture
def cloud(tmp_path):
    with closing(CommandMachine(tmp_path / "machine")) as machine:
        yield machine


@pytest.fixture
def deployment(tmp_path, kube):
    with closing(KubernetesMachine(tmp_path / "machine", kube)) as machine:
        yield machine


@pytest.fixture
def child(tmp_path):
    with closing(ProcessMachine(tmp_path / "machine")) as machine:
        yield machine


@pytest.mark.sqlite_only
@pytest.mark.parametrize("driver", ["child", "cloud", pytest.param("deployment", marks=pytest.mark.slow)])
class TestEveryDriver:
    @pytest.fixture
    def machine(self, request, driver):
        return request.getfixturevalue(driver)

    def test_starts_for_work_stops_when_idle_and_starts_again(self, machine, start_server):
        server = start_server(config_for(machine.url, machine.capacity))
        assert (pool_of(server)["state"], machine.billed) == ("off", False)
        for life in range(2):
            assert answers(server, submit(server, 3)) == [machine.lives[life]] * 3
            await_stop(server, machine)

    def test_a_machine_that_vanishes_is_replaced_and_its_call_is_free(self, machine, start_server):
        server = start_server(config_for(machine.url, machine.capacity))
        machine.stall()
        batch = submit(server, 3)
        machine.await_call()
        machine.vanish()
        machine.resume()
        assert answers(server, batch) == [machine.lives[1]] * 3
        assert server.run_set(batch)["cost_usd"] == pytest.approx(3 * 120e-6)

    def test_nothing_is_left_running_after_a_crash(self, machine, start_server):
        server = start_server(config_for(machine.url, machine.capacity, idle_stop="1h"))
        answers(server, submit(server, 1))
        server.kill()
        if machine.survives_otiumd:
            assert machine.billed
        else:
            eventually(lambda: not machine.billed, "the server to end with otiumd")
        server.config |= config_for(machine.url, machine.capacity)
        server.start()
        await_stop(server, machine)
        assert len(machine.lives) == 1

    def test_work_goes_on_after_a_crash_and_sigterm_stops_the_machine(self, machine, start_server):
        server = start_server(config_for(machine.url, machine.capacity, idle_stop="1h"))
        machine.stall()
        batch = submit(server, 2)
        machine.await_call()
        server.restart(kill=True)
        machine.resume()
        life = 0 if machine.survives_otiumd else 1
        assert answers(server, batch) == [machine.lives[life]] * 2
        server.stop()
        eventually(lambda: not machine.billed, "the machine to stop")


@pytest.mark.slow
@pytest.mark.sqlite_only
def test_kubernetes_says_why_it_cannot_scale_and_reads_a_new_token(deployment, kube, start_server):
    token = deployment.token_file.read_text()
    deployment.token_file.write_text("expired")
    server = start_server(config_for(deployment.url, deployment.capacity, idle_stop="1h"))
    batch = submit(server, 1)
    assert "refuses the token" in await_hold(server, batch, "backend_unavailable")["detail"]
    deployment.token_file.write_text(token)
    answers(server, batch)
    assert kube.replicas(deployment.name) == 2


@pytest.mark.sqlite_only
def test_a_program_that_fails_is_a_hold_and_its_output_is_kept(start_server, backend):
    backend.stop()
    capacity = {"driver": "process", "start": ["sh", "-c", "echo out of memory >&2; exit 3"]}
    server = start_server(config_for(backend.url, capacity))
    hold = await_hold(server, submit(server, 1), "backend_unavailable")
    assert hold["detail"] == "pool default: `sh` exited with status 3"
    eventually(lambda: (server.data_dir / "pools/default.log").read_text() == "out of memory\n")
    assert "out of memory" not in server.log


@pytest.mark.sqlite_only
def test_no_call_is_sent_while_the_model_loads(start_server, backend):
    ready, backend.health = backend.health, Reply(status=503)
    server = start_server(config_for(backend.url, NOTHING_TO_DO))
    batch = submit(server, 1)
    await_hold(server, batch, "starting")
    assert not backend.calls
    backend.health = ready
    answers(server, batch)


@pytest.mark.sqlite_only
def test_calls_are_taken_back_from_a_machine_that_went_silent(start_server, backend):
    server = start_server(config_for(backend.url, NOTHING_TO_DO))
    backend.hold()
    batch = submit(server, 1)
    backend.await_calls(1)
    ready, backend.health = backend.health, Reply(hang_up=True)
    assert "vanished" in await_hold(server, batch, "backend_unavailable")["detail"]
    backend.health = ready
    backend.await_calls(2)
    backend.release()
    answers(server, batch)
    assert server.run_set(batch)["cost_usd"] == pytest.approx(120e-6)


def test_gathering_has_a_true_latest_start_and_ends_with_enough_work(start_server, backend):
    server = start_server(config_for(backend.url, NOTHING_TO_DO, gather="10s", startup="88s"))
    first = submit(server, 5)
    hold = await_hold(server, first, "gathering")
    assert (hold["node_key"], hold["runs"]) == ("ask", 5)
    start_up, queue, path, reaction = 88, 5 * 2, 2, 1
    lead = timestamp(server.run_set(first)["expires_at"]) - timestamp(hold["latest_start"])
    assert lead == pytest.approx(1.1 * (start_up + queue + path) + reaction, abs=0.01)

    pool = pool_of(server)
    assert (pool["state"], pool["queued"], pool["driver"]) == ("off", 5, "command")
    assert pool["holds"][0]["latest_start"] == hold["latest_start"]
    assert "gathering" in server.ctl("run-set", "get", server.run_set(first)["id"]).stdout
    assert not backend.calls

    second = submit(server, 5)
    assert len(answers(server, first) + answers(server, second)) == 10


@pytest.mark.sqlite_only
@pytest.mark.parametrize("source", ["file", "url", "command"])
def test_work_waits_for_the_price_to_fall(source, start_server, backend, receiver, tmp_path):
    file = tmp_path / "price; today.txt"

    def set_price(text):
        file.write_text(text)
        receiver.health = Reply(text.encode())

    set_price("call us")
    where = {"file": str(file), "url": receiver.url, "command": ["cat", str(file)]}[source]
    price = {source: where, "max": 0.6, "poll": "50ms"}
    server = start_server(config_for(backend.url, NOTHING_TO_DO, price=price))
    batch = submit(server, 2)
    assert "must be one number" in await_hold(server, batch, "price")["detail"]

    set_price("0.90\n")
    eventually(lambda: "costs $0.9 an hour" in await_hold(server, batch, "price")["detail"])
    assert (pool_of(server)["price"], backend.calls) == (0.9, [])
    set_price("0.60\n")
    answers(server, batch)


def test_without_a_maximum_the_history_decides_also_after_a_restart(start_server, backend, tmp_path):
    file = tmp_path / "price"
    file.write_text("0.30")
    server = start_server(config_for(backend.url, NOTHING_TO_DO, price={"file": str(file), "poll": "50ms"}))
    eventually(lambda: pool_of(server)["price"] == 0.3)
    time.sleep(3)  # the history: this must stay more than a fifth of it
    server.stop()
    file.write_text("0.90")
    server.start()
    batch = submit(server, 1)
    assert "starts at $0.315 an hour" in await_hold(server, batch, "price")["detail"]
    file.write_text("0.31")
    answers(server, batch)


@pytest.mark.sqlite_only
def test_at_latest_start_the_pool_starts_whatever_the_price(start_server, backend):
    started = []
    backend.respond = lambda call: started.append(time.time()) or "ok"
    price = {"command": ["echo", "9"], "max": 0.6}
    server = start_server(config_for(backend.url, NOTHING_TO_DO, "40s", price=price, startup="28s"))
    batch = submit(server, 1, "40s")
    hold = await_hold(server, batch, "price")
    answers(server, batch)
    assert started[0] >= timestamp(hold["latest_start"])


def test_an_operator_can_start_a_held_pool(start_server, backend):
    config = with_overflow(config_for(backend.url, NOTHING_TO_DO, gather="1h"), backend.url)
    server = start_server(config)
    batch = submit(server, 2)
    await_hold(server, batch, "gathering")
    server.new_account().post("/v1/admin/pools/default/start", status=403)
    server.post("/v1/admin/pools/elsewhere/start", status=404)
    assert server.post("/v1/admin/pools/hosted/start", status=409)["error"]["code"] == "always_on"
    server.ctl("admin", "pools", "start", "default")
    answers(server, batch)
    eventually(lambda: pool_of(server)["state"] == "off", "the pool to stop again")


def test_cancelling_the_work_stops_a_pool_that_is_still_starting(start_server, cloud):
    capacity = cloud.capacity | {"start": cloud.script("touch power; sleep 600")}
    server = start_server(config_for(cloud.url, capacity))
    batch = submit(server, 1)
    eventually((cloud.folder / "power").exists, "the start command")
    server.post(f"/v1/batches/{batch['id']}/cancel")
    eventually(lambda: pool_of(server)["state"] == "off", "the pool to stop")
    assert not (cloud.folder / "power").exists()


# In a window of 60 s, 24 calls must begin within 4 s.
@pytest.mark.parametrize("overflow_capacity", [None, NOTHING_TO_DO | {"startup": "0s", "gather": "1h"}])
def test_work_spills_when_no_machine_can_be_had(overflow_capacity, start_server, cloud, backend):
    (cloud.folder / "sold-out").touch()
    hosted = {"capacity": overflow_capacity} if overflow_capacity else {}
    server = start_server(with_overflow(config_for(cloud.url, cloud.capacity, "60s"), backend.url, **hosted))
    batch = submit(server, 24, "60s")
    assert "exited with status 7" in await_hold(server, batch, "backend_unavailable")["detail"]
    assert len(answers(server, batch)) == 24
    assert [call.json["model"] for call in backend.calls] == ["hosted-model"] * 24
    assert server.run_set(batch)["cost_usd"] == pytest.approx(24 * 120e-6)


def test_calls_that_spill_have_the_overflows_own_prices_and_keep_the_cost_limit(start_server, cloud, backend):
    (cloud.folder / "sold-out").touch()
    config = with_overflow(config_for(cloud.url, cloud.capacity, "60s"), backend.url)
    product = config["products"]["otium-small"]
    del product["prices"]
    product["overflow"] |= {"prices": {"input": 0, "output": 100}, "request": {"set": {"max_tokens": 10}}}
    server = start_server(config)
    file = server.upload(workflow_lines(server.publish(one_step())["name"], [{"n": n} for n in range(24)]))
    run_set = server.wait(server.create_batch(file, "60s", max_cost_usd=0.0105))
    assert (run_set["outcome"], run_set["cost_usd"]) == ("cost_limit", pytest.approx(0.01))
    assert [call.json["max_tokens"] for call in backend.calls] == [10] * 10


@pytest.mark.sqlite_only
def test_an_always_on_pool_spills_only_when_it_is_too_slow_for_the_deadline(start_server, backend, receiver):
    server = start_server(with_overflow(config_for(backend.url, None, "60s"), receiver.url))
    answers(server, submit(server, 5, "60s"))
    assert not receiver.calls

    backend.respond = lambda call: chat_completion("slow", delay=3)
    assert len(answers(server, submit(server, 26, "60s"))) == 26
    assert len(receiver.calls) > 13


@pytest.mark.postgres_only
def test_replicas_start_a_pool_once_and_the_last_to_leave_stops_it(start_server, cloud):
    capacity = cloud.capacity
    capacity["start"][2] = 'echo >> "$0/starts"; ' + capacity["start"][2]
    config = config_for(cloud.url, capacity, idle_stop="1h")
    first = start_server(config)
    second = start_server(config, database=first.database)
    answers(second, submit(second, 3))
    first.stop()
    assert answers(second, submit(second, 1)) == cloud.lives
    assert (cloud.folder / "starts").read_text() == "\n"
    second.stop()
    eventually(lambda: not cloud.billed, "the machine to stop")


@pytest.mark.timers(lease="3s")
@pytest.mark.postgres_only
def test_another_replica_stops_what_a_dead_one_started(start_server, cloud):
    first = start_server(config_for(cloud.url, cloud.capacity, idle_stop="1h"))
    answers(first, submit(first, 1))
    second = start_server(config_for(cloud.url, cloud.capacity), database=first.database)
    assert cloud.billed
    first.kill()
    await_stop(second, cloud)


def test_a_stopped_pool_stays_off_until_it_is_resumed_or_started(start_server, cloud):
    (cloud.folder / "sold-out").touch()
    server = start_server(config_for(cloud.url, cloud.capacity, idle_stop="1h"))
    server.post("/v1/admin/pools/default/start")
    eventually(lambda: pool_of(server)["state"] == "unavailable", "the start to fail")
    assert server.post("/v1/admin/pools/default/stop")["stopped"]
    await_stop(server, cloud)

    (cloud.folder / "sold-out").unlink()
    batch = submit(server, 1)
    server.stop()
    server.start()
    assert "an admin" in await_hold(server, batch, "stopped")["detail"]
    assert not cloud.lives
    assert not server.post("/v1/admin/pools/default/resume")["stopped"]
    assert answers(server, batch) == cloud.lives

    server.post("/v1/admin/pools/default/stop")
    await_stop(server, cloud)
    server.post("/v1/admin/pools/default/start")
    eventually(lambda: pool_of(server)["state"] == "up", "the pool to start")


def test_the_work_of_a_stopped_pool_spills(start_server, cloud, backend):
    server = start_server(with_overflow(config_for(cloud.url, cloud.capacity, "60s"), backend.url))
    server.post("/v1/admin/pools/default/stop")
    assert len(answers(server, submit(server, 24, "60s"))) == len(backend.calls) == 24
    assert not cloud.lives


def test_an_idle_pool_that_is_always_on_is_up_only_while_it_answers(server, backend):
    assert pool_of(server)["state"] == "up"
    backend.stop()
    dead = pool_of(server)
    assert (dead["state"], [hold["reason"] for hold in dead["holds"]]) == (
        "unavailable",
        ["backend_unavailable"],
    )
    backend.start()
    assert pool_of(server)["state"] == "up"
