"""Debian's own C++ runtime, which a newer copy from the build's toolchain can hide, even in /usr/lib."""

import re
import subprocess
from pathlib import Path

RUNTIME_PACKAGES = {"libstdc++.so.6": "libstdc++6", "libgcc_s.so.1": "libgcc-s1"}


def link_stock_runtime(directory):
    """Returns a new directory for LD_LIBRARY_PATH, with links to the regular files of Debian's packages."""
    directory.mkdir()
    for name, package in RUNTIME_PACKAGES.items():
        listing = subprocess.check_output(["dpkg-query", "--listfiles", package], text=True)
        (library,) = (
            path
            for path in map(Path, listing.splitlines())
            if re.fullmatch(rf"{re.escape(name)}[.\d]*", path.name) and not path.is_symlink()
        )
        (directory / name).symlink_to(library)
    return directory


def assert_loads_stock_runtime(program, runtime_directory):
    """Requires LD_LIBRARY_PATH to be `runtime_directory`. `ldd -r` resolves every symbol and version."""
    report = subprocess.run(["ldd", "-r", program], capture_output=True, text=True, check=True)
    assert not re.search("not found|undefined symbol", report.stdout + report.stderr)
    loaded = dict(re.findall(r"(\S+) => (\S+)", report.stdout))
    for name in RUNTIME_PACKAGES:
        assert Path(loaded[name]).parent == runtime_directory
    dynamic_section = subprocess.check_output(["readelf", "-d", program], text=True)
    assert not re.search(r"R(UN)?PATH.*[\[:]/", dynamic_section), "an absolute path of the build machine"
