"""An otiumd process."""

import base64
import json
import secrets
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from .api import Api
from .programs import environment, free_port, program
from .waiting import PATIENCE_SECONDS, eventually

# One pair for the whole test process, so that any two servers on one database are replicas.
SHARED_SECRETS = {
    "OTIUM_MASTER_KEY": base64.b64encode(secrets.token_bytes(32)).decode(),
    "OTIUM_ADMIN_KEY": f"otium_{secrets.token_hex(24)}",
}


def backend_config(url: str | list[str], **pool: Any) -> dict[str, Any]:
    """Three products on one pool, `default`, and tools and webhooks allowed on loopback.

    In the 24h window otium-small costs $1 a million tokens in and $2 out, otium-medium ten times that and
    otium-large a hundred times; 7d is half price. Their models are `small`, `medium` and `large`.
    """
    products = {
        f"otium-{model}": {
            "pool": "default",
            "model": model,
            "prices": {
                "24h": {"input": price, "output": 2 * price},
                "7d": {"input": price / 2, "output": price},
            },
        }
        for model, price in {"small": 1, "medium": 10, "large": 100}.items()
    }
    return {
        "pools": {"default": {"url": url, **pool}},
        "products": products,
        "egress": {"allow": ["127.0.0.0/8"]},
    }


class Server(Api):
    """Also the admin's `Api`. It keeps its port and data over restarts; `config` is read at each start."""

    def __init__(
        self,
        folder: Path,
        config: Mapping[str, Any] | None = None,
        *,
        database: str | None = None,
        arguments: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        launcher: Sequence[str] = (),
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.config = {"listen": f"127.0.0.1:{free_port()}", "data_dir": str(folder / "data")}
        self.config |= {"database": database} if database else {}
        self.config |= config or {}
        self.database: str | None = self.config.get("database")
        self.data_dir = Path(self.config["data_dir"])
        self.port = int(self.config["listen"].rpartition(":")[2])
        self.config_file = folder / "otium.yaml"
        self.arguments = list(arguments)
        self.launcher = list(launcher)  # a command that becomes otiumd, such as nsenter
        self.env = {**(SHARED_SECRETS if self.database else {}), **(env or {})}
        self.process: subprocess.Popen[bytes] | None = None
        super().__init__(f"http://{self.config['listen']}", None)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def log(self) -> str:
        """All that it has printed, in every life."""
        return (self.folder / "otiumd.log").read_text(errors="replace")

    @property
    def pid(self) -> int:
        assert self.process is not None
        return self.process.pid

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def launch(self) -> subprocess.Popen[bytes]:
        """Starts it without waiting: for a start that should be refused."""
        assert not self.running
        self.config_file.write_text(json.dumps(self.config, indent=2))
        with (self.folder / "otiumd.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*self.launcher, program("otiumd"), "serve", "--config", self.config_file, *self.arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=environment(self.env),
            )
        return self.process

    def start(self) -> Self:
        self.launch()
        eventually(self._is_ready, lambda: f"otiumd to be ready:\n{self.log}", interval=0.02)
        self.key = self.env.get("OTIUM_ADMIN_KEY") or (self.data_dir / "admin.key").read_text().strip()
        return self

    def stop(self) -> None:
        """SIGTERM, after which it must exit with 0."""
        status = self._end(signal.SIGTERM)
        assert status == 0, f"otiumd exited with {status}:\n{self.log}"

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def restart(self, *, kill: bool = False) -> None:
        (self.kill if kill else self.stop)()
        self.start()

    def freeze(self) -> None:
        self._signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal(signal.SIGCONT)

    def close(self) -> None:
        """Stops it if it runs, gently so that it stops its own children and a sanitizer can report."""
        if self.running:
            self.thaw()
            try:
                self.stop()
            finally:
                self.kill()

    def new_account(self, name: str = "tenant", **fields: Any) -> Api:
        """`fields` are `balance_usd` and `monthly_limit_usd`."""
        created = self.post("/v1/admin/accounts", {"name": name, **fields}, status=201)
        return Api(self.url, created["key"], created["account"]["id"])

    def _is_ready(self) -> bool:
        if not self.running:
            raise RuntimeError(f"otiumd ended while starting:\n{self.log}")
        try:
            return self.request("GET", "/readyz").status == 200
        except ConnectionError:
            return False

    def _signal(self, number: signal.Signals) -> subprocess.Popen[bytes]:
        assert self.process is not None
        self.process.send_signal(number)
        return self.process

    def _end(self, number: signal.Signals) -> int:
        return self._signal(number).wait(PATIENCE_SECONDS)
