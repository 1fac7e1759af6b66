"""Asset bundles: versions, pinning, roll-back and purge."""

import pytest

from flows import ASK, HELLO, TONED, model_step, said
from harness import eventually
from probes import query, refusal, stored_bytes

# The asset is read only after a person has answered, which leaves time to publish another.
LATE_READER = TONED | {"nodes": ASK["nodes"] | {"say": model_step("${assets.tone}", after=["approve"])}}


def park_late_reader(server):
    server.publish(LATE_READER)
    batch = server.submit("toned", HELLO)
    [parked] = eventually(lambda: server.get("/v1/parked")["data"])
    return batch, parked["run_id"]


def approve(server, run_id):
    server.post(f"/v1/runs/{run_id}/nodes/approve/resume", {"output": "yes"})


def test_only_new_content_makes_a_version(server):
    assets = {"tone": "Warm.", "policy": {"late": "Resend.", "broken": "Refund."}}
    first = server.post("/v1/assets", {"bundle": "kb", "comment": "first", "assets": assets}, 201)["version"]
    compact = '{"tone":"Warm.","policy":{"late":"Resend.","broken":"Refund."}}'
    assert [first[name] for name in ("version", "assets", "keys", "bytes")] == [1, 2, 2, len(compact)]

    reordered = {"policy": {"broken": "Refund.", "late": "Resend."}, "tone": "Warm."}
    again = server.post("/v1/assets", {"bundle": "kb", "assets": reordered}, 200)
    assert again == {"created": False, "version": first}
    assert server.publish_assets("kb", {"tone": "Curt."})["version"] == 2

    assert server.get("/v1/assets/kb/1") == {"version": first, "assets": assets}
    assert [each["version"] for each in server.get("/v1/assets/kb")["versions"]] == [2, 1]
    [bundle] = server.get("/v1/assets")["bundles"]
    assert (bundle["bundle"], bundle["latest_version"], bundle["versions"]) == ("kb", 2, 2)


@pytest.mark.sqlite_only
def test_what_is_no_bundle_is_refused(server):
    for assets, cause in [
        ([], "is an object"),
        ({"a": {"b": {"c": "d"}}}, "`a.b`"),
        ({"a": None}, "no text"),
    ]:
        assert cause in server.post("/v1/assets", {"bundle": "kb", "assets": assets}, 400)["error"]["message"]
    assert refusal(server.request("POST", "/v1/assets", {"bundle": "K/B", "assets": {}})) == (
        400,
        "invalid_name",
    )
    assert server.get("/v1/assets") == {"bundles": []}


def test_a_batch_is_refused_for_each_missing_asset(server):
    document = TONED | {"assets": {"tone": {}, "policy": {"key": "topic"}}}
    server.publish(document | {"nodes": {"say": model_step("${assets.tone} ${assets.policy[input.text]}")}})

    def causes():
        error = server.submit("toned", HELLO, status=400)["error"]
        assert error["code"] == "missing_assets"
        return [each["message"] for each in error["errors"]]

    assert ["no published version" in cause for cause in causes()] == [True, True]
    server.publish_assets("toned", {"policy": "one text"})
    wrong_kind, absent = sorted(causes())
    assert "`policy` is keyed in the workflow" in wrong_kind and "`tone` is not in the bundle" in absent
    assert server.list_all("/v1/batches") == []


def test_a_batch_and_its_continuation_keep_the_version_they_began_with(server):
    server.publish_assets("toned", {"tone": "Old."})
    batch, run_id = park_late_reader(server)
    server.publish_assets("toned", {"tone": "New."})
    server.delete("/v1/assets/toned/1")
    server.restart()
    server.post(f"/v1/runs/{run_id}/cancel")
    continued = server.post(f"/v1/run-sets/{server.wait(batch)['id']}/continue")
    approve(server, eventually(lambda: server.get("/v1/parked")["data"])[0]["run_id"])
    assert server.wait(continued)["asset_version"] == 1
    assert said(server.output(continued)[0]) == "echo: Old."


def test_deprecating_rolls_back_and_a_nightly_publish_does_not_undo_it(server):
    server.publish_assets("toned", {"tone": "Good."})
    server.publish_assets("toned", {"tone": "Bad."})
    assert server.delete("/v1/assets/toned/2")["status"] == "deprecated"
    assert server.publish_assets("toned", {"tone": "Bad."})["status"] == "deprecated"
    assert said(server.run(TONED, HELLO)[0]) == "echo: Good. hello"
    assert server.get("/v1/assets/toned/2")["assets"] == {"tone": "Bad."}

    assert server.post("/v1/assets/toned/2/restore")["status"] == "published"
    assert said(server.run(TONED, HELLO)[0]) == "echo: Bad. hello"


def test_a_purge_waits_for_the_runs_that_pin_it_and_keeps_the_record(server):
    server.publish_assets("toned", {"tone": "Private."})
    batch, run_id = park_late_reader(server)
    refused = server.request("POST", "/v1/assets/toned/1/purge")
    assert refusal(refused) == (409, "asset_version_in_use")
    assert batch["run_set_id"] in refused.text and refused.headers["x-should-retry"] == "false"

    server.post(f"/v1/batches/{batch['id']}/cancel")
    server.wait(batch)
    purged = server.post("/v1/assets/toned/1/purge")
    assert purged["status"] == "purged" and server.post("/v1/assets/toned/1/purge") == purged
    assert server.get("/v1/assets/toned/1") == {"version": purged, "assets": None}
    assert server.get(f"/v1/runs/{run_id}")["asset_version"] == 1
    for path in ("/v1/assets/toned/1/restore", f"/v1/run-sets/{batch['run_set_id']}/continue"):
        assert refusal(server.request("POST", path)) == (409, "content_purged")
    assert server.submit("toned", HELLO, status=400)["error"]["code"] == "missing_assets"
    assert server.publish_assets("toned", {"tone": "Private."})["version"] == 2


@pytest.mark.parametrize("size", [10, 300_000])
def test_a_purge_leaves_nothing_for_the_key_to_open(server, size):
    server.publish_assets("kb", {"tone": "x" * size})
    as_hex = "encode(sealed, 'hex')" if server.database else "hex(sealed)"
    sealed = bytes.fromhex(query(server, f"SELECT {as_hex} FROM asset_contents")[0])
    pieces = [sealed[start : start + 24] for start in range(0, len(sealed) - 24, 1500)]
    server.publish_assets("kb", {"tone": "kept"})

    def pieces_found():
        stored = stored_bytes(server)
        return sum(piece in stored for piece in pieces)

    assert pieces_found() > len(pieces) / 2
    server.post("/v1/assets/kb/1/purge")
    assert pieces_found() == 0
    assert server.get("/v1/assets/kb/2")["assets"] == {"tone": "kept"}
