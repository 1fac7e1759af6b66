"""Nothing in tests/releases is removed or changes its type, unless CHANGELOG.md has the upgrade step for it.

The compiler's own tests load the workflows that each release accepted.
"""

import copy
import json
import re

import pytest
import yaml

from harness import ROOT, otiumctl
from interface import (
    find_api_breaks,
    find_command_breaks,
    find_flag_breaks,
    find_schema_breaks,
    find_unannounced_breaks,
    otiumctl_commands,
    otiumd_flags,
    parse_upgrade_steps,
    remove_config_keys,
)

RELEASES = sorted(path.parent for path in (ROOT / "tests/releases").glob("*/openapi.json"))
FORMAT_2 = ROOT / "tests/releases/format-2"
pytestmark = pytest.mark.sqlite_only


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture
def announced_names(release):
    return parse_upgrade_steps((ROOT / "CHANGELOG.md").read_text(), (release / "version.txt").read_text())


@pytest.fixture(scope="module")
def present_commands():
    return otiumctl_commands()


def read_json(file):
    return json.loads(file.read_text())


def get_names(breaks):
    return {found.name for found in breaks}


def find_workflow_breaks(released, present):
    return find_schema_breaks(released, present, "workflow", is_input=True)


def test_there_is_a_release_to_compare_with():
    assert {"format-1", "format-2"} <= {release.name for release in RELEASES}


def test_every_route_and_field_is_still_there(release, announced_names, server):
    breaks = find_api_breaks(read_json(release / "openapi.json"), server.get("/openapi.json"))
    assert find_unannounced_breaks(breaks, announced_names) == []


def test_otiumctl_takes_every_command_flag_and_argument(release, announced_names, present_commands):
    breaks = find_command_breaks(read_json(release / "commands.json")["otiumctl"], present_commands)
    assert find_unannounced_breaks(breaks, announced_names) == []


def test_otiumd_takes_every_flag(release, announced_names):
    released = read_json(release / "commands.json")["otiumd"]
    breaks = find_flag_breaks(released, otiumd_flags(also=released), "otiumd")
    assert find_unannounced_breaks(breaks, announced_names) == []


def test_every_configuration_key_takes_the_values_that_it_took(release, announced_names, tmp_path):
    (tmp_path / "flow.yaml").write_text("name: flow\nnodes: { ask: { external: {} } }\n")
    keys = [name.removeprefix("config.") for name in announced_names if name.startswith("config.")]
    files = sorted(release.glob("config/*.yaml"))
    assert files
    for file in files:
        config = yaml.safe_load(file.read_text())
        if (remaining := remove_config_keys(config, keys)) != config:
            file = tmp_path / file.name
            file.write_text(json.dumps(remaining))
        otiumctl("workflow", "validate", tmp_path / "flow.yaml", "--config", file)


def test_every_workflow_key_is_still_there(release, announced_names):
    """The compiler's tests compare docs/workflow.schema.json with the keys that it reads."""
    released, present = (read_json(parent / "workflow.schema.json") for parent in (release, ROOT / "docs"))
    breaks = list(find_workflow_breaks(released, present))
    assert find_unannounced_breaks(breaks, announced_names) == []

    broken_keys = {name.rpartition(".")[2] for name in get_names(breaks)}
    files = sorted(release.glob("workflows/every-key*.yaml"))
    assert files
    for file in files:
        result = otiumctl("workflow", "validate", file, status=None if breaks else 0)
        for message in re.findall(r"error\[\w+\]: (.*)", result.stderr):
            assert any(f"`{key}`" in message for key in broken_keys), message


def test_the_api_comparison_passes_additions_and_names_each_break():
    released = read_json(FORMAT_2 / "openapi.json")
    changed = copy.deepcopy(released)
    schemas = changed["components"]["schemas"]
    batch = schemas["Batch"]["properties"]
    create = changed["paths"]["/v1/batches"]["post"]
    body_name = create["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
    batch["new"] = schemas[body_name]["properties"]["new"] = {"type": "string"}
    statuses = schemas["Workflow"]["properties"]["status"]["enum"]
    statuses.insert(0, "new")
    create["summary"] = "Reworded"
    changed["paths"]["/v1/new"] = {}
    assert list(find_api_breaks(released, changed)) == []

    del changed["paths"]["/v1/parked"], batch["endpoint"]
    batch["created_at"]["type"] = "string"
    statuses.pop()
    schemas[body_name]["required"] = ["new"]
    schemas["Batch"]["required"].remove("status")
    parameter = changed["paths"]["/v1/batches"]["get"]["parameters"].pop()
    assert get_names(find_api_breaks(released, changed)) == {
        "GET /v1/parked",
        f"GET /v1/batches {parameter['name']}",
        "Batch.endpoint",
        "Batch.created_at",
        "Batch.status",
        "Workflow.status",
        f"{body_name}.new",
    }


def test_the_command_comparison_names_each_break():
    released = read_json(FORMAT_2 / "commands.json")["otiumctl"]
    changed = copy.deepcopy(released)
    command = changed["otiumctl exec"]
    command["flags"]["--new"] = "value"
    assert list(find_command_breaks(released, changed)) == []

    del changed["otiumctl eval"], command["flags"]["--limit"]
    command["flags"]["--dry-run"] = "value"
    command["required_flags"].append("--model")
    changed["otiumctl batch submit"]["least_arguments"] += 1
    changed["otiumctl workflow validate"]["most_arguments"] = 0
    assert get_names(find_command_breaks(released, changed)) == {
        "otiumctl eval",
        "otiumctl exec --limit",
        "otiumctl exec --dry-run",
        "otiumctl exec --model",
        "otiumctl batch submit",
        "otiumctl workflow validate",
    }


def test_the_workflow_comparison_names_each_break():
    released = read_json(FORMAT_2 / "workflow.schema.json")
    changed = copy.deepcopy(released)
    del changed["properties"]["description"], changed["$defs"]["shortcut"]["properties"]["draft"]
    expected = {"workflow.description", "workflow.shortcut.draft"}
    assert get_names(find_workflow_breaks(released, changed)) == expected


def test_only_an_announced_configuration_key_is_exempt():
    config = {"timeout": 1, "pools": {"a": {"timeout": 2, "url": "a"}, "b": {"url": "b"}}}
    expected = {"timeout": 1, "pools": {"a": {"url": "a"}, "b": {"url": "b"}}}
    assert remove_config_keys(config, ["pools.*.timeout", "url", "pools.*", "*"]) == expected


STEPS = "## 0.2.0\n\n### Upgrade steps\n\n"
STEP = "- `RunSet.cost_usd`: handle `null`.\n"
CHANGELOGS = {
    "step": (STEPS + STEP, True),
    "several_names": (STEPS + "- `Run.cost_usd`,\n  `RunSet.cost_usd`: handle `null`.\n", True),
    "version_compared_as_numbers": (STEPS.replace("0.2.0", "0.10.0") + STEP + STEPS, True),
    "no_step": (STEPS, False),
    "version_of_the_recording": (STEPS + STEPS.replace("0.2.0", "0.1.0") + STEP, False),
    "other_section": (STEPS + "### Changes\n\n" + STEP, False),
    "unqualified_name": (STEPS + "- `cost_usd`: handle `null`.\n", False),
    "enclosing_schema": (STEPS + "- `RunSet`: handle `null`.\n", False),
    "no_backticks": (STEPS + "- RunSet.cost_usd: handle `null`.\n", False),
    "no_instruction": (STEPS + "- `RunSet.cost_usd`:\n- `Run.cost_usd`: handle `null`.\n", False),
    "mention_in_another_step": (STEPS + "- `Run.cost_usd`: read `RunSet.cost_usd`.\n", False),
}


@pytest.mark.parametrize(("changelog", "is_accepted"), CHANGELOGS.values(), ids=CHANGELOGS)
def test_a_break_is_accepted_only_with_its_upgrade_step(changelog, is_accepted):
    released = read_json(FORMAT_2 / "openapi.json")
    changed = copy.deepcopy(released)
    changed["components"]["schemas"]["RunSet"]["properties"]["cost_usd"]["type"] = ["number", "null"]

    names = parse_upgrade_steps(changelog, "0.1.0")
    unannounced = find_unannounced_breaks(find_api_breaks(released, changed), names)
    assert get_names(unannounced) == (set() if is_accepted else {"RunSet.cost_usd"})
