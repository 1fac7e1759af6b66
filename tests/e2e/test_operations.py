"""What an operator does: start, watch, stop, back up and move a server."""

import http.client
import json
import signal
import ssl
import subprocess
from contextlib import closing

import pytest

from flows import ASK, ECHO, HELLO, TONED, said
from harness import Api, Server, backend_config, eventually
from probes import FORM_END, begin_upload, metrics, otiumd, query, refusal, response_on


def log_records(server):
    return [json.loads(line) for line in server.log.splitlines()]


def leave_work_of_every_kind(server):
    """Gives a tenant with a finished batch and a parked one, and a check that a copy of the store is whole."""
    tenant = server.new_account(balance_usd=5)
    tenant.publish_assets("toned", {"tone": "Warm."})
    tenant.run(TONED, HELLO * 20)
    deleted = tenant.upload(b"gone")
    tenant.delete(f"/v1/files/{deleted}")
    tenant.publish(ASK)
    waiting = tenant.submit("ask", HELLO)
    [parked] = eventually(lambda: tenant.get("/v1/parked")["data"])
    files = [f"/v1/files/{file['id']}/content" for file in tenant.list_all("/v1/files")]
    paths = ["/v1/account", "/v1/account/ledger", "/v1/batches", "/v1/run-sets", "/v1/assets/toned/1", *files]
    before = [tenant.expect(200, "GET", path).body for path in paths]

    def check(copy):
        moved = Api(copy.url, tenant.key)
        assert [moved.expect(200, "GET", path).body for path in paths] == before
        moved.post(f"/v1/runs/{parked['run_id']}/nodes/approve/resume", {"output": "yes"})
        assert moved.wait(waiting)["status"] == "succeeded"
        assert said(moved.run(TONED, HELLO)[0]) == "echo: Warm. hello"

    return check


def test_metrics_count_calls_and_requests_by_route(server):
    server.run(ECHO, HELLO * 3)
    for name in ("a", "b"):
        server.get(f"/v1/workflows/{name}", 404)
    figures = metrics(server)
    assert (figures["otium_ready"], figures["otium_calls_total"], figures["otium_answers_total"]) == (1, 3, 3)
    assert figures["otium_calls_in_flight"] == 0 < figures["otium_commits_total"]
    assert figures["otium_http_requests_total{GET /v1/workflows/{name} 404}"] == 2
    assert figures["otium_http_request_duration_seconds_bucket{GET /v1/workflows/{name} +Inf}"] == 2


@pytest.mark.sqlite_only
def test_the_log_is_json_lines_that_carry_the_request_id(server):
    account = server.get("/v1/account")["id"]
    request_id = server.request("GET", "/v1/workflows/a%0A%22b?note=private").headers["x-request-id"]
    [record] = (record for record in log_records(server) if record.get("request_id") == request_id)
    expected = {"level": "info", "path": '/v1/workflows/a\n"b', "status": 404, "error": "unknown_workflow"}
    assert record == record | expected | {"account": account}
    assert "private" not in server.log


@pytest.mark.postgres_only
def test_readiness_follows_the_database(server, postgres):
    postgres.stop()
    assert refusal(server.request("GET", "/readyz")) == (503, "not_ready")
    assert refusal(server.request("GET", "/v1/account")) == (503, "store_unavailable")
    assert server.get("/healthz") and metrics(server)["otium_ready"] == 0
    postgres.start()
    eventually(lambda: server.get("/readyz"))
    assert server.run(ECHO, HELLO)[0]["status"] == "succeeded"


def test_sigterm_lets_requests_and_calls_finish(server, backend):
    server.publish(ECHO)
    backend.hold()
    batch = server.submit("echo", HELLO)
    backend.await_calls(1)
    with begin_upload(server, 2 << 20) as upload:
        upload.sendall(bytes(3 << 19))
        eventually(
            lambda: query(server, "SELECT id FROM files WHERE complete = 0"), "the upload to be under way"
        )
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: "draining" in server.log)
        backend.release()
        upload.sendall(bytes(1 << 19) + FORM_END)
        file_id = response_on(upload).json["id"]
    assert server.process.wait() == 0

    server.start()
    assert server.get(f"/v1/files/{file_id}")["bytes"] == 2 << 20
    assert server.wait(batch)["status"] == "succeeded" and len(backend.calls) == 1


@pytest.mark.sqlite_only
def test_tls(start_server, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=otium", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run([*command, *subject], check=True, capture_output=True)

    server = start_server({"tls": {"certificate_file": str(key), "key_file": str(key)}}, start=False)
    assert server.launch().wait() == 1 and "PEM files that belong together" in server.log

    server.config["tls"]["certificate_file"] = str(certificate)
    server.launch()
    eventually(lambda: "listening" in server.log)
    client = http.client.HTTPSConnection(
        "127.0.0.1", server.port, context=ssl.create_default_context(cafile=certificate)
    )
    with closing(client):
        client.request("GET", "/readyz")
        assert client.getresponse().status == 200
    with pytest.raises((ConnectionError, http.client.HTTPException)):
        server.get("/readyz")


@pytest.mark.sqlite_only
def test_a_second_server_on_the_same_folder_or_port_is_refused(server, start_server):
    for setting, cause in [("data_dir", "already in use by another process"), ("listen", "already in use")]:
        second = start_server({setting: server.config[setting]}, start=False)
        assert second.launch().wait() == 1 and cause in second.log
    assert server.run(ECHO, HELLO)[0]["status"] == "succeeded"


def test_a_store_from_a_newer_version_is_refused_untouched(server):
    server.run(ECHO, HELLO)
    server.stop()
    query(server, "UPDATE schema_version SET version = 999")

    def contents():
        if not server.database:
            return {file.name: file.read_bytes() for file in server.data_dir.iterdir()}
        dump = subprocess.run(["pg_dump", server.database], capture_output=True, check=True).stdout
        return [line for line in dump.splitlines() if b"restrict" not in line]  # a random token

    before = contents()
    assert server.launch().wait() == 1
    assert "schema version 999, written by a newer Otium" in server.log
    assert contents() == before


@pytest.mark.sqlite_only
def test_a_backup_of_a_live_store_can_be_served(server, start_server, backend, tmp_path):
    check = leave_work_of_every_kind(server)
    server.publish(ECHO)
    backend.hold()
    under_way = server.submit("echo", HELLO * 30)
    eventually(lambda: backend.in_flight)
    otiumd("backup", tmp_path / "backup", "--data-dir", server.data_dir)
    server.kill()
    backend.release()

    restored = start_server(backend_config(backend.url) | {"data_dir": str(tmp_path / "backup")})
    check(restored)
    assert restored.wait(under_way)["completed"] == 30
    assert restored.get("/v1/account")["spent_this_month_usd"] == 0.0036


@pytest.mark.sqlite_only
def test_a_backup_overwrites_nothing_and_can_leave_the_keys_out(server, start_server, tmp_path):
    backup = tmp_path / "backup"
    assert "holds no store" in otiumd("backup", backup, "--data-dir", tmp_path / "typo", status=1).stderr
    assert "not empty" in otiumd("backup", server.data_dir, "--data-dir", server.data_dir, status=1).stderr
    otiumd("backup", backup, "--config", server.config_file, "--without-keys")
    assert sorted(file.name for file in backup.iterdir()) == [".gitignore", "otium.db"]

    restored = start_server({"data_dir": str(backup)}, start=False)
    assert restored.launch().wait() == 1 and "not its master.key" in restored.log
    restored.env["OTIUM_MASTER_KEY"] = (server.data_dir / "master.key").read_text()
    assert restored.start().get("/v1/account") == server.get("/v1/account")


@pytest.mark.postgres_only
def test_a_sqlite_store_moves_to_postgres(start_server, postgres, backend, tmp_path):
    url = postgres.new_database()
    with Server(tmp_path / "embedded", backend_config(backend.url)) as embedded:
        check = leave_work_of_every_kind(embedded)
        copy = ("copy", "--data-dir", embedded.data_dir, "--to", url)
        assert "stop its server" in otiumd(*copy, status=1).stderr
    otiumd(*copy)
    assert "already holds" in otiumd(*copy, status=1).stderr

    keys = {
        f"OTIUM_{name.upper()}_KEY": (embedded.data_dir / f"{name}.key").read_text().strip()
        for name in ("master", "admin")
    }
    check(start_server(backend_config(backend.url), database=url, env=keys))


@pytest.mark.postgres_only
def test_a_start_on_postgres_names_what_is_wrong_but_not_the_password(start_server, postgres):
    url = postgres.new_database()
    for database, env, cause in [
        (url, {"OTIUM_MASTER_KEY": ""}, "OTIUM_MASTER_KEY is not set"),
        (url, {"OTIUM_MASTER_KEY": "short"}, "32 bytes in base64"),
        (url.replace("otium:", "otium:secret"), {}, "password authentication failed"),
        (url.replace("otium:", "otium:secret%zz"), {}, "not a valid"),
        (url + "_absent", {}, "does not exist"),
    ]:
        server = start_server(database=database, env=env, start=False)
        assert server.launch().wait() == 1 and cause in server.log and "secret" not in server.log


def test_a_wrong_call_exits_with_2():
    for arguments in [
        (),
        ("serv",),
        ("serve", "--port", "1"),
        ("backup",),
        ("copy",),
        ("serve", "--model", "m"),
    ]:
        assert "otiumd --help" in otiumd(*arguments, status=2).stderr
    assert otiumd("--version").stdout.startswith("otiumd 0.")


@pytest.mark.slow
@pytest.mark.postgres_only
def test_postgres_reads_no_more_rows_per_run_when_a_small_store_grows(server):
    server.run(ECHO, HELLO)
    query(server, "ANALYZE")
    for _ in range(8):  # enough for the server to settle on plans for tiny tables
        server.run(ECHO, HELLO)
    server.publish(ASK)
    batch = server.submit("ask", HELLO * 3000)
    eventually(lambda: server.run_set(batch)["counts"].get("parked") == 3000)
    server.stop()  # its connections report their counts as they close

    counts = "FROM pg_stat_user_tables WHERE relname IN ('runs', 'inputs')"
    eventually(lambda: int(query(server, f"SELECT sum(n_tup_upd) {counts}")[0]) >= 3000)
    assert int(query(server, f"SELECT sum(seq_tup_read + idx_tup_fetch) {counts}")[0]) < 10 * 3000
