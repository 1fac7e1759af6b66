"""Reads the programs' interface from the programs themselves, and compares it with a release's."""

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from harness import otiumctl
from probes import otiumd


def help_section(text, title):
    """The left column of a section of otiumctl's help."""
    section = re.search(rf"^{title}\n((?:  .*\n)+)", text, re.M)
    return [line.strip().split("  ")[0] for line in section[1].splitlines()] if section else []


def otiumctl_commands(*path):
    """For each command, its arguments and its flags. The help is made from the table that parses them."""
    text = otiumctl(*path, "--help").stdout
    flags = {}
    for entry in help_section(text, "OPTIONS") + help_section(text, "FOR EVERY COMMAND"):
        words = entry.replace(",", " ").split()
        kind = "switch" if words[-1].startswith("-") else "value"
        flags |= {word: kind for word in words if word.startswith("-")}
    usage = help_section(text, "USAGE")[0].split()[1 + len(path) : -1]
    required = [word for word in usage if not word.startswith("[")]
    arguments = help_section(text, "ARGUMENTS")
    commands = {
        " ".join(("otiumctl", *path)): {
            "flags": flags,
            "required_flags": [word for word in required if word.startswith("-")],
            "least_arguments": sum(argument in required for argument in arguments),
            "most_arguments": None if any(name.endswith("...") for name in arguments) else len(arguments),
        }
    }
    for command in help_section(text, "COMMANDS"):
        commands |= otiumctl_commands(*path, command)
    return commands


def otiumd_flags(also=()):
    """Its commands share one set of flags. Its help is written by hand, so each flag is put to the parser."""
    flags = {}
    for flag in sorted({"-h", "--help", *also, *re.findall(r"--[a-z-]+", otiumd("--help").stdout)}):
        said = otiumd(flag, status=None).stderr  # without a command, nothing starts
        if "unknown flag" not in said:
            flags[flag] = "value" if "needs a value" in said else "switch"
    return flags


def config_findings(config):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "otium.yaml").write_text(json.dumps(config))
        Path(folder, "flow.yaml").write_text("name: flow\nnodes: { ask: { external: {} } }\n")
        words = ["workflow", "validate", "flow.yaml", "--config", "otium.yaml"]
        return otiumctl(*words, cwd=Path(folder), status=None).stderr


def config_keys_left_out(files):
    """The keys that the program knows and that no file uses. It lists them when it meets one that it lacks."""
    known, used = set(), set()

    def visit(config, mapping, path):
        mapping["qqqqqq"] = None
        listed = re.search(r"error\[unknown_key\]: `qqqqqq`.*one of (.*)", config_findings(config))
        del mapping["qqqqqq"]
        known.update(f"{path}{key}" for key in (listed[1].split(", ") if listed else ()))
        for key, value in list(mapping.items()):
            name = (
                f"{path}{key if listed else '*'}"  # a mapping without a list takes the operator's own names
            )
            used.add(name)
            if isinstance(value, dict):
                visit(config, value, f"{name}.")

    for file in files:
        config = yaml.safe_load(file.read_text())
        visit(config, config, "")
    assert known, "the program listed no keys"
    return sorted(known - used)


# These say nothing about which names there are, or of what type.
UNCOMPARED = {"description", "summary", "title", "examples", "default", "tags", "info", "minimum", "maximum"}
# The members of these have names of the author's choice, which may be one of the above.
NAMED_MEMBERS = ("/properties", "/$defs", "/responses")


@dataclass(frozen=True)
class Break:
    """An incompatible change. `name` is what its upgrade step in CHANGELOG.md must have in backticks."""

    name: str
    detail: str


def find_schema_breaks(released, present, name, path="", is_input=False):
    """Yields what a JSON Schema or an OpenAPI operation has lost or changed since the release. Additions pass.

    An output keeps its required fields. An input may require fewer fields, but never more.
    """

    def qualify(member):
        return f"{name} {member}" if name.rpartition(" ")[2].startswith("/") else f"{name}.{member}"

    if isinstance(released, dict) and isinstance(present, dict):
        are_names = path.endswith(NAMED_MEMBERS)
        if is_input and not are_names:
            for field in sorted(set(present.get("required", ())) - set(released.get("required", ()))):
                yield Break(qualify(field), f"{path}/required has gained it")
        for key, value in released.items():
            if not are_names and (key in UNCOMPARED or (is_input and key == "required")):
                continue
            is_field = are_names and not path.endswith("/responses")
            inner_name, inner_path = qualify(key) if is_field else name, f"{path}/{key}"
            if key in present:
                is_inner_input = is_input or key == "requestBody"
                # The final slash keeps a field named `properties` from being read as the keyword.
                inner_path += "/" if are_names else ""
                yield from find_schema_breaks(value, present[key], inner_name, inner_path, is_inner_input)
            else:
                yield Break(inner_name, f"{inner_path} was removed")
    elif isinstance(released, list) and isinstance(present, list):
        for element in released:
            candidates = [list(find_schema_breaks(element, one, name, "", is_input)) for one in present]
            if not all(candidates):
                continue
            detail = f"{path} has lost {json.dumps(element)}"
            if path.endswith("/required"):
                yield Break(qualify(element), detail)
            elif path.endswith("/parameters"):
                yield Break(qualify(element["name"]), detail)
            else:
                yield Break(name, detail)
    elif released != present and not (is_input and isinstance(present, list) and released in present):
        yield Break(name, f"{path} was {json.dumps(released)} and is {json.dumps(present)}")


def find_api_breaks(released, present):
    """Compares two OpenAPI documents. A named schema is an input if a request body refers to it."""
    operations = [operation for methods in released["paths"].values() for operation in methods.values()]
    bodies = json.dumps([operation.get("requestBody") for operation in operations])
    for section in "schemas", "securitySchemes":
        for name, schema in released["components"][section].items():
            is_input = f'"#/components/schemas/{name}"' in bodies
            yield from find_schema_breaks(
                schema, present["components"][section].get(name), name, "", is_input
            )
    for route, methods in released["paths"].items():
        for method, operation in methods.items():
            present_operation = present["paths"].get(route, {}).get(method)
            yield from find_schema_breaks(operation, present_operation, f"{method.upper()} {route}")


def find_flag_breaks(released, present, command):
    """`released` and `present` map each flag of `command` to "switch" or "value"."""
    for flag, kind in released.items():
        if present.get(flag) != kind:
            yield Break(f"{command} {flag}", f"it was a {kind} and is {present.get(flag, 'removed')}")


def find_command_breaks(released, present):
    """Compares two results of `otiumctl_commands`."""
    for name, before in released.items():
        if (after := present.get(name)) is None:
            yield Break(name, "it was removed")
            continue
        yield from find_flag_breaks(before["flags"], after["flags"], name)
        for flag in sorted(set(after["required_flags"]) - set(before["required_flags"])):
            yield Break(f"{name} {flag}", "it has become required")
        if after["least_arguments"] > before["least_arguments"]:
            yield Break(name, "it requires more arguments")
        max_arguments = after["most_arguments"]
        if max_arguments is not None and before["most_arguments"] not in range(max_arguments + 1):
            yield Break(name, "it accepts fewer arguments")


def remove_config_keys(config, names):
    """Returns `config` without the keys in `names`, such as `pools.*.timeout`."""

    def remove(value, path):
        if not path or not isinstance(value, dict):
            return value
        return {
            key: remove(member, path[1:]) if path[0] in (key, "*") else member
            for key, member in value.items()
            if path != [key]
        }

    for name in names:
        config = remove(config, name.split("."))
    return config


def parse_version(text):
    return tuple(map(int, text.split(".")))


def parse_upgrade_steps(changelog, released_version):
    """Returns the names that the upgrade steps of the versions after `released_version` announce.

    A step is a list item under `### Upgrade steps`: names in backticks, a colon, and what the user must do.
    """
    names = set()
    for version, section in re.findall(r"(?ms)^## (\d+\.\d+\.\d+)\b(.*?)(?=^## |\Z)", changelog):
        if parse_version(version) <= parse_version(released_version):
            continue
        for steps in re.findall(r"(?ms)^### Upgrade steps$(.*?)(?=^### |\Z)", section):
            for subject in re.findall(r"(?m)^- (`[^`]+`(?:,\s+`[^`]+`)*):(?: |\n  )\S", steps):
                names.update(re.findall(r"`([^`]+)`", subject))
    return names


def find_unannounced_breaks(breaks, announced_names):
    return [found for found in breaks if found.name not in announced_names]
