"""`exec --dry-run`, `batch submit --dry-run` and the API give one estimate."""

import json

import pytest

from flows import CALL, model_step, step
from harness import backend_config, otiumctl, workflow_lines

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def estimate(server, backend, tmp_path):
    """Gives the API's estimate, once both commands have been found to agree with it."""

    def of(nodes, inputs):
        document = {"name": "flow", "nodes": nodes}
        server.publish(document)
        file = server.upload(workflow_lines("flow", inputs))
        by_api = server.post("/v1/batches/estimate", {"input_file_id": file})

        (tmp_path / "flow.json").write_text(json.dumps(document))
        (tmp_path / "config.json").write_text(json.dumps(backend_config(backend.url)))
        items = tmp_path / "in.jsonl"
        items.write_text("".join(json.dumps(one) + "\n" for one in inputs))
        dry_run = (items, "--dry-run", "--json")
        for done in (
            otiumctl("exec", "flow.json", *dry_run, "--config", "config.json", cwd=tmp_path),
            server.ctl("batch", "submit", *dry_run, "--workflow", "flow"),
        ):
            by_command = json.loads(done.stdout)
            for field in ("est_cost_p50_usd", "est_cost_p95_usd", "p95_duration_seconds", "nodes"):
                assert by_command[field] == by_api[field]
        return by_api

    return of


def test_an_inline_image_counts_as_an_image(estimate):
    look = model_step([{"type": "image_url", "image_url": {"url": "${input.photo}"}}])
    found = estimate({"look": look}, [{"photo": "data:image/png;base64," + "A" * 400_000}] * 5)
    assert found["nodes"][0]["input_tokens"] == pytest.approx(5 * 1000, rel=0.02)


def test_a_later_step_that_no_item_will_run_is_left_out(estimate):
    nodes = {"sort": step("${input.text}"), "fuss": step("${nodes.sort.output}", when="input.vip == true")}
    found = estimate(nodes, [{"text": "a", "vip": False}, {"text": "b"}])
    assert [node["calls"] for node in found["nodes"]] == [2, 0]
    assert found["est_cost_p50_usd"] == pytest.approx(2 * CALL)
