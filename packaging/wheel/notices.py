"""Gathers the licence notices of other people's code that the wheel carries."""

import re
import shutil
import subprocess
from pathlib import Path

# These are compiled into the programs, so auditwheel does not see them.
HEADER_PACKAGES = ["libboost1.81-dev", "libcli11-dev", "libeigen3-dev"]

INTRODUCTION = """\
This wheel carries code from the Debian 12 packages below. Their notices are in debian/, and the licences that
those cite are in common-licenses/. The shared libraries are in otium.libs, where each may be replaced by another
build of itself. They differ from Debian's only in the names and paths by which they find each other.
`apt-get source SOURCE=VERSION` fetches the source of one.

portal/ has the notices of the scripts and fonts in otiumd's portal, and LICENSE.genai-prices is the notice
of the programs' price table.

PACKAGE SOURCE=VERSION
"""


def package_of(library: Path) -> str:
    """Fails if no package has it. auditwheel's own list leaves out those that Debian keeps in /lib."""
    name = re.sub(r"-[0-9a-f]{8}\.", ".", library.name)  # without the hash that auditwheel adds
    return subprocess.check_output(["dpkg-query", "--search", f"*/{name}"], text=True).partition(":")[0]


def write_notices(dist_info: Path, build_directory: Path) -> None:
    """`dist_info` is that of an unpacked wheel, to which auditwheel has added the libraries."""
    folder = dist_info / "licenses"
    packages = sorted({*map(package_of, (dist_info.parent / "otium.libs").iterdir()), *HEADER_PACKAGES})

    for package in packages:
        notice = Path("/usr/share/doc", package, "copyright")
        copy(notice, folder / "debian" / package)
        for licence in Path("/usr/share/common-licenses").iterdir():
            if re.search(rf"common-licenses/{re.escape(licence.name)}\b", notice.read_text(errors="replace")):
                copy(licence, folder / "common-licenses" / licence.name)

    copy(build_directory / "price_table/LICENSE.genai-prices", folder / "LICENSE.genai-prices")

    node_modules = build_directory / "web/node_modules"
    for notice in [*node_modules.glob("*/LICEN[CS]E*"), *node_modules.glob("@*/*/LICEN[CS]E*")]:
        copy(notice, folder / "portal" / notice.relative_to(node_modules))

    line = "${Package} ${source:Package}=${source:Version}\\n"
    sources = subprocess.check_output(["dpkg-query", "--show", f"--showformat={line}", *packages], text=True)
    (folder / "README").write_text(INTRODUCTION + sources)


def copy(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, target)
