"""A real kube-apiserver and etcd on loopback. There is no kubelet: objects are stored, and no pod runs."""

import asyncio
import fcntl
import http.client
import json
import os
import secrets
import shutil
import ssl
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

from harness import eventually, free_port

PACKAGES = ["kubernetes-server 1.34.*", "etcd"]
PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "otium/kubernetes"


def installed() -> Path:
    """The folder with the two programs, fetched from conda-forge the first time."""
    import rattler  # slow to import, and only these tests need it

    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=machine)
        await rattler.install(records, PREFIX, show_progress=False)

    PREFIX.mkdir(parents=True, exist_ok=True)
    with (PREFIX / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (PREFIX / "complete").exists():
            asyncio.run(install())
            (PREFIX / "complete").touch()
    return PREFIX / "bin"


class Kube:
    """`with Kube() as kube:` starts it, with RBAC on. Requests are the cluster admin's."""

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.token = secrets.token_hex(16)
        self.folder = Path(tempfile.mkdtemp(prefix="otium-kube-"))
        self.ca_file = self.folder / "apiserver.crt"
        self._processes: list[subprocess.Popen[bytes]] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as self._cleanup:
            self._cleanup.callback(shutil.rmtree, self.folder)
            self._start_apiserver(self._start_etcd())
            eventually(self._is_ready, self._logs, timeout=300, interval=0.25)
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def request(self, method: str, path: str, body: Any = None, kind: str = "application/json") -> Any:
        """Gives the parsed reply, and asserts that it is a 2xx."""
        trust = ssl.create_default_context(cafile=self.ca_file)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        with closing(http.client.HTTPSConnection("127.0.0.1", self.port, context=trust, timeout=60)) as link:
            link.request(method, path, None if body is None else json.dumps(body), headers)
            response = link.getresponse()
            text = response.read().decode()
        assert response.status // 100 == 2, f"{method} {path} answered {response.status}: {text}"
        return json.loads(text)

    def apply(self, manifest: Mapping[str, Any], namespace: str = "default") -> Any:
        """As `kubectl apply --server-side`. An unknown field is an error."""
        version, metadata = manifest["apiVersion"], manifest["metadata"]
        group = f"/apis/{version}" if "/" in version else f"/api/{version}"
        resource = next(
            offered
            for offered in self.request("GET", group)["resources"]
            if offered["kind"] == manifest["kind"] and "/" not in offered["name"]
        )
        scope = f"/namespaces/{metadata.get('namespace', namespace)}" if resource["namespaced"] else ""
        path = f"{group}{scope}/{resource['name']}/{metadata['name']}"
        query = "fieldManager=tests&fieldValidation=Strict"
        return self.request("PATCH", f"{path}?{query}", manifest, "application/apply-patch+yaml")

    def token_for(self, service_account: str, namespace: str = "default") -> str:
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{service_account}/token"
        return str(self.request("POST", path, {"spec": {}})["status"]["token"])

    def replicas(self, deployment: str, namespace: str = "default") -> int:
        scale = self.request("GET", f"/apis/apps/v1/namespaces/{namespace}/deployments/{deployment}/scale")
        return int(scale["spec"].get("replicas", 0))

    def scale(self, deployment: str, namespace: str, replicas: int) -> None:
        path = f"/apis/apps/v1/namespaces/{namespace}/deployments/{deployment}/scale"
        self.request("PATCH", path, {"spec": {"replicas": replicas}}, "application/merge-patch+json")

    def _start_etcd(self) -> str:
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        flags = {
            "data-dir": "etcd",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
            "unsafe-no-fsync": "true",
        }
        self._launch("etcd", flags)
        return clients

    def _start_apiserver(self, etcd_url: str) -> None:
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,1,system:masters\n")
        subprocess.run(
            ["openssl", "genrsa", "-out", "signing.key", "2048"],
            cwd=self.folder,
            capture_output=True,
            check=True,
        )
        flags = {
            "etcd-servers": etcd_url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",  # the usual one refuses a loopback address
            "secure-port": str(self.port),
            "cert-dir": ".",
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-cluster-ip-range": "10.96.0.0/24",
            "service-account-issuer": self.url,
            "service-account-key-file": "signing.key",
            "service-account-signing-key-file": "signing.key",
        }
        self._launch("kube-apiserver", flags)

    def _launch(self, name: str, flags: Mapping[str, str]) -> None:
        command = [str(installed() / name), *(f"--{flag}={value}" for flag, value in flags.items())]
        with (self.folder / f"{name}.log").open("wb") as log:
            process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        self._processes.append(process)
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)

    def _is_ready(self) -> bool:
        if any(process.poll() is not None for process in self._processes):
            raise RuntimeError(f"Kubernetes ended while starting: {self._logs()}")
        try:
            return bool(self.request("GET", "/api/v1/namespaces/default"))
        except OSError:
            return False

    def _logs(self) -> str:
        return "".join(f"\n{log.name}:\n{log.read_text()[-2000:]}" for log in self.folder.glob("*.log"))
