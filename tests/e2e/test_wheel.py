"""The wheel, installed in a new environment outside the checkout, which is never activated."""

import importlib.util
import json
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import ROOT, SANITIZED, Server, backend_config, program
from python_jobs import SHOUT
from stock_runtime import assert_loads_stock_runtime, link_stock_runtime

pytestmark = pytest.mark.slow

# What pyarrow's own wheel asks of the system, and zlib, which Python needs.
SYSTEM_LIBRARIES = {
    "libc.so.6",
    "libm.so.6",
    "libresolv.so.2",
    "libgcc_s.so.1",
    "libstdc++.so.6",
    "libz.so.1",
}

USERS_SCRIPT = """
import json, sys
import otium

rows = otium.run("shout.json", [{"text": "one"}], backend=sys.argv[1], model="small")
print(json.dumps([row["say"] for row in rows]))
"""


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def install_wheel(folder):
    """Gives the environment's folder of packages. Its only others are the wheel's two dependencies."""
    build = program("otiumd").parents[1]
    make = 'source scripts/common.sh; build_wheel "$@"'
    wheel = output_of("bash", "-c", make, "-", build, folder, cwd=ROOT).strip()
    output_of(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    pip = [sys.executable, "-m", "pip", "--isolated", "--python", folder / "env/bin/python"]
    output_of(*pip, "install", "--no-index", "--no-deps", wheel, env={})
    (packages,) = folder.glob("env/lib/*/site-packages")
    for name in ("pyarrow", "yaml"):
        (packages / name).symlink_to(Path(importlib.util.find_spec(name).origin).parent)
    return packages


# One test, as making the wheel takes a quarter of a minute in each process that needs it.
@pytest.mark.skipif(SANITIZED, reason="a sanitized build is not packaged")
def test_the_wheel_runs_jobs_on_the_libraries_that_it_carries(backend, tmp_path, monkeypatch):
    packages = install_wheel(tmp_path)
    commands = tmp_path / "env/bin"
    runtime_directory = link_stock_runtime(tmp_path / "runtime")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(runtime_directory))
    bare = {"cwd": tmp_path, "env": {"PATH": "/nowhere", "LD_LIBRARY_PATH": str(runtime_directory)}}

    for name in ("otiumctl", "otiumd"):
        assert_loads_stock_runtime(packages / "otium/bin" / name, runtime_directory)
        loaded = dict(re.findall(r"(\S+) => (\S+)", output_of("ldd", packages / "otium/bin" / name)))
        assert {name for name, path in loaded.items() if "/otium.libs/" not in path} <= SYSTEM_LIBRARIES
    (info,) = packages.glob("otium-*.dist-info")
    assert re.findall(r"^Requires-Dist: (\w+)", (info / "METADATA").read_text(), re.M) == [
        "pyarrow",
        "PyYAML",
    ]
    for notice in (
        "debian/libexpat1",
        "debian/libeigen3-dev",
        "common-licenses/LGPL-2.1",
        "portal/preact/LICENSE",
        "LICENSE.genai-prices",
    ):
        assert "copyright" in (info / "licenses" / notice).read_text().lower()
    assert (packages / "otium/py.typed").exists()

    (tmp_path / "shout.json").write_text(json.dumps(SHOUT))
    assert output_of(commands / "python", "-c", USERS_SCRIPT, backend.url, **bare) == '["echo: one"]\n'

    (tmp_path / "pyarrow.py").write_text("raise SystemExit('a file of the user was imported')")
    table = pa.table({"text": ["two"], "n": pa.array([1], pa.int8())})
    pq.write_table(table, tmp_path / "in.parquet")
    job = ["shout.json", "in.parquet", "--backend", backend.url, "--model", "small", "--out", "out.parquet"]
    output_of(commands / "otiumctl", "exec", *job, **bare)
    results = pq.read_table(tmp_path / "out.parquet")
    assert (results.select(["text", "n"]), results["say"].to_pylist()) == (table, ["echo: two"])
    assert output_of(commands / "otium-parquet", "check", **bare) == ""

    monkeypatch.setattr("harness.server.program", lambda name: commands / name)
    with Server(tmp_path / "server", backend_config(backend.url), env={"PYTHONPATH": ""}) as server:
        assert server.run(SHOUT, [{"text": "three"}])[0]["nodes"]["say"]["body"] == "echo: three"
        assert Path(f"/proc/{server.pid}/exe").resolve() == packages / "otium/bin/otiumd"
