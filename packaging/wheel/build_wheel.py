"""Makes the wheel from programs that are built already, with the libraries that they load and their notices."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from notices import write_notices

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ["otiumctl", "otiumd"]


def run(*command: str | Path) -> None:
    """Its output is shown only if it fails."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{done.stdout}\n{command[0]} failed")


def only_entry(folder: Path, pattern: str = "*") -> Path:
    (entry,) = folder.glob(pattern)
    return entry


def prepare_program(program: Path, copy: Path) -> None:
    # Before anything edits the program, as stripping it afterwards can break it.
    run("strip", program, "-o", copy)
    # auditwheel expects every Linux to have libexpat.so.1, which small images do not. It carries the library
    # once the program asks for it by its full name.
    expat = subprocess.check_output(["g++", "-print-file-name=libexpat.so.1"], text=True).strip()
    run("patchelf", "--replace-needed", "libexpat.so.1", Path(expat).resolve().name, copy)


def build_wheel(build: Path, output: Path, scratch: Path) -> None:
    for program in PROGRAMS:
        prepare_program(build / "bin" / program, scratch / program)
    settings = ["wheel.cmake=false", "wheel.platlib=true"]
    settings += [f"wheel.force-include.{scratch / program}=otium/bin/{program}" for program in PROGRAMS]
    options = [
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        *(f"--config-settings={one}" for one in settings),
    ]
    run("pip", "wheel", ROOT, *options, "--wheel-dir", scratch / "bare")

    run("auditwheel", "repair", only_entry(scratch / "bare"), "--wheel-dir", scratch / "repaired")
    run("wheel", "unpack", only_entry(scratch / "repaired"), "--dest", scratch / "unpacked")
    contents = only_entry(scratch / "unpacked")
    write_notices(only_entry(contents, "*.dist-info"), build)
    run("wheel", "pack", contents, "--dest-dir", output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder, which has bin/otiumctl and bin/otiumd")
    parser.add_argument("output", type=Path, help="the folder for the wheel")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        build_wheel(arguments.build, arguments.output, Path(scratch))
    print(*arguments.output.glob("otium-*.whl"), sep="\n")


main()
