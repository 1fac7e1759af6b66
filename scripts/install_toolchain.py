"""Installs one build tool from conda-forge into PREFIX, and its commands into PREFIX/commands.

It runs on Debian's Python 3.11, since it also installs the project's Python.
"""

import argparse
import asyncio
import platform
import shlex
import sys
from pathlib import Path

import rattler

GCC_PACKAGE = {"x86_64": "gxx_impl_linux-64", "aarch64": "gxx_impl_linux-aarch64"}[platform.machine()]
LINKED_COMMANDS = {
    "cmake": ["cmake", "cpack", "ctest"],
    "nodejs": ["node", "npm", "npx"],
    "python": ["python3"],
}


async def install_package(specification: str, prefix: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"], [specification], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def write_compiler_wrappers(prefix: Path, directory: Path) -> None:
    """The wrappers compile against the system's headers and libraries, in place of conda-forge's sysroot."""
    # conda-forge's specs file only adds PREFIX/lib to every program's RPATH, which a package must not have.
    for specs_file in prefix.glob("lib/gcc/*/*/specs"):
        specs_file.unlink()
    (compiler,) = prefix.glob("bin/*-conda-linux-gnu-g++")
    for name in ("c++", "g++"):
        (directory / name).write_text(f'#!/bin/sh\nexec {shlex.quote(str(compiler))} --sysroot=/ "$@"\n')
        (directory / name).chmod(0o755)


def install_tool(tool: str, version: str, prefix: Path) -> None:
    asyncio.run(install_package(f"{GCC_PACKAGE if tool == 'gcc' else tool} {version}.*", prefix))
    staging_directory = prefix / "commands.partial"
    staging_directory.mkdir(exist_ok=True)
    if tool == "gcc":
        write_compiler_wrappers(prefix, staging_directory)
    for name in LINKED_COMMANDS.get(tool, []):
        (staging_directory / name).unlink(missing_ok=True)
        (staging_directory / name).symlink_to(prefix / "bin" / name)
    staging_directory.rename(prefix / "commands")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=["gcc", *LINKED_COMMANDS])
    parser.add_argument("version")
    parser.add_argument("prefix", type=Path)
    arguments = parser.parse_args()
    if not (arguments.prefix / "commands").exists():  # A concurrent script may have installed it.
        install_tool(arguments.tool, arguments.version, arguments.prefix)


main()
