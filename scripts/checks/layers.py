"""Checks the layout of src/: which folder may include which, and how many parts a folder has."""

import graphlib
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

SOURCES = Path("src")
MOST_PARTS = 22  # a reader can keep about twenty in mind


def source_files(folder: Path) -> list[Path]:
    return sorted([*folder.rglob("*.h"), *folder.rglob("*.cpp")])


def is_test(path: Path) -> bool:
    return path.stem.endswith("_test")


def includes(path: Path) -> Iterator[tuple[int, tuple[str, ...]]]:
    """For each of the project's headers that a file includes, the line and the header's folders."""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if include := re.match(r'#include "([^"]+)/', line):
            yield number, tuple(include[1].split("/"))


def reachable_layers() -> dict[str, set[str]]:
    """Only a layer declared earlier counts as a dependency, so there can be no cycle."""
    layers: dict[str, set[str]] = {}
    for declaration in re.findall(r"^otium_layer\(([^)]*)\)", (SOURCES / "CMakeLists.txt").read_text(), re.M):
        name, *dependencies = declaration.split()
        layers[name] = {name}.union(*(layers.get(dependency, ()) for dependency in dependencies))
    return layers


def undeclared_dependencies() -> Iterator[str]:
    for layer, allowed in reachable_layers().items():
        for path in source_files(SOURCES / layer):
            for number, (other, *_) in includes(path):
                if other not in allowed:
                    yield f"{path}:{number}: {layer} does not depend on {other} in src/CMakeLists.txt"


def subfolder_cycles() -> Iterator[str]:
    """The subfolders of a layer depend on each other in one direction only. Their tests may use any of them."""
    for layer in reachable_layers():
        users: dict[str, dict[str, str]] = defaultdict(dict)  # by used subfolder, where each user includes it
        for path in source_files(SOURCES / layer):
            own = path.parent.relative_to(SOURCES).parts[:2]
            for number, other in includes(path):
                if (
                    not is_test(path)
                    and len(own) == len(other[:2]) == 2
                    and other[0] == layer
                    and own != other[:2]
                ):
                    users[other[1]].setdefault(own[1], f"{path}:{number}")
        try:
            graphlib.TopologicalSorter(users).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            for user, used in itertools.pairwise(cycle):
                yield f"{users[used][user]}: {user} uses {used}, in the cycle {' -> '.join(cycle)}"


def crowded_folders() -> Iterator[str]:
    """A part is a header with its source, or one of the two alone."""
    parts: dict[Path, set[str]] = defaultdict(set)
    for path in source_files(SOURCES):
        if not is_test(path):
            parts[path.parent].add(path.stem)
    for folder, names in parts.items():
        if len(names) > MOST_PARTS:
            yield f"{folder}: {len(names)} parts, and the most is {MOST_PARTS}; move some into a subfolder"


if __name__ == "__main__":
    sys.exit("\n".join([*undeclared_dependencies(), *subfolder_cycles(), *crowded_folders()]) or None)
