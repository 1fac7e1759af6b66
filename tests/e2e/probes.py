"""Ways past the client: raw connections, the store, and otiumd's own commands."""

import http.client
import socket
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from harness import Response, program
from harness.programs import environment
from harness.waiting import PATIENCE_SECONDS


def refusal(response):
    return response.status, response.json["error"]["code"]


def peak_memory(server):
    """Under a sanitizer this is mostly its shadow memory and quarantine."""
    return int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]) << 10


def metrics(server):
    """By name, and by `name{label values}` where there are labels."""
    return {
        sample.name + (f"{{{' '.join(sample.labels.values())}}}" if sample.labels else ""): sample.value
        for family in text_string_to_metric_families(server.expect(200, "GET", "/metrics").text)
        for sample in family.samples
    }


def otiumd(*arguments, status=0, env=None):
    done = subprocess.run(
        [program("otiumd"), *map(str, arguments)],
        capture_output=True,
        text=True,
        env=environment(env),
        timeout=PATIENCE_SECONDS,
    )
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def query(server, statement):
    """Runs SQL on a server's store, of either kind, and gives the first column as text."""
    if server.database:
        command = ["psql", "--no-psqlrc", "--quiet", "-At", "--command", statement, server.database]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    with closing(sqlite3.connect(server.data_dir / "otium.db", timeout=30)) as store, store:
        return [str(row[0]) for row in store.execute(statement)]


def stored_bytes(server):
    """All of SQLite's files, its log included, or the files of the PostgreSQL database's tables."""
    folder = server.data_dir
    if server.database:
        [cluster] = query(server, "CHECKPOINT; SHOW data_directory")
        [number] = query(server, "SELECT oid FROM pg_database WHERE datname = current_database()")
        folder = Path(cluster, "base", number)
    return b"".join(file.read_bytes() for file in folder.iterdir() if file.suffix != ".key")


def begin_request(server, method, path, headers=None):
    """Sends a request's head, and gives the socket for the caller to go on with, or not."""
    link = socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE_SECONDS)
    fields = {"Host": "otium", "Authorization": f"Bearer {server.key}", **(headers or {})}
    lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    link.sendall("\r\n".join([*lines, "", ""]).encode())
    return link


FORM_TYPE = {"Content-Type": "multipart/form-data; boundary=edge"}
FORM_START = (
    b'--edge\r\nContent-Disposition: form-data; name="purpose"\r\n\r\nbatch\r\n'
    b'--edge\r\nContent-Disposition: form-data; name="file"; filename="items.jsonl"\r\n\r\n'
)
FORM_END = b"\r\n--edge--\r\n"


def begin_upload(server, size):
    """The caller owes `size` bytes and FORM_END."""
    length = len(FORM_START) + size + len(FORM_END)
    link = begin_request(server, "POST", "/v1/files", FORM_TYPE | {"Content-Length": length})
    link.sendall(FORM_START)
    return link


def response_on(link):
    response = http.client.HTTPResponse(link)
    response.begin()
    return Response(response.status, response.headers, response.read())
