"""A full disk can be emptied, freed space is used again, and files that Otium writes are whole or absent."""

import configparser
import os
import signal
import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlsplit

import pytest
import yaml

from containment import assert_peak_memory_below
from harness import ROOT, Postgres, backend_config, eventually, program
from harness.programs import environment
from harness.server import SHARED_SECRETS
from harness.waiting import PATIENCE_SECONDS
from probes import FORM_END, begin_upload, otiumd, query, refusal, response_on
from small_disk import SmallDisk

MEGABYTE = 2**20
REPEAT = {
    "name": "repeat",
    "nodes": {
        "say": {
            "target": {"product": "otium-small"},
            "body": {"messages": [{"role": "user", "content": "${input.text}"}]},
        }
    },
}


@pytest.fixture
def make_disk(tmp_path):
    with ExitStack() as disks:
        yield lambda megabytes: disks.enter_context(SmallDisk(tmp_path / "disk", megabytes))


@pytest.fixture
def serve_on(make_disk, start_server, backend):  # in this order, so that the disk outlives the server
    def serve_on(disk):
        config = backend_config(backend.url) | {"data_dir": str(disk.path / "data")}
        return start_server(config, env=SHARED_SECRETS, launcher=disk.launcher)

    return serve_on


def upload(server, megabytes):
    """Gives the response, which may come before everything has been sent."""
    with closing(begin_upload(server, megabytes * MEGABYTE)) as link:
        with suppress(ConnectionError):
            for _ in range(megabytes):
                link.sendall(b"x" * MEGABYTE)
            link.sendall(FORM_END)
        return response_on(link)


def assert_work_goes_on(server):
    eventually(lambda: upload(server, 1).status == 200, "room for an upload")
    lines = server.run(REPEAT, [{"text": "one"}, {"text": "two"}])
    assert [line["nodes"]["say"]["body"] for line in lines] == ["echo: one", "echo: two"]
    server.expect(200, "GET", "/readyz")


# A full disk ---------------------------------------------------------------------------------------------


@pytest.mark.slow
@pytest.mark.sqlite_only
@pytest.mark.parametrize("kill", [False, True])
def test_an_upload_larger_than_the_disk_is_refused_and_its_space_comes_back(make_disk, serve_on, kill):
    disk = make_disk(300)
    server = serve_on(disk)
    earlier = upload(server, 1).json["id"]
    free_before = disk.free_megabytes

    assert refusal(upload(server, 400)) == (503, "disk_full")
    if kill:
        server.restart(kill=True)

    server.delete(f"/v1/files/{earlier}")
    # The log and the free pages that the store keeps are about a sixteenth of the disk each.
    eventually(lambda: disk.free_megabytes > free_before - 50, lambda: f"more than {disk.free_megabytes} MB")
    assert upload(server, 100).status == 200
    assert_work_goes_on(server)
    server.restart()
    assert_work_goes_on(server)


@pytest.mark.sqlite_only
def test_the_space_of_an_upload_that_a_kill_interrupted_comes_back_at_the_start(make_disk, serve_on):
    disk = make_disk(100)
    server = serve_on(disk)
    with closing(begin_upload(server, 400 * MEGABYTE)) as link:
        link.sendall(b"x" * 55 * MEGABYTE)
        eventually(lambda: disk.free_megabytes < 35)
        server.restart(kill=True)

    eventually(lambda: disk.free_megabytes > 60)
    assert upload(server, 50).status == 200


@pytest.mark.sqlite_only
def test_accepted_work_ends_on_a_disk_that_takes_no_more_uploads(make_disk, serve_on, backend):
    server = serve_on(make_disk(64))
    server.publish(REPEAT)
    backend.hold()
    batch = server.submit("repeat", [{"text": f"{n} {'x' * 1000}"} for n in range(300)])
    files = []
    while (response := upload(server, 1)).status == 200:
        files.append(response.json["id"])
    assert refusal(response) == (503, "disk_full") and len(files) > 30

    backend.release()
    assert server.wait(batch)["counts"]["succeeded"] == 300

    server.restart()
    for file in files:
        server.delete(f"/v1/files/{file}")
    assert_work_goes_on(server)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("restart", [None, "gentle", "kill"])
def test_a_disk_that_another_program_filled_is_emptied_through_the_api(make_disk, serve_on, restart):
    disk = make_disk(100)
    server = serve_on(disk)
    file = upload(server, 40).json["id"]

    disk.fill()
    if restart:
        server.restart(kill=restart == "kill")
    assert refusal(upload(server, 5)) == (503, "disk_full")

    server.delete(f"/v1/files/{file}")
    assert_work_goes_on(server)


@pytest.mark.sqlite_only
def test_retention_frees_a_disk_that_results_have_filled(make_disk, serve_on, backend):
    has_first_ended = threading.Event()

    def respond(call):
        if call.last_message.startswith("b"):
            has_first_ended.wait(PATIENCE_SECONDS)
        return call.last_message * 20_000

    backend.respond = respond
    server = serve_on(make_disk(64))
    server.publish(REPEAT)
    # Both are accepted first, since one large commit of results can leave no room for a submission.
    backend.hold()
    first, second = (
        server.submit("repeat", [{"text": f"{name}{n:04}"} for n in range(100)]) for name in "ab"
    )
    backend.release()
    server.wait(first)
    has_first_ended.set()
    eventually(lambda: server.request("GET", "/readyz").status == 503, "the disk to be full")

    server.config["retention"] = "1s"
    server.restart(kill=True)

    assert server.wait(second)["counts"]["succeeded"] == 100


# Retention -----------------------------------------------------------------------------------------------


def store_size(server):
    if server.database:
        return int(query(server, "SELECT pg_database_size(current_database())")[0])
    return int(query(server, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0])


@pytest.mark.slow
def test_the_space_that_retention_frees_is_used_again(start_server, backend):
    items = 10_000 if "FULL_SIZE" in os.environ else 1000
    server = start_server(backend_config(backend.url))
    server.publish(REPEAT)

    def keep_for(retention):
        server.config["retention"] = retention
        server.restart()

    sizes = []
    for number in range(4):
        keep_for("30d")
        batch = server.submit("repeat", [{"text": f"{number} {n} {'x' * 1500}"} for n in range(items)])
        assert server.wait(batch, timeout=600)["counts"]["succeeded"] == items
        sizes.append(store_size(server))  # at its fullest
        server.delete(f"/v1/files/{batch['input_file_id']}")
        keep_for("1ms")
        eventually(lambda batch=batch: server.run_set(batch)["content_purged_at"])
        eventually(lambda: query(server, "SELECT count(*) FROM files") == ["0"])
        if server.database:
            query(server, "VACUUM")  # as autovacuum would

    print("sizes:", sizes)
    growth_per_batch = (sizes[-1] - sizes[0]) / 3
    # An item's input and answer take 6 KB. Its records stay: about 200 bytes in SQLite and 600 in PostgreSQL.
    assert growth_per_batch < items * 1000


# Backups -------------------------------------------------------------------------------------------------


@pytest.mark.sqlite_only
def test_a_killed_backup_is_refused_and_can_be_made_again(server, start_server, tmp_path):
    file = upload(server, 8).json["id"]
    backup = tmp_path / "backup"
    command = [program("otiumd"), "backup", backup, "--data-dir", server.data_dir]
    # The kernel kills it in the middle, when its copy reaches this size.
    killed = subprocess.run(["prlimit", f"--fsize={4 * MEGABYTE}", "--core=0", *command], env=environment())
    assert killed.returncode == -signal.SIGXFSZ

    restored = start_server({"data_dir": str(backup)}, start=False)
    assert restored.launch().wait(PATIENCE_SECONDS) == 1 and "a backup that was not finished" in restored.log
    assert not (backup / "otium.db").exists()

    otiumd(*command[1:], "--without-keys")
    assert sorted(path.name for path in backup.iterdir()) == [".gitignore", "otium.db"]
    restored.env["OTIUM_MASTER_KEY"] = (server.data_dir / "master.key").read_text()
    assert restored.start().get(f"/v1/files/{file}")["bytes"] == 8 * MEGABYTE


@pytest.mark.sqlite_only
def test_a_backup_can_shrink_though_its_source_cannot(server, start_server, tmp_path):
    file = upload(server, 60).json["id"]
    server.stop()
    with closing(sqlite3.connect(server.data_dir / "otium.db")) as store:
        store.executescript("PRAGMA auto_vacuum = NONE; VACUUM")  # as format 1 had it
    otiumd("backup", tmp_path / "backup", "--data-dir", server.data_dir)

    start_server({"data_dir": str(tmp_path / "backup")}).delete(f"/v1/files/{file}")

    eventually(lambda: (tmp_path / "backup/otium.db").stat().st_size < 40 * MEGABYTE)


@pytest.mark.sqlite_only
def test_a_backup_that_does_not_fit_gives_its_space_back_and_is_refused(server, make_disk):
    upload(server, 8)
    disk = make_disk(4)

    def run(*arguments):
        command = [*disk.launcher, program("otiumd"), *arguments]
        done = subprocess.run(
            command, env=environment(), capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )
        assert done.returncode == 1
        return done.stderr

    assert "no room for the backup" in run("backup", disk.path / "backup", "--data-dir", server.data_dir)
    assert disk.free_megabytes > 3.9
    assert "not finished" in run("serve", "--data-dir", disk.path / "backup", "--listen", "127.0.0.1:0")


# --out ---------------------------------------------------------------------------------------------------


@pytest.fixture
def commands(server, backend, tmp_path):
    """Every command that takes --out, each with about 200 KB of results."""
    (tmp_path / "repeat.yaml").write_text(yaml.safe_dump(REPEAT))
    (tmp_path / "in.csv").write_text("text\n" + "".join(f"{n} {'x' * 10_000}\n" for n in range(20)))
    server.publish(REPEAT)
    run_set = server.wait(server.submit("repeat", [{"text": f"{n} {'x' * 10_000}"} for n in range(20)]))["id"]
    model = ["--backend", backend.url, "--model", "small", "--state", tmp_path / "state"]
    return {
        "exec": ["exec", tmp_path / "repeat.yaml", tmp_path / "in.csv", *model],
        "submit": ["batch", "submit", tmp_path / "in.csv", "--workflow", "repeat"],
        "output": ["run-set", "output", run_set],
        "node-output": ["run-set", "node-output", run_set, "say"],
    }


def start_ctl(server, launcher, *arguments):
    env = environment({"OTIUM_API_URL": server.url, "OTIUM_TOKEN": server.key})
    return subprocess.Popen(
        [*launcher, program("otiumctl"), *arguments], env=env, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.sqlite_only
def test_a_full_disk_leaves_the_earlier_results(server, commands, make_disk):
    disk = make_disk(1)
    (disk.outside / "out.jsonl").write_text("earlier\n")
    disk.fill()

    for name, command in commands.items():
        process = start_ctl(server, disk.launcher, *command, "--out", disk.path / "out.jsonl")
        assert f"cannot write {disk.path}/out.jsonl: No space left" in process.communicate()[1], name
        assert process.returncode == 1
        assert (disk.outside / "out.jsonl").read_text() == "earlier\n"
        assert sorted(path.name for path in disk.outside.iterdir()) == ["filler", "out.jsonl"]


@pytest.mark.sqlite_only
def test_new_results_keep_the_link_and_the_permissions_of_the_earlier_ones(server, commands, tmp_path):
    (tmp_path / "results").mkdir()
    real, link = tmp_path / "results/real.jsonl", tmp_path / "latest.jsonl"
    link.symlink_to("results/real.jsonl")

    for command in commands.values():
        real.write_text("earlier\n")
        real.chmod(0o640)
        server.ctl(*command, "--out", link.name, cwd=tmp_path)
        assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
        assert len(real.read_text().splitlines()) == 20
        assert list(real.parent.iterdir()) == [real]


@pytest.mark.sqlite_only
def test_results_are_written_into_what_cannot_be_replaced(server, commands, tmp_path):
    expected = server.ctl(*commands["output"]).stdout

    os.mkfifo(tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append((tmp_path / "pipe").read_text()), daemon=True)
    reader.start()
    server.ctl(*commands["output"], "--out", tmp_path / "pipe")
    reader.join()
    assert received == [expected]

    with (tmp_path / "held").open("w+") as held:
        command = [program("otiumctl"), *commands["output"], "--out", "/dev/stdout"]
        env = environment({"OTIUM_API_URL": server.url, "OTIUM_TOKEN": server.key})
        subprocess.run(command, stdout=held, env=env, check=True)
        assert held.read() == expected


@pytest.mark.sqlite_only
def test_results_are_written_into_a_file_that_is_mounted_by_itself(server, commands, make_disk, tmp_path):
    disk = make_disk(1)
    for name in ("of-the-host.jsonl", "disk/out.jsonl"):
        subprocess.run([*disk.launcher, "touch", tmp_path / name], check=True)
    mount = ["mount", "--bind", tmp_path / "of-the-host.jsonl", disk.path / "out.jsonl"]
    subprocess.run([*disk.launcher, *mount], check=True)

    process = start_ctl(server, disk.launcher, *commands["output"], "--out", disk.path / "out.jsonl")

    assert (process.communicate()[1], process.returncode) == ("", 0)
    assert (tmp_path / "of-the-host.jsonl").read_text() == server.ctl(*commands["output"]).stdout
    assert [path.name for path in disk.outside.iterdir()] == ["out.jsonl"]


# Tables --------------------------------------------------------------------------------------------------


@pytest.mark.slow
def test_a_row_of_fifteen_million_commas_fails_alone_in_bounded_memory(tmp_path):
    (tmp_path / "repeat.yaml").write_text(yaml.safe_dump(REPEAT))
    (tmp_path / "in.csv").write_text(f"text,more\none,\n{',' * 15_000_000}far\ntwo,\n")
    command = ["exec", "repeat.yaml", "in.csv", "--backend", "simulated", "--out", "out.jsonl"]
    # A child's peak counts its parent's memory too, so a small process starts it.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
    )

    done = subprocess.run(
        [sys.executable, "-c", measure, program("otiumctl"), *command],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
    )

    assert "row 3: 15000001 cells under a header of 2" in done.stderr
    assert (tmp_path / "out.jsonl").read_text().count('"say":{"status":"succeeded"') == 2
    assert_peak_memory_below(int(done.stdout), 256 * MEGABYTE)


# PostgreSQL ----------------------------------------------------------------------------------------------


@pytest.mark.postgres_only
def test_work_goes_on_after_postgres_was_read_only(server, postgres, backend):
    name = server.database.rpartition("/")[2]
    server.publish(REPEAT)
    backend.hold()
    batch = server.submit("repeat", [{"text": str(n)} for n in range(20)])
    backend.await_calls(20)

    # As after a failover: the connections break, and the new ones reach a server that takes no writes.
    postgres.sql(postgres.url(), f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    postgres.sql(
        postgres.url(),
        f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '{name}'",
    )
    backend.release()
    eventually(lambda: "read-only" in server.request("GET", "/readyz").text)
    assert refusal(server.request("POST", "/v1/api-keys", {"name": "more"})) == (503, "store_unavailable")
    assert server.run_set(batch)["status"] == "running"

    postgres.sql(postgres.url(), f"ALTER DATABASE {name} RESET default_transaction_read_only")

    assert server.wait(batch)["counts"]["succeeded"] == 20
    assert_work_goes_on(server)


@pytest.mark.postgres_only
def test_of_several_hosts_the_one_that_takes_writes_is_used(start_server, postgres, backend):
    url = postgres.new_database()
    with Postgres() as standby:
        # The same user and database, since the URL has only one of each.
        password, name = urlsplit(url).password, url.rpartition("/")[2]
        standby.sql(standby.url(), f"CREATE DATABASE {name}")
        standby.sql(standby.url(), f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        standby.sql(standby.url(), f"ALTER USER otium PASSWORD '{password}'")

        both = url.replace("@", f"@127.0.0.1:{standby.port},")
        assert_work_goes_on(start_server(backend_config(backend.url), database=both))


# Supervisors ---------------------------------------------------------------------------------------------


def test_the_systemd_unit_keeps_trying_and_waits_for_pools_to_stop():
    unit = configparser.ConfigParser()
    unit.read(ROOT / "packaging/deb/otium.service")

    assert (unit["Unit"]["StartLimitIntervalSec"], unit["Service"]["Restart"]) == ("0", "on-failure")
    assert unit["Service"]["RestartSec"] == "5s"
    assert unit["Service"]["TimeoutStopSec"] == "6min"  # otiumd waits 5 minutes for its pools
