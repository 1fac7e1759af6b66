"""Records a release's interface, which tests/e2e/test_released_interface.py compares later versions with.

    OTIUM_BIN=build/bin PYTHONPATH=tests/e2e python tests/releases/record.py tests/releases/format-3

Run it in a checkout of the release. First put into that directory `config/*.yaml`, which between them use every key
and every form of a value, and `workflows/*.yaml`, unusual workflows that the release accepts. Never overwrite a recording.
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import ROOT, Server, otiumctl
from interface import config_keys_left_out, otiumctl_commands, otiumd_flags

STEP_FIELDS = ("key", "kind", "scope", "upstream", "product", "conditional", "max_tasks", "max_attempts")

# Where the project keeps workflows, and the pattern that finds each in such a file.
WHOLE_FILE = r"(?s)\A(.*)"
SOURCES = {
    "examples/**/*.yaml": WHOLE_FILE,
    "src/compiler/testdata/findings/*.yaml": WHOLE_FILE,
    "fuzz/seeds/workflow/*": WHOLE_FILE,
    "docs/*.md": r"(?s)```yaml\n(.*?)```",
    "src/**/*_test.cpp": r'(?s)R"\((.*?)\)"',
    "tests/simulation/*.h": r'(?s)R"\((.*?)\)"',
    "tests/**/*.py": r'(?s)= """\\?\n(.*?)"""',
}


def candidate_documents() -> Iterator[str]:
    for files, pattern in SOURCES.items():
        for file in sorted(ROOT.glob(files)):
            yield from (text for text in re.findall(pattern, file.read_text()) if "nodes" in text)


def documents_at_the_limits() -> Iterator[str]:
    def workflow(**fields: Any) -> str:
        return json.dumps({"name": "n" * 63, **fields}, separators=(",", ":"))

    park: dict[str, Any] = {"external": {}}
    yield workflow(nodes={f"s{number}": park for number in range(256)})
    yield workflow(nodes={"k" * 63: park | {"output": {"validators": [{"type": "length", "min": 0}] * 32}}})
    yield workflow(schemas={f"s{number}": True for number in range(1000)}, nodes={"a": park})
    yield workflow(nodes={"a": {"external": {"request": json.loads("[" * 60 + "]" * 60)}}})
    yield workflow(nodes={"a": park | {"when": "(" * 60 + "input.a" + ")" * 60}})


def compiled(document: str) -> dict[str, Any] | None:
    """What the release makes of a document, or None where it refuses it."""
    with tempfile.NamedTemporaryFile(suffix=".yaml") as file:
        Path(file.name).write_bytes(document.encode())
        done = otiumctl("workflow", "validate", "--plan", "--json", file.name, status=None)
    if done.returncode:
        return None
    report = json.loads(done.stdout)
    steps = [{field: step[field] for field in STEP_FIELDS} for step in report["plan"]["nodes"]]
    return {"document": document, "digest": report["digest"], "steps": steps}


def workflow_corpus(release: Path) -> Iterator[dict[str, Any]]:
    odd = [file.read_bytes().decode() for file in sorted(release.glob("workflows/*"))]
    for document in [*odd, *documents_at_the_limits()]:
        entry = compiled(document)
        assert entry, f"the release refuses this workflow:\n{document[:1000]}"
        yield entry
    yield from filter(None, map(compiled, dict.fromkeys(candidate_documents())))


def record(release: Path) -> None:
    def write(name: str, value: Any) -> None:
        (release / name).write_text(json.dumps(value, indent=1) + "\n")

    left_out = config_keys_left_out(sorted(release.glob("config/*.yaml")))
    assert not left_out, f"no file in config/ uses these keys: {left_out}"
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
        write("openapi.json", server.get("/openapi.json"))
    (release / "version.txt").write_text(otiumctl("--version").stdout.split()[-1] + "\n")
    write("commands.json", {"otiumctl": otiumctl_commands(), "otiumd": otiumd_flags()})
    write("workflow.schema.json", json.loads((ROOT / "docs/workflow.schema.json").read_text()))
    lines = (json.dumps(entry, separators=(",", ":")) + "\n" for entry in workflow_corpus(release))
    (release / "workflows.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
