"""Folders and file columns, and files that are not quite tables."""

import base64
import json
import os

import pytest

from flows import model_step
from harness import otiumctl, workflow_lines

READ = {
    "name": "read",
    "input": {"files": ["file"]},
    "nodes": {"say": model_step("${input.file.name}: ${input.file.text}")},
}
PICTURE = [{"type": "image_url", "image_url": {"url": "${input.file.url}"}}]
LOOK = READ | {"nodes": {"say": model_step(PICTURE)}}
PLAIN = {"name": "plain", "nodes": {"say": model_step()}}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 1000


def pdf_of(text):
    drawing = f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET" if text else ""
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 200] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    pdf, places = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        places += f"{len(pdf):010} 00000 n \n"
        pdf += f"{number} 0 obj\n{content}\nendobj\n"
    return (
        f"{pdf}xref\n0 6\n{places}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{len(pdf)}\n%%EOF\n".encode()
    )


@pytest.fixture
def run(tmp_path, backend):
    def run(workflow, items, *options, status=0, **more):
        backend.calls.clear()
        (tmp_path / "flow.json").write_text(json.dumps(workflow))
        words = ["exec", "flow.json", items, "--backend", backend.url, "--model", "m", *options]
        return otiumctl(*words, cwd=tmp_path, status=status, **more)

    return run


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def outcomes(done):
    rows = map(json.loads, done.stdout.splitlines())
    return {row["custom_id"]: row["error"] or row["say"].strip() for row in rows}


def test_each_file_of_a_folder_is_an_item_and_a_bad_one_fails_alone(run, tmp_path, backend):
    files = {
        "b/notes.txt": b"\xef\xbb\xbfone\r\ntwo",
        "a.pdf": pdf_of("Hello there"),
        "scan.pdf": pdf_of(""),
        "cut.pdf": b"%PDF-1.4 oops",
    }
    files |= {
        "latin.txt": b"caf\xe9",
        "photo.png": PNG,
        "empty.txt": b"",
        ".DS_Store": b"x",
        ".git/config": b"x",
        "../secret": b"x",
    }
    put(tmp_path / "docs", files)
    (tmp_path / "docs/link.txt").symlink_to("../secret")
    os.mkfifo(tmp_path / "docs/pipe")

    results = outcomes(run(READ, "docs", "--flat", status=1))
    assert (results.pop("a.pdf"), results.pop("b/notes.txt")) == (
        "echo: a.pdf: Hello there",
        "echo: b/notes.txt: one\ntwo",
    )
    causes = {"cut.pdf": "a PDF that cannot be read", "empty.txt": "has no text", "latin.txt": "is not UTF-8"}
    causes |= {
        "link.txt": "is outside",
        "photo.png": "is an image",
        "pipe": "is not a file",
        "scan.pdf": "a PDF with no text",
    }
    assert list(results) == list(causes)
    assert [name for name, cause in causes.items() if cause not in results[name]] == []

    put(tmp_path / "docs", {"a.pdf": pdf_of("Changed")})
    run(READ, "docs", "--out", "docs/out.csv", status=1)
    assert [call.last_message.strip() for call in backend.calls] == ["a.pdf: Changed"]
    assert "of 9" in run(READ, "docs", "--out", "docs/out.csv", status=1).stderr


def test_a_path_is_relative_to_its_table_and_stays_inside_it_unless_allowed(run, tmp_path):
    put(
        tmp_path,
        {"t/in.csv": b"file\nnear.txt\n../far/x.txt\ngone.txt\n", "t/near.txt": b"near", "far/x.txt": b"far"},
    )
    near, far, gone = outcomes(run(READ, "t/in.csv", "--flat", status=1)).values()
    assert (near, gone) == (
        "echo: near.txt: near",
        'row 4: "gone.txt" cannot be read: No such file or directory',
    )
    assert "allow its folder with --files-root" in far
    assert (
        outcomes(run(READ, "t/in.csv", "--flat", "--files-root", "far", status=1))["2"]
        == "echo: ../far/x.txt: far"
    )


def test_an_image_is_sent_as_a_url_and_has_one_estimate_that_ignores_its_size(run, tmp_path, backend, server):
    put(tmp_path / "photos", {f"{n}.jpg": PNG + bytes(n) for n in range(5)})
    local = json.loads(run(LOOK, "photos", "--dry-run", "--json").stdout)["nodes"][0]
    server.publish(LOOK)
    remote = server.ctl("batch", "submit", tmp_path / "photos", "--workflow", "read", "--dry-run", "--json")
    assert 5000 < local["input_tokens"] == json.loads(remote.stdout)["nodes"][0]["input_tokens"] < 5200
    run(LOOK, "photos", "--limit", "1")
    (part,) = backend.calls[0].json["messages"][0]["content"]
    assert part["image_url"]["url"] == f"data:image/png;base64,{base64.b64encode(PNG).decode()}"


def test_a_server_never_opens_a_path(server, backend, tmp_path):
    put(tmp_path, {"own.txt": b"private"})
    server.publish(READ)
    path = str(tmp_path / "own.txt")
    lines = server.create_batch(server.upload(workflow_lines("read", [{"file": path}])), status=400)
    table = server.create_batch(
        server.upload(f"file\n{path}\n".encode(), "in.csv"), status=400, workflow="read"
    )
    assert all("a server never opens a path" in refusal["error"]["message"] for refusal in (lines, table))
    assert backend.calls == []


def test_a_missing_program_is_named_before_anything_is_spent(run, tmp_path, backend):
    put(tmp_path, {"docs/a.pdf": pdf_of("Hello"), "in.csv": b"text\na\n", "in.parquet": b"PAR1\x15\x04"})
    bare = {"env": {"PATH": str(tmp_path)}, "status": None}
    assert "apt install poppler-utils" in run(READ, "docs", **bare).stderr
    assert "pip install" in run(PLAIN, "in.csv", "--out", "o.parquet", **bare).stderr
    assert "pip install" in run(PLAIN, "in.parquet", **bare).stderr
    assert "is a folder; to make each file an item" in run(PLAIN, "docs", status=1).stderr
    assert not (tmp_path / ".otium").exists()


def test_a_markdown_fence_and_a_total_are_warned_of(run, tmp_path, backend):
    put(tmp_path, {"fenced.csv": b"```csv\ntext,n\na,1\n```\n", "summed.csv": b"text,n\na,1\nTotal:,1\n"})
    assert "warning: fenced.csv: a row that is only the ```" in run(PLAIN, "fenced.csv").stderr
    assert [call.last_message for call in backend.calls] == ["a"]
    assert "warning: summed.csv: its last row, 3, looks like a total" in run(PLAIN, "summed.csv").stderr


def test_an_asset_that_yaml_cuts_at_a_hash_is_warned_of(run, tmp_path):
    put(
        tmp_path,
        {
            "in.csv": b"text\na\n",
            "assets.yaml": b"fine: Be brief. # a remark\ntone: Quote order #123 first\n",
        },
    )
    said = run(PLAIN | {"assets": {"tone": {}}}, "in.csv", "--assets", "assets.yaml", "--dry-run").stderr
    assert "assets.yaml: line 2: YAML reads the rest of this line" in said
    assert "line 1" not in said


def test_flat_json_and_kept_text_have_the_users_values_exactly(run, tmp_path):
    rows = [{"text": "=a", "tags": [1, {"b": None}]}, {"text": "b", "status": 0.5}]
    put(tmp_path, {"in.json": json.dumps(rows, indent=1).encode()})
    run(PLAIN, "in.json", "--flat", "--out", "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == [
        {
            "custom_id": "1",
            "text": "=a",
            "tags": [1, {"b": None}],
            "input.status": None,
            "say": "echo: =a",
            "status": "succeeded",
            "error": None,
        },
        {
            "custom_id": "2",
            "text": "b",
            "tags": None,
            "input.status": 0.5,
            "say": "echo: b",
            "status": "succeeded",
            "error": None,
        },
    ]
    for options, cell in (((), "'=a"), (("--keep-text",), "=a")):
        run(PLAIN, "in.json", "--out", "out.csv", *options)
        assert (tmp_path / "out.csv").read_text().splitlines()[1].split(",")[1] == cell
