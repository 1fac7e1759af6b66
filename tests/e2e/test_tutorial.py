"""Follows docs/tutorial.md: saves its files, makes its edits and runs its commands."""

import csv
import os
import re
import subprocess

import pytest

from harness import ROOT, program
from harness.programs import environment

INSTRUCTION = re.compile(
    r"In `(?P<edited>\S+)`, change `(?P<old>.*?)` to `(?P<new>.*?)`"
    r"|(?P<verb>Save this as|Add this to the end of) `(?P<file>\S+)`.*?```\w+\n(?P<content>.*?)```"
    r"|```sh\n(?P<commands>.*?)```(?:\n\n```text\n(?P<printed>.*?)\n```)?",
    re.DOTALL,
)


def rows_of(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


@pytest.mark.sqlite_only
def test_the_tutorial_works_as_written(start_server, tmp_path):
    path = f"{program('otiumctl').parent}:{os.environ['PATH']}"
    env = environment({"PATH": path, "HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path / ".config")})

    for step in INSTRUCTION.finditer((ROOT / "docs/tutorial.md").read_text()):
        if step["edited"]:
            file = tmp_path / step["edited"]
            assert step["old"] in file.read_text()
            file.write_text(file.read_text().replace(step["old"], step["new"]))
        elif step["file"]:
            with (tmp_path / step["file"]).open("w" if step["verb"].startswith("Save") else "a") as file:
                file.write(step["content"])
        elif step["commands"].startswith("otiumd serve"):
            server = start_server(
                {"data_dir": str(tmp_path / "otium-data")}, arguments=step["commands"].split()[2:]
            )
            env["OTIUM_API_URL"] = server.url  # on a port of its own
        else:
            shell = ["bash", "-ec", "exec 2>&1\n" + step["commands"]]
            done = subprocess.run(shell, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
            printed = step["printed"] or ""
            assert done.returncode == int("error[" in printed), done.stdout
            assert printed in done.stdout

    for name in ["answers.csv", "from-server.csv"]:
        rows = rows_of(tmp_path / name)
        assert [row["status"] for row in rows] == ["succeeded"] * 3
        assert all(bool(row["answer"]) == (row["sort"] != "praise") for row in rows)
