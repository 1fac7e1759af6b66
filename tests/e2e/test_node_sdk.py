"""The Files and Batch API as the stock Node SDK uses it. scripts/test installs the SDK."""

import json
import os
import subprocess

import pytest

from flows import ECHO
from harness import ROOT, openai_error, workflow_lines


@pytest.fixture
def node_sdk(server, tmp_path):
    def run(lines, *arguments):
        file = tmp_path / "batch.jsonl"
        file.write_text("".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines))
        env = os.environ | {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": server.key}
        command = ["node", ROOT / "tests/e2e/node/batch.js", file, *arguments]
        return json.loads(subprocess.check_output(command, env=env, timeout=120)) | {
            "size": file.stat().st_size
        }

    server.publish(ECHO)
    return run


def test_a_workflow_batch_is_uploaded_run_listed_and_read(server, node_sdk):
    earlier = server.submit("echo", [{"text": "first"}])
    texts = [f"naïve {n} " + "x" * 5000 for n in range(30)]  # more than one chunk of the upload

    seen = node_sdk(workflow_lines("echo", [{"text": text} for text in texts]))

    assert seen["file"]["bytes"] == seen["size"]
    assert seen["batch"]["request_counts"] == {"total": 30, "completed": 30, "failed": 0}
    assert [line["nodes"]["say"]["body"] for line in seen["output"]] == [f"echo: {text}" for text in texts]
    assert seen["listed"] == [seen["batch"]["id"], earlier["id"]]
    assert seen["deleted"] == {"id": seen["file"]["id"], "object": "file", "deleted": True}


def test_ordinary_lines_give_an_output_file_and_an_error_file(backend, node_sdk):
    backend.respond = lambda call: openai_error(400) if call.last_message == "bad" else "fine"

    def line(text):
        body = {"model": "otium-small", "messages": [{"role": "user", "content": text}]}
        return {"custom_id": text, "method": "POST", "url": "/v1/chat/completions", "body": body}

    seen = node_sdk([line("good"), line("bad")])

    (answered,) = seen["output"]
    assert answered["custom_id"] == "good"
    assert answered["response"]["body"]["choices"][0]["message"]["content"] == "fine"
    assert [failed["custom_id"] for failed in seen["errors"]] == ["bad"]


def test_a_refusal_is_the_sdks_own_error_and_names_the_line(node_sdk):
    seen = node_sdk(workflow_lines("echo", [{"text": "twice"}]) * 2)

    assert seen["refused"] == "BadRequestError"
    assert [(error["code"], error["line"]) for error in seen["errors"]] == [("duplicate_custom_id", 2)]


def test_a_cancelled_batch_still_has_a_line_for_each_item(backend, node_sdk):
    backend.hold()

    seen = node_sdk(workflow_lines("echo", [{"text": "a"}, {"text": "b"}]), "cancel")

    assert seen["batch"]["status"] == "cancelled"
    assert [line["status"] for line in seen["output"]] == ["cancelled", "cancelled"]
