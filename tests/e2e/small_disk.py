"""A real file system of a chosen size, which needs no privileges: a tmpfs in a mount namespace of its own."""

import errno
import shutil
import subprocess
from pathlib import Path
from typing import Self

import pytest


class SmallDisk:
    """Programs that are started with `launcher` before them find it at `path`, and the test at `outside`."""

    def __init__(self, path: Path, megabytes: int) -> None:
        path.mkdir()
        self.path = path
        script = f'mount -t tmpfs -o size={megabytes}m none "$0" && echo mounted && exec cat'
        self._holder = subprocess.Popen(
            ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        pid = self._holder.pid
        self.launcher = ["nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials"]
        self.outside = Path(f"/proc/{pid}/root{path}")

    def __enter__(self) -> Self:
        assert self._holder.stdout
        if not self._holder.stdout.readline():
            self.__exit__()
            pytest.skip("this machine allows no user namespaces")
        return self

    def __exit__(self, *_: object) -> None:
        self._holder.communicate()

    @property
    def free_megabytes(self) -> float:
        return shutil.disk_usage(self.outside).free / 2**20

    def fill(self) -> None:
        """Takes every free byte, as another program might."""
        with (self.outside / "filler").open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
