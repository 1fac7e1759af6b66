"""A private PostgreSQL cluster, run from Debian's package."""

import itertools
import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from .programs import free_port


class Postgres:
    """Unless `durable`, it never syncs: that survives its own restarts, and only a power cut would tell."""

    def __init__(self, *, durable: bool = False) -> None:
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not installed:
            raise FileNotFoundError("PostgreSQL is missing: install Debian's postgresql package")
        self._programs = installed[-1].parent
        self._owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._password = secrets.token_hex(16)
        self._numbers = itertools.count()
        self._durable = durable
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="otium-postgres-"))
        self.running = False

    def __enter__(self) -> Self:
        (self.folder / "password").write_text(self._password)
        if self._owner:
            shutil.chown(self.folder, self._owner)
            shutil.chown(self.folder / "password", self._owner)
        options = [
            "--username=otium",
            "--pwfile=password",
            "--auth=password",
            "--encoding=UTF8",
            "--locale=C",
        ]
        self._run("initdb", "--pgdata=data", "--no-sync", *options)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop("immediate")
        shutil.rmtree(self.folder)

    @property
    def pid(self) -> int:
        return int((self.folder / "data/postmaster.pid").read_text().split()[0])

    def start(self) -> None:
        if self.running:
            return
        settings = f"-h 127.0.0.1 -p {self.port} -k '' -c max_connections=200 -c fsync={self._durable}"
        self._run("pg_ctl", "start", "--pgdata=data", "--log=log", "--timeout=120", "--options", settings)
        self.running = True

    def stop(self, mode: str = "fast") -> None:
        """The mode "immediate" is a crash."""
        if self.running:
            self._run("pg_ctl", "stop", "--pgdata=data", "--timeout=120", "--mode", mode)
            self.running = False

    def restart(self, mode: str = "fast") -> None:
        self.stop(mode)
        self.start()

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://otium:{self._password}@127.0.0.1:{self.port}/{database}"

    def new_database(self) -> str:
        """Gives its URL."""
        name = f"otium_{next(self._numbers)}"
        self.sql(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def sql(self, url: str, statement: str) -> str:
        """Gives a line for each row, with | between the columns."""
        return self._run("psql", "--no-psqlrc", "--tuples-only", "--no-align", "--command", statement, url)

    def dump(self, url: str) -> str:
        return self._run("pg_dump", "--no-owner", url)

    def restore(self, url: str, dump: str) -> None:
        self._run("psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", url, stdin=dump + "\n")

    def _run(self, name: str, *arguments: str, stdin: str = "") -> str:
        command = [str(self._programs / name), *arguments]
        done = subprocess.run(
            command,
            cwd=self.folder,
            user=self._owner,
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, f"{name} failed: {done.stdout}{done.stderr}"
        return done.stdout.strip()
