"""What each capacity driver starts and stops, behind one interface."""

import subprocess
import sys
import threading
from pathlib import Path

from harness import eventually, free_port

MODEL_SERVER = Path(__file__).with_name("model_server.py")


class Machine:
    """One model server's place. `capacity` is the driver's configuration for it."""

    survives_otiumd = True

    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/v1"
        self.serve = [sys.executable, str(MODEL_SERVER), str(folder), str(port)]
        (folder / "pids").touch()

    @property
    def lives(self):
        """The process id of every server that has run here."""
        return (self.folder / "pids").read_text().split()

    @property
    def running(self):
        return any(is_alive(pid) for pid in self.lives)

    @property
    def billed(self):
        return self.running

    def stall(self):
        (self.folder / "stall").touch()

    def await_call(self):
        eventually((self.folder / "called").exists, "a call")

    def resume(self):
        (self.folder / "stall").unlink()

    def vanish(self):
        (self.folder / "power").unlink(missing_ok=True)
        eventually(lambda: not is_alive(self.lives[-1]), "the server to end")

    def close(self):
        (self.folder / "power").unlink(missing_ok=True)

    def script(self, text):
        """A command that runs `text` in the folder, with the server's command line as "$@"."""
        return ["sh", "-c", f'cd "$0" && {{ {text}; }}', str(self.folder), *self.serve]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class ProcessMachine(Machine):
    """The server is a grandchild, as it is behind a wrapper script."""

    survives_otiumd = False

    @property
    def capacity(self):
        return {"driver": "process", "start": self.script('touch power; "$@"; exit 1')}


class CommandMachine(Machine):
    """While there is a file `sold-out`, it cannot be had."""

    @property
    def capacity(self):
        start = '[ ! -e sold-out ] || exit 7; [ -e power ] || { touch power; "$@" & }'
        return {"driver": "command", "start": self.script(start), "stop": self.script("rm -f power")}


class KubernetesMachine(Machine):
    """A Deployment, scaled with the least rights that will do. A thread stands in for the kubelet."""

    def __init__(self, folder, kube):
        super().__init__(folder)
        self.kube = kube
        self.name = name = f"model-{self.serve[-1]}"
        labels = {"app": name}
        pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "vllm", "image": "vllm"}]}}
        rule = {"apiGroups": ["apps"], "resources": ["deployments/scale"], "resourceNames": [name]}
        rbac = "rbac.authorization.k8s.io"
        binding = {
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": "default"}],
            "roleRef": {"apiGroup": rbac, "kind": "Role", "name": name},
        }
        deployment = {"spec": {"replicas": 0, "selector": {"matchLabels": labels}, "template": pod}}
        for version, kind, body in [
            ("apps/v1", "Deployment", deployment),
            ("v1", "ServiceAccount", {}),
            (f"{rbac}/v1", "Role", {"rules": [rule | {"verbs": ["patch"]}]}),
            (f"{rbac}/v1", "RoleBinding", binding),
        ]:
            kube.apply({"apiVersion": version, "kind": kind, "metadata": {"name": name}, **body})
        self.token_file = folder / "token"
        self.token_file.write_text(kube.token_for(name) + "\n")
        self._closed = threading.Event()
        self._kubelet = threading.Thread(target=self._run_pods)
        self._kubelet.start()

    @property
    def capacity(self):
        access = {
            "server": self.kube.url,
            "token_file": str(self.token_file),
            "ca_file": str(self.kube.ca_file),
        }
        return {"driver": "kubernetes", "kubernetes": {"deployment": self.name, "replicas": 2, **access}}

    @property
    def billed(self):
        return self.kube.replicas(self.name) > 0 or self.running

    def close(self):
        self._closed.set()
        self._kubelet.join()
        super().close()

    def _run_pods(self):
        pod = None
        while True:
            closed = self._closed.wait(0.1)
            wanted = not closed and self.kube.replicas(self.name) > 0
            if pod and (not wanted or pod.poll() is not None):
                pod.kill()
                pod.wait()
                pod = None
            if closed:
                return
            if wanted and not pod:
                (self.folder / "power").touch()
                pod = subprocess.Popen(self.serve)
