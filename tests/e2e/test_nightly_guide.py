"""Runs the script and the crontab line of docs/unattended.md, with as little environment as cron gives."""

import csv
import json
import re
import subprocess

import pytest

from harness import ROOT, backend_config, program
from harness.waiting import PATIENCE_SECONDS
from python_jobs import SHOUT

GUIDE = (ROOT / "docs/unattended.md").read_text()
SCRIPT, SERVER_COMMAND = re.findall(r"```sh\n(.*?)```", GUIDE, re.S)
(CRON_COMMAND,) = re.findall(r"^0 2 \* \* \* (.*)", GUIDE, re.M)
TRIAGE = SHOUT | {"name": "triage"}


class Folder:
    def __init__(self, path, script, secrets=""):
        self.path = path
        (path / "secrets").write_text(secrets)
        (path / "nightly").write_text(script)
        (path / "nightly").chmod(0o755)

    def start_night(self, rows):
        (self.path / "tickets.csv").write_text("id,text\n" + "".join(f"{n},row {n}\n" for n in range(rows)))
        command = ["/bin/sh", "-c", CRON_COMMAND.replace("/srv/triage", str(self.path))]
        env = {"PATH": f"{program('otiumctl').parent}:/usr/bin:/bin", "HOME": str(self.path)}
        return subprocess.Popen(command, cwd="/", env=env, stdout=subprocess.PIPE, text=True)

    def statuses(self):
        return [row["status"] for row in csv.DictReader((self.path / "results.csv").read_text().splitlines())]


def mail_of(night):
    return night.communicate(timeout=PATIENCE_SECONDS)[0]


def test_a_night_pays_for_its_new_rows_and_mails_only_a_failure(backend, tmp_path):
    folder = Folder(tmp_path, SCRIPT)
    (tmp_path / "triage.yaml").write_text(json.dumps(TRIAGE))
    (tmp_path / "otium.yaml").write_text(json.dumps(backend_config(backend.url)))

    backend.hold()
    slow = folder.start_night(70)
    backend.await_calls(1)
    assert "another `otiumctl exec` is using" in mail_of(folder.start_night(70))
    backend.release()
    assert mail_of(slow) == mail_of(folder.start_night(80)) == ""
    assert "has no items" in mail_of(folder.start_night(0))

    assert (len(backend.calls), folder.statuses()) == (80, ["succeeded"] * 80)
    assert (
        "70 steps carried over from earlier runs, free; at most 10 to run" in (tmp_path / "log").read_text()
    )


@pytest.mark.sqlite_only
def test_on_a_server_too_a_night_pays_for_its_new_rows(server, backend, tmp_path):
    script = SCRIPT.partition("exec otiumctl")[0] + SERVER_COMMAND
    folder = Folder(tmp_path, script, f"export OTIUM_API_URL={server.url} OTIUM_TOKEN={server.key}\n")
    server.publish(TRIAGE)

    assert mail_of(folder.start_night(7)) == mail_of(folder.start_night(8)) == ""

    assert (len(backend.calls), folder.statuses()) == (8, ["succeeded"] * 8)
