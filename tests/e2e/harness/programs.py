"""Where the programs are, and what they need to run undisturbed by the machine's own settings."""

import os
import random
import socket
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from .waiting import PATIENCE_SECONDS

ROOT = Path(__file__).resolve().parents[3]
# Data sets that are not part of the project. A test that reads them skips when they are absent.
SHARED = ROOT.parent / "shared"

# A test that names a provider without giving it a mock must not reach the real one.
UNREACHABLE_PROVIDERS = {
    f"{name}_BASE_URL": "http://127.0.0.1:1" for name in ("OPENAI", "ANTHROPIC", "GOOGLE_GEMINI", "GROQ")
}

_port_claims: list[socket.socket] = []


def program(name: str) -> Path:
    path = Path(os.environ.get("OTIUM_BIN", ROOT / "build/bin")).resolve() / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: run scripts/build, or set OTIUM_BIN to its folder")
    return path


def is_inherited(name: str) -> bool:
    """Whether the programs get this environment variable. The fixture `timers` sets OTIUM_TIMERS."""
    is_provider_setting = name.endswith(("_API_KEY", "_BASE_URL")) or name == "OLLAMA_HOST"
    return name == "OTIUM_TIMERS" or not (name.startswith("OTIUM_") or is_provider_setting)


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if is_inherited(name)}
    return {**inherited, **UNREACHABLE_PROVIDERS, **(extra or {})}


def free_port() -> int:
    """A loopback port that stays ours while a server on it restarts.

    It lies below the range that outgoing connections use, and an abstract socket claims it against
    other test processes until this one ends.
    """
    while True:
        port = random.SystemRandom().randrange(12000, 32000)
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0otium-test-port-{port}")
            with socket.socket() as trial:
                trial.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        _port_claims.append(claim)
        return port


def otiumctl(
    *arguments: object,
    status: int | None = 0,
    stdin: str = "",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = PATIENCE_SECONDS,
) -> subprocess.CompletedProcess[str]:
    """Runs otiumctl with no saved sign-in, and asserts its exit status unless `status` is None."""
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [program("otiumctl"), *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=cwd,
            env=environment({"HOME": home, "XDG_CONFIG_HOME": home, **(env or {})}),
            timeout=timeout,
            check=False,
        )
    assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done
