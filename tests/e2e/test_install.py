"""The .deb, `cmake --install` and the Kubernetes manifests."""

import json
import shlex
import subprocess

import pytest
import yaml

from harness import ROOT, Server, eventually, free_port, otiumctl, program
from kube import Kube
from stock_runtime import assert_loads_stock_runtime, link_stock_runtime

pytestmark = pytest.mark.slow

WORKFLOW = """
name: repeat
nodes:
  say:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${input.text}" }] }
"""


def output_of(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """The .deb, unpacked outside the checkout, with its control files in DEBIAN."""
    folder = tmp_path_factory.mktemp("package")
    output_of("cpack", "--config", program("otiumd").parents[1] / "CPackConfig.cmake", "-B", folder)
    (deb,) = folder.glob("otium_*.deb")
    output_of("dpkg-deb", "--raw-extract", deb, folder / "root")
    return folder / "root"


def test_the_package_runs_a_batch_on_its_own_configuration(package, backend, tmp_path, monkeypatch):
    monkeypatch.setenv("OTIUM_BIN", str(package / "usr/bin"))
    runtime_directory = link_stock_runtime(tmp_path / "runtime")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(runtime_directory))
    for name in ("otiumctl", "otiumd"):
        assert_loads_stock_runtime(package / "usr/bin" / name, runtime_directory)
    config = yaml.safe_load((package / "etc/otium/otium.yaml").read_text())
    config |= {"listen": f"127.0.0.1:{free_port()}", "data_dir": str(tmp_path / "data")}
    (tmp_path / "repeat.yaml").write_text(WORKFLOW)
    (tmp_path / "in.csv").write_text("text\none\ntwo\n")

    with Server(tmp_path, config, arguments=["--backend", backend.url, "--model", "small"]) as server:
        server.ctl("workflow", "apply", "-f", "repeat.yaml", cwd=tmp_path)
        server.ctl(
            "batch", "submit", "in.csv", "--workflow", "repeat", "--wait", "--out", "out.jsonl", cwd=tmp_path
        )
        assert server.request("GET", "/").headers.get_content_type() == "text/html"

    lines = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [line["nodes"]["say"]["body"] for line in lines] == ["echo: one", "echo: two"]


def test_the_package_names_its_libraries_and_holds_what_its_unit_starts(package):
    control = (package / "DEBIAN/control").read_text()
    assert all(library in control for library in ("libcurl4", "libmicrohttpd12", "libpq5", "libsodium23"))

    unit = (package / "usr/lib/systemd/system/otium.service").read_text()
    (start,) = (
        line.removeprefix("ExecStart=") for line in unit.splitlines() if line.startswith("ExecStart=")
    )
    binary, *_, config = shlex.split(start)
    assert (package / binary.lstrip("/")).is_file()
    assert (package / config.lstrip("/")).is_file()
    assert (package / "DEBIAN/conffiles").read_text().split() == [config]


def test_cmake_installs_the_programs_and_their_completions_under_the_prefix(tmp_path):
    output_of("cmake", "--install", program("otiumd").parents[1], "--prefix", tmp_path)

    assert sorted(path.name for path in tmp_path.iterdir()) == ["bin", "share"]
    assert sorted(path.name for path in (tmp_path / "bin").iterdir()) == ["otiumctl", "otiumd"]
    for shell, path in {
        "bash": "bash-completion/completions/otiumctl",
        "zsh": "zsh/vendor-completions/_otiumctl",
        "fish": "fish/vendor_completions.d/otiumctl.fish",
    }.items():
        assert (tmp_path / "share" / path).read_text() == otiumctl("completion", shell).stdout


def apply_manifests(kube):
    for path in sorted((ROOT / "packaging/kubernetes").glob("*.yaml")):
        for manifest in yaml.safe_load_all(path.read_text()):
            kube.apply(manifest)


def test_the_manifests_apply_and_let_otiumd_scale_vllm_from_zero_and_back(backend, postgres, tmp_path):
    with Kube() as kube:
        apply_manifests(kube)
        kube.scale("vllm", "otium", 0)  # as docs/install.md says
        assert (kube.replicas("otium", "otium"), kube.replicas("vllm", "otium")) == (2, 0)

        # No pod runs here, so otiumd runs outside with the pods' settings and service account.
        config = yaml.safe_load(
            kube.request("GET", "/api/v1/namespaces/otium/configmaps/otium")["data"]["otium.yaml"]
        )
        config |= {"listen": f"127.0.0.1:{free_port()}", "database": postgres.new_database()}
        token_file = tmp_path / "token"
        token_file.write_text(kube.token_for("otium", "otium"))
        pool = config["pools"]["gpu"]
        pool["url"] = backend.url
        pool["capacity"]["idle_stop"] = "1s"
        pool["capacity"]["kubernetes"] |= {
            "server": kube.url,
            "token_file": str(token_file),
            "ca_file": str(kube.ca_file),
        }
        backend.stop()

        with Server(tmp_path, config) as server:
            batch = server.submit(server.publish(WORKFLOW)["name"], [{"text": "one"}])
            eventually(lambda: kube.replicas("vllm", "otium") == 1, "vllm to be scaled up")
            apply_manifests(kube)
            assert kube.replicas("vllm", "otium") == 1
            backend.start()
            assert server.wait(batch)["status"] == "succeeded"
            eventually(lambda: kube.replicas("vllm", "otium") == 0, "vllm to be scaled down")
            apply_manifests(kube)
            assert kube.replicas("vllm", "otium") == 0
