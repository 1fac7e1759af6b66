"""Where otiumctl and otiumd are, and the commands of those names that pip installs."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

FOLDER = Path(__file__).parent / "bin"


def path_of(program: str) -> Path:
    """OTIUM_BIN names a folder with another build of the programs, to use in place of the package's."""
    return Path(os.environ.get("OTIUM_BIN", FOLDER), program).absolute()


def environment() -> dict[str, str]:
    """This process's variables, and those by which otiumctl finds this package's Parquet program."""
    return {"OTIUM_PARQUET": str(FOLDER / "otium-parquet"), **os.environ, "OTIUM_PYTHON": sys.executable}


def become(program: str) -> NoReturn:
    """Replaces this process, so that signals, the process id and the exit status are the program's own."""
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    path = path_of(program)
    os.execve(path, [str(path), *sys.argv[1:]], environment())


def otiumctl() -> NoReturn:
    become("otiumctl")


def otiumd() -> NoReturn:
    become("otiumd")
