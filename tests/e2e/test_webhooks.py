"""Webhooks: what is sent, that it arrives in the end, and the log of it."""

from flows import ASK, ECHO, HELLO
from harness import Reply, eventually
from probes import refusal


def subscribe(server, receiver, *events):
    """Gives the webhook's path and secret."""
    created = server.post("/v1/webhooks", {"url": receiver.url, "events": list(events) or None}, 201)
    return f"/v1/webhooks/{created['endpoint']['id']}", created["secret"]


def settled_deliveries(server, path):
    def settled():
        deliveries = server.get(f"{path}/deliveries")["deliveries"]
        return all(delivery["status"] != "pending" for delivery in deliveries) and deliveries

    return eventually(settled, "the deliveries to settle")


def test_the_sdk_accepts_a_batch_event(server, receiver):
    path, secret = subscribe(server, receiver)
    server.new_account().run(ECHO, HELLO)
    server.publish(ECHO)
    batch = server.submit("echo", HELLO)
    receiver.await_calls(2)
    deliveries = settled_deliveries(server, path)

    calls = {call.json["type"]: call for call in receiver.calls}
    assert len(receiver.calls) == 2
    assert calls["run_set.finished"].json["data"]["id"] == batch["run_set_id"]
    call = calls["batch.completed"]
    event = server.sdk.webhooks.unwrap(call.body, dict(call.headers), secret=secret)
    assert (event.type, event.data.id, event.id) == (
        "batch.completed",
        batch["id"],
        call.headers["webhook-id"],
    )
    assert server.sdk.batches.retrieve(event.data.id).output_file_id

    assert {each["event_id"] for each in deliveries} == {call.json["id"] for call in receiver.calls}
    assert {(each["status"], each["attempts"], each["last_status"]) for each in deliveries} == {
        ("delivered", 1, 200)
    }
    page = server.get(f"/v1/webhooks/deliveries?limit=1&after={deliveries[0]['id']}")
    assert page == {"deliveries": deliveries[1:], "has_more": False}


def test_run_events_come_on_request_and_hold_no_user_text(server, receiver):
    path, _ = subscribe(server, receiver, "run.parked", "run.finished", "batch.cancelled")
    server.publish(ASK)
    batch = server.submit("ask", {"private-id": {"text": "private text"}})
    [parked] = receiver.await_calls(1)
    assert (parked.json["type"], parked.json["data"]["id"]) == ("run.parked", server.runs(batch)[0]["id"])
    server.post(f"/v1/batches/{batch['id']}/cancel")
    later = receiver.await_calls(3)[1:]
    assert {call.json["type"] for call in later} == {"run.finished", "batch.cancelled"}
    assert not any(b"private" in call.body for call in receiver.calls)
    assert refusal(server.request("PATCH", path, {"events": ["run.done"]})) == (400, "unknown_event")


def test_an_event_is_sent_again_until_it_is_taken_even_across_a_kill(server, receiver):
    path, _ = subscribe(server, receiver, "batch.completed")
    receiver.respond = lambda call: Reply(status=500)
    server.run(ECHO, HELLO)
    eventually(lambda: server.get(f"{path}/deliveries")["deliveries"][0]["last_status"] == 500)
    rotated = server.post(f"{path}/rotate")["secret"]
    server.kill()
    receiver.respond = lambda call: {}
    server.start()

    [delivery] = settled_deliveries(server, path)
    assert (delivery["status"], delivery["last_error"]) == ("delivered", None) and delivery["attempts"] >= 2
    first, last = receiver.calls[0], receiver.calls[-1]
    assert (first.body, first.headers["webhook-id"]) == (last.body, last.headers["webhook-id"])
    server.sdk.webhooks.verify_signature(last.body, dict(last.headers), secret=rotated)


def test_410_disables_a_webhook_until_it_is_enabled_again(server, receiver):
    path, _ = subscribe(server, receiver, "batch.completed")
    receiver.script(Reply(status=410))
    server.run(ECHO, HELLO)
    assert settled_deliveries(server, path)[0]["status"] == "failed"
    assert not server.get(path)["endpoint"]["enabled"]
    server.run(ECHO, HELLO)

    server.patch(path, {"enabled": True})
    server.run(ECHO, HELLO)
    assert [each["status"] for each in settled_deliveries(server, path)] == ["delivered", "failed"]
    server.delete(path)
    assert server.get("/v1/webhooks/deliveries")["deliveries"] == []


def test_a_receiver_that_hangs_holds_up_no_other(server, receiver, start_mock):
    stuck = start_mock()
    stuck.hold()
    subscribe(server, stuck, "run.finished")
    subscribe(server, receiver, "run.finished")
    server.run(ECHO, HELLO * 40)
    assert len({call.json["data"]["id"] for call in receiver.await_calls(40)}) == 40
    assert len(stuck.await_calls(1)) < 40


def test_failed_deliveries_are_found_and_sent_again_to_the_present_url(server, receiver, start_mock):
    path, _ = subscribe(server, receiver, "run.finished")
    receiver.hold()
    receiver.respond = lambda call: Reply(status=410)
    server.run(ECHO, HELLO * 3)
    receiver.await_calls(3)
    receiver.release()
    first, *_ = settled_deliveries(server, path)
    resend = f"/v1/webhooks/deliveries/{first['id']}/resend"
    for route in (resend, f"{path}/resend"):
        assert refusal(server.request("POST", route)) == (409, "webhook_disabled")

    def urls(status):
        return [each["url"] for each in server.get(f"/v1/webhooks/deliveries?status={status}")["deliveries"]]

    moved = start_mock()
    server.patch(path, {"url": moved.url, "enabled": True})
    assert server.post(resend)["status"] == "pending"
    settled_deliveries(server, path)
    assert (urls("delivered"), urls("failed"), urls("pending")) == ([moved.url], [receiver.url] * 2, [])
    assert server.post(resend)["status"] == "delivered"

    assert server.post(f"{path}/resend") == {"resent": 2}
    settled_deliveries(server, path)
    assert sorted(call.json["id"] for call in moved.calls) == sorted(
        call.json["id"] for call in receiver.calls
    )
