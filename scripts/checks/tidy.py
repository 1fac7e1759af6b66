"""tidy.py BUILD CACHE [FOLDER...] runs clang-tidy on the translation units of a unity build.

Most of clang-tidy's time goes into library headers, which a unity build reads once for many files.
A unit that passed is not checked again until one of the project's files in it changes.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path.cwd()
INCLUDE = re.compile(r'^#include "([^"]+)"', re.M)


def project_files(path: Path, seen: set[Path]) -> set[Path]:
    """`path`, and all of ours that it includes."""
    if path not in seen and path.is_file():
        seen.add(path)
        for name in INCLUDE.findall(path.read_text()):
            project_files(ROOT / "src" / name, seen)
            project_files(path.parent / name, seen)
    return seen


def units(build: Path, folders: list[str]) -> Iterator[tuple[Path, set[Path]]]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *folders]
    names = subprocess.check_output(listing, text=True).splitlines()
    unchecked = {ROOT / name for name in names if name.endswith(".cpp")}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        files = project_files(unit, set())
        if files & unchecked:
            unchecked -= files
            yield unit, files
    if unchecked:
        sys.exit(f"No CMake target has {', '.join(map(str, sorted(unchecked)))}, so its flags are unknown.")


def fingerprint(files: set[Path]) -> str:
    settings = [ROOT / ".clang-tidy", ROOT / "cmake/Toolchain.cmake", Path(__file__)]
    text = "\0".join(path.read_text() for path in [*settings, *sorted(files)])
    return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


def passes(build: Path, cache: Path, unit: Path, files: set[Path]) -> bool:
    stamp = cache / fingerprint(files)
    if stamp.exists():
        return True
    (gcc_directory,) = re.findall(
        r"^OTIUM_GCC_DIRECTORY:\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M
    )
    command = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", "-p", str(build), str(unit)]
    command.append(f"--extra-arg=--gcc-install-dir={gcc_directory}")
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout or done.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def main(build: Path, cache: Path, folders: list[str]) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as workers:
        results = list(workers.map(lambda unit: passes(build, cache, *unit), units(build, folders)))
    print(f"clang-tidy: {sum(results)} of {len(results)} translation units are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
