"""Tables on the server, in and out, and evaluations of the run sets that they made."""

import io
import json

import openpyxl
import pytest

from flows import flow, model_step, set_path, step, texts
from harness import eventually, openai_error, otiumctl

SAY = flow(say=step("${input.text}"))
TABLE = "\ufeffTickets\n\nRef;Text;Private note\nT1;a;=kept secret\nT2;;x\nT3;c;007\n".encode()


def large_table(last_id="end"):
    """Past the size that is checked inside one request."""
    rows = "".join(f"{n},row {n},{'x' * 4000}\n" for n in range(300))
    return f"custom_id,text,padding\n{rows}{last_id},last,\n".encode()


def submit_table(api, content, workflow="flow", name="in.csv", **fields):
    return api.create_batch(api.upload(content, name), workflow=workflow, **fields)


def download(api, subject, query):
    return api.expect(200, "GET", set_path(subject, f"/output?{query}")).body


def await_checked(api, batch):
    def checked():
        now = api.get(f"/v1/batches/{batch['id']}")
        return now if now["status"] != "validating" else None

    return eventually(checked, "the end of the check")


def test_the_server_gives_the_same_table_as_exec(server, backend, tmp_path):
    server.publish(SAY)
    run_set = server.wait(submit_table(server, TABLE, id_column="ref"))
    assert run_set["table"] == {"name": "in.csv", "columns": ["Ref", "Text", "Private note"]}
    (tmp_path / "in.csv").write_bytes(TABLE)
    (tmp_path / "flow.json").write_text(json.dumps(SAY))
    for name, flags in (("csv", []), ("tsv", ["--keep-text"]), ("jsonl", ["--flat"]), ("json", ["--flat"])):
        words = [
            "exec",
            "flow.json",
            "in.csv",
            "--backend",
            backend.url,
            "--model",
            "m",
            "--id-column",
            "ref",
        ]
        otiumctl(*words, "--out", f"exec.{name}", *flags, cwd=tmp_path, status=1)
        server.ctl("run-set", "output", run_set["id"], "--out", tmp_path / f"server.{name}", *flags)
        assert (tmp_path / f"server.{name}").read_bytes() == (tmp_path / f"exec.{name}").read_bytes()
    assert download(server, run_set, "format=csv") == (tmp_path / "exec.csv").read_bytes()
    server.get(set_path(run_set, "/output?format=parquet"), 400)
    server.new_account().get(set_path(run_set, "/output?format=csv"), 404)


@pytest.mark.sqlite_only
def test_the_other_columns_are_sealed_and_go_with_the_content(server):
    server.publish(SAY)
    run_set = server.wait(submit_table(server, TABLE))
    stored = b"".join(path.read_bytes() for path in server.folder.rglob("*") if path.is_file())
    assert b"kept secret" not in stored
    assert b"Private note" not in stored
    assert server.delete(set_path(run_set))["table"] is None
    server.get(set_path(run_set, "/output?format=csv"), 409)


def test_a_workbook_goes_in_and_the_whole_job_comes_out_with_its_columns(server, backend):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["text", "amount"])
    for row in (["a", 1.5], ["b", 2]):
        book.active.append(row)
    book.save(content)
    server.publish(flow(say=step("${input.text}"), count={"scope": "set", "value": "${set.succeeded}"}))
    backend.respond = lambda call: openai_error(400) if call.last_message == "b" else "first"
    first = server.wait(submit_table(server, content.getvalue(), name="upload"))
    backend.respond = lambda call: "second"
    continued = server.wait(server.post(set_path(first, "/continue"), {}))
    rerun = server.wait(server.post(set_path(continued, "/rerun"), {}))
    server.delete(f"/v1/files/{server.get('/v1/batches/' + first['batch_id'])['input_file_id']}")

    def sheets(subject, query):
        book = openpyxl.load_workbook(io.BytesIO(download(server, subject, f"format=xlsx&{query}")))
        return [[row[:4] for row in sheet.iter_rows(min_row=2, values_only=True)] for sheet in book]

    whole = [[("1", "a", 1.5, "first"), ("2", "b", 2, "second")], [("count", None, None, 2)]]
    assert sheets(first, "whole=true") == sheets(rerun, "") == whole
    assert sheets(continued, "")[0] == [("2", "b", 2, "second")]


def test_an_estimate_says_how_the_table_was_read_and_a_sample_counts_towards_the_whole(server, backend):
    server.publish(SAY)
    request = {"input_file_id": server.upload(TABLE, "in.csv"), "workflow": "flow"}
    estimate = server.post("/v1/batches/estimate", request)
    assert (estimate["table"]["matches"], estimate["table"]["notes"]) == (
        {"text": "Text"},
        ["the header is row 3"],
    )
    assert [(error["line"], error["message"][:20]) for error in estimate["errors"]] == [
        (5, 'row 5, column "Text"')
    ]
    assert server.wait(server.post("/v1/batches", request | {"sample": 2}))["total"] == 2
    server.wait(server.post("/v1/batches", request | {"reuse": True}))
    assert sorted(call.last_message for call in backend.calls) == ["a", "c"]


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        (b"txt\na\n", {}, 'is it "txt"?'),
        (b"text\na\n", {"id_column": "ref"}, "which `id_column` needs"),
        (b"PAR1\x15\x04", {}, "is Parquet, which a server does not read"),
        (b"text\na\n", {"workflow": "flown"}, "flown"),
        (TABLE, {"sample": 1}, "the sample of in.csv has no row"),
        (b"text\na\n", {"workflow": None, "sheet": "May"}, "name its `workflow` too"),
        (large_table(), {"workflow": "flown"}, "flown"),
    ],
    ids=range(7),
)
def test_a_table_that_cannot_run_is_refused_and_leaves_no_batch(server, content, fields, cause):
    server.publish(SAY)
    assert cause in submit_table(server, content, status=400, **fields)["error"]["message"]
    assert server.get("/v1/batches")["data"] == []


def test_a_large_table_is_checked_while_its_batch_is_validating(server, backend):
    server.publish(SAY)
    file = server.sdk.files.create(file=("in.csv", large_table()), purpose="batch")
    request = {
        "input_file_id": file.id,
        "endpoint": "/v1/chat/completions",
        "completion_window": "24h",
        "metadata": {"a": "b"},
    }
    more = {"extra_body": {"workflow": "flow"}, "extra_headers": {"Idempotency-Key": "once"}}
    batch = server.sdk.batches.create(**request, **more)
    assert (batch.status, batch.has_run_set, batch.expires_at - batch.created_at) == (
        "validating",
        False,
        86400,
    )
    server.publish(flow(say=step("published meanwhile")))
    assert server.sdk.batches.create(**request, **more).id == batch.id
    server.new_account().get(f"/v1/batches/{batch.id}", 404)

    checked = await_checked(server, {"id": batch.id})
    assert (checked["created_at"], checked["metadata"]) == (batch.created_at, {"a": "b"})
    assert (checked["run_set_id"], checked["has_run_set"]) == (batch.run_set_id, True)
    assert (server.wait(checked)["completed"], server.run_set(checked)["workflow_version"]) == (301, 1)
    assert server.sdk.batches.create(**request, **more).id == batch.id
    assert [listed.id for listed in server.sdk.batches.list()] == [batch.id]
    assert len(backend.calls) == 301


def test_a_large_table_that_fails_or_is_cancelled_says_so_and_buys_nothing(server, backend):
    server.publish(SAY)
    failed = await_checked(server, submit_table(server, large_table(last_id="7")))
    (error,) = server.sdk.batches.retrieve(failed["id"]).errors.data
    assert (failed["status"], error.code) == ("failed", "duplicate_custom_id")
    assert "rows 9 and 302" in error.message
    assert backend.calls == []

    backend.hold()
    batch = submit_table(server, large_table())
    assert server.post(f"/v1/batches/{batch['id']}/cancel")["status"] in {"cancelled", "cancelling"}
    eventually(
        lambda: [one["status"] for one in server.get("/v1/batches")["data"]] == ["cancelled", "failed"],
        "the cancel",
    )


@pytest.mark.parametrize("content", [TABLE, large_table()], ids=["small", "large"])
def test_an_idempotency_key_is_not_reused_for_another_reading_of_the_table(server, content):
    server.publish(SAY)
    request = {"input_file_id": server.upload(content, "in.csv"), "workflow": "flow", "sample": 2}
    request |= {"endpoint": "/v1/chat/completions", "completion_window": "24h"}

    def create(status=200, **edits):
        response = server.request("POST", "/v1/batches", request | edits, {"Idempotency-Key": "once"})
        assert response.status == status
        return response.json

    first = create()
    for _ in ("at once", "when checked"):
        assert create()["id"] == first["id"]
        assert create(409, sample=3)["error"]["code"] == "idempotency_key_reused"
        create(409, workflow="other")
        await_checked(server, first)


def test_a_check_outlasts_a_crash(server, backend):
    server.publish(SAY)
    batch = submit_table(server, large_table())
    server.restart(kill=True)
    assert server.wait(await_checked(server, batch))["completed"] == 301


def test_an_evaluation_gives_the_report_of_eval(server, backend, tmp_path):
    table = b"text,Category\n" + b"".join(b"%d,%s\n" % (n, b"odd" if n % 2 else b"even") for n in range(12))
    (tmp_path / "in.csv").write_bytes(table)
    backend.respond = lambda call: (
        "odd" if call.last_message[0] == "1" or int(call.last_message[2:]) % 2 else "even"
    )
    run_sets = []
    for version in (1, 2):
        output = {"validators": [{"type": "one_of", "values": ["odd", "even"]}]}
        workflow = flow(kind=model_step(f"{version} ${{input.text}}", output=output))
        (tmp_path / f"v{version}.json").write_text(json.dumps(workflow))
        server.publish(workflow)
        run_sets.append(server.wait(submit_table(server, table))["id"])

    request = {"run_sets": run_sets, "expect": {"kind": "category"}}
    report = server.post("/v1/evaluations", request)
    words = [
        "eval",
        "v1.json",
        "v2.json",
        "in.csv",
        "--expect",
        "kind=category",
        "--backend",
        backend.url,
        "--model",
        "m",
    ]
    local = json.loads(otiumctl(*words, "--json", cwd=tmp_path).stdout)
    assert [variant["workflow"] for variant in report["variants"]] == ["flow@1", "flow@2"]
    assert [variant["scores"] for variant in report["variants"]] == [
        variant["scores"] for variant in local["variants"]
    ]
    assert report["comparisons"] == local["comparisons"]
    assert report["comparisons"][0]["fixed"] == 6

    def refusal(status=400, api=server, **edits):
        return api.post("/v1/evaluations", request | edits, status)["error"]["code"]

    lines = server.wait(server.submit("flow", texts(*range(12))))["id"]
    assert refusal(run_sets=[lines]) == "not_a_table"
    assert refusal(run_sets=[run_sets[0], lines]) == "different_items"
    assert refusal(expect={"kind": "label"}) == "invalid_table"
    assert refusal(expect={"kinds": "category"}) == "unknown_output"
    assert refusal(404, server.new_account()) == "run_set_not_found"
