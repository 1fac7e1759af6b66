"""Installs what only one peer needs, when it is first run."""

import subprocess

from harness import ROOT


def install(commands: str) -> str:
    """Runs functions of scripts/common.sh, and gives what they print."""
    script = f"source scripts/common.sh; {commands}"
    return subprocess.check_output(["bash", "-c", script], cwd=ROOT, text=True).strip()


def python_with(requirements: str) -> str:
    """The interpreter of a virtualenv that holds just those. It is Debian's, as Curator has no build for 3.15."""
    commands = f"ensure_packages python3-venv; create_venv /usr/bin/python3 {requirements}"
    return install(f'{commands}; echo "$venv/bin/python"')
