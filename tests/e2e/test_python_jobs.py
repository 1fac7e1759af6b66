"""`otium.run` and `otium.evaluate`: files, repeats, limits, errors, interrupts, progress and servers."""

import csv
import json
import os
import pickle
import pty
import signal
import subprocess
import sys
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pandas as pd
import psutil
import pyarrow.parquet as pq
import pytest

import otium
from harness.waiting import PATIENCE_SECONDS
from python_jobs import SHOUT, TEXT_INPUT, asking, refusing

pytestmark = pytest.mark.usefixtures("python_package")

MISSPELT = """\
name: shout
input: { schema: { type: object, properties: { text: { type: string } } } }
nodes:
  say:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${input.txet}" }] }
"""


def rows_of(*texts):
    return [{"text": text} for text in texts]


def said(results):
    return [row["say"] for row in results]


def take_prompts(backend):
    prompts = sorted(call.last_message for call in backend.calls)
    backend.calls.clear()
    return prompts


@contextmanager
def start_script(items, options, **streams):
    """Another Python, which runs SHOUT. The options go in the environment, as they may hold a key."""
    script = "import json, os, otium; w, i, o = json.loads(os.environ['JOB']); otium.run(w, i, **o)"
    env = os.environ | {"JOB": json.dumps([SHOUT, items, options])}
    with subprocess.Popen([sys.executable, "-c", script], env=env, **streams) as process:
        try:
            yield process
        except BaseException:
            process.send_signal(signal.SIGINT)  # or a failed test would wait for a backend that it holds
            raise


def test_a_path_gives_dicts_or_with_out_a_file(run, monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    Path("-in.csv").write_text("text,note\n=1+1,x\n")
    Path("-shout.yaml").write_text(json.dumps(SHOUT))

    rows = run("-shout.yaml", Path("-in.csv"))
    path = run(SHOUT, "~/-in.csv", out="~/out.csv", keep_text=True)

    row = {"custom_id": "1", "text": "=1+1", "note": "x", "say": "echo: =1+1", "status": "succeeded"}
    assert rows == [row | {"error": None}]
    assert list(csv.DictReader(path.read_text().splitlines())) == [row | {"error": ""}]


def test_a_parquet_file_keeps_its_types_and_a_frame_can_go_to_one(run):
    frame = pd.DataFrame({"text": pd.Categorical(["a", "b"]), "n": pd.array([None, 2], "Int16")})
    frame.to_parquet("in.parquet")

    for items in ("in.parquet", frame):
        results = pq.read_table(run(SHOUT, items, out="out.parquet"))
        assert results.select(["text", "n"]) == pq.read_table("in.parquet")
        assert results["say"].to_pylist() == ["echo: a", "echo: b"]


def test_a_parquet_file_may_have_an_unnamed_column_and_has_no_header_row(run):
    pd.DataFrame({"text": ["a"], "": ["b"]}).to_parquet("in.parquet")
    assert said(run(SHOUT, "in.parquet")) == ["echo: a"]
    with pytest.raises(otium.Error, match=r"in\.parquet: no column is named"):
        run(SHOUT, "in.parquet", id_column="ref")


def test_files_come_from_a_folder_or_from_a_frame_of_paths(run):
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("first")
    workflow = asking("${input.file.text}") | {"input": {"files": ["file"]}}

    assert [(row["custom_id"], row["say"]) for row in run(workflow, "notes")] == [("a.txt", "echo: first")]
    assert said(run(workflow, [{"file": Path("notes/a.txt")}])) == ["echo: first"]
    assert said(run(workflow, [{"file": "a.txt"}], files_root="notes")) == ["echo: first"]


def test_a_second_run_pays_only_for_what_changed(run, backend):
    backend.respond = refusing("bad")
    frame = pd.DataFrame({"text": ["a", "a", "bad", "b"], "note": 1})
    first = run(SHOUT, frame)
    assert take_prompts(backend) == ["a", "a", "b", "bad"]
    assert first["status"].tolist() == ["succeeded", "succeeded", "failed", "succeeded"]

    edited = frame.assign(text=["a", "a", "bad", "c"], note=2.5).iloc[::-1]
    assert run(SHOUT, edited)["say"].dropna().to_dict() == {3: "echo: c", 1: "echo: a", 0: "echo: a"}
    assert take_prompts(backend) == ["bad", "c"]

    run(asking("Say ${input.text}") | {"input": TEXT_INPUT}, frame.head(1))
    assert take_prompts(backend) == ["Say a"]


def test_assets_may_be_a_dict_and_set_steps_are_returned(backend):
    workflow = asking("${assets.tone} ${input.text}") | {"assets": {"tone": {}}}
    workflow["nodes"]["total"] = asking("${set.total} rows", scope="set")["nodes"]["say"]

    results, outputs = otium.run_with_set_outputs(
        workflow, rows_of("a", "b"), assets={"tone": "Sé 😀"}, backend=backend.url, model="small"
    )

    assert said(results) == ["echo: Sé 😀 a", "echo: Sé 😀 b"]
    assert outputs == {"total": "echo: 2 rows"}


def test_a_dry_run_estimates_and_explain_tells_of_one_item(run, backend):
    estimate = run(SHOUT, [{"text": "a"}, {"text": None}], dry_run=True, price=(0.00001, 2))
    assert (estimate["items"], estimate["invalid_inputs"], estimate["example_prices"]) == (2, 1, False)
    assert backend.calls == []

    run(SHOUT, rows_of("a", "b"))
    assert "echo: b" in run(SHOUT, rows_of("a", "b"), explain=2)


def test_a_limit_raises_with_the_results_so_far(run, backend):
    backend.respond = refusing("bad")
    with pytest.raises(otium.Stopped, match="more items failed") as failed:
        run(SHOUT, rows_of("a", "bad"), max_failed=0)
    with pytest.raises(otium.Stopped, match="max-cost") as dear:
        run(SHOUT, rows_of("a", "b"), max_cost=1e-8)
    backend.stop()
    with pytest.raises(otium.Stopped, match="no answer came.*\n.*127.0.0.1") as silent:
        run(SHOUT, rows_of("a", "b"), give_up_after=timedelta(seconds=2), out="out.csv")

    assert [stop.value.exit_status for stop in (failed, dear, silent)] == [1, 3, 4]
    assert [row["status"] for row in dear.value.results] == ["succeeded", "cancelled"]
    assert "echo: a" in silent.value.results.read_text()


def test_findings_are_raised_with_their_positions(run, backend):
    Path("shout.yaml").write_text(MISSPELT)
    with pytest.raises(otium.WorkflowError, match=r"^shout.yaml:6:56: error\[unknown_field\]") as in_file:
        run("shout.yaml", rows_of("a"))
    with pytest.raises(otium.WorkflowError, match=r"^nodes.say.body.messages\[0\].content: error") as in_dict:
        run(asking("${input.txet}") | {"input": TEXT_INPUT}, rows_of("a"))

    (finding,) = pickle.loads(pickle.dumps(in_file.value)).findings
    assert (finding.file, finding.line, finding.column, finding.code) == (
        "shout.yaml",
        6,
        56,
        "unknown_field",
    )
    assert in_dict.value.findings[0].line is None
    assert backend.calls == []


def test_a_refusal_is_an_error_and_an_older_file_is_not_taken_for_results(run):
    Path("out.csv").write_text("older")

    with pytest.raises(otium.Error, match='^the table: .*no column is named "text".*"txet"') as raised:
        run(SHOUT, [{"txet": "a"}], out="out.csv")
    assert type(raised.value) is otium.Error
    with pytest.raises(otium.Error, match="missing.yaml"):
        run("missing.yaml", rows_of("a"))
    with pytest.raises(otium.Error, match='^--max-failed must be .*"--json"$'):
        run(SHOUT, rows_of("a"), max_failed="--json")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"smaple": 3}, "did you mean 'sample'"),
        ({"key": "secret"}, "OTIUM_BACKEND_API_KEY"),
        ({"server": "http://127.0.0.1:1"}, "backend= is for a job that runs here"),
    ],
)
def test_a_wrong_keyword_is_a_type_error(run, options, message):
    with pytest.raises(TypeError, match=message):
        run(SHOUT, rows_of("a"), **options)


def test_every_flag_has_its_keyword():
    def flags(*command):
        text = subprocess.check_output([otium.programs.path_of("otiumctl"), *command, "--help"], text=True)
        lines = text.partition("FOR EVERY COMMAND")[0].splitlines()
        return {line.split()[0][2:].replace("-", "_") for line in lines if line.startswith("  --")} - {"json"}

    run_keywords = {*otium.options.RunOptions.__annotations__, "out", "dry_run", "explain"}
    assert run_keywords - {"quiet", "server", "key", "reuse"} == flags("exec")
    assert flags("exec") - flags("batch", "submit") == otium.options.LOCAL_OPTIONS | {"assets"}
    assert set(otium.options.EvaluateOptions.__annotations__) - {"quiet"} == flags("eval")


@pytest.mark.timers(drain_timeout="100ms")
def test_an_interrupt_stops_otiumctl_and_loses_nothing(run, backend, tmp_path, monkeypatch):
    def answer_three(call):
        if len(backend.calls) == 3:
            backend.hold()
        return "kept"

    backend.respond = answer_three
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    items, options = rows_of(*"abcdef"), {"backend": backend.url, "model": "small", "max_in_flight": 1}
    with start_script(items, options, stderr=subprocess.PIPE, text=True) as script:
        backend.await_calls(4)
        (child,) = psutil.Process(script.pid).children()
        script.send_signal(signal.SIGINT)
        shown = script.communicate(timeout=PATIENCE_SECONDS)[1]

    assert "Everything is kept" in shown and shown.endswith("KeyboardInterrupt\n")
    assert not child.is_running()
    assert list((tmp_path / "tmp").iterdir()) == []
    backend.respond = lambda call: "new"
    backend.release()
    assert sorted(said(run(SHOUT, items))) == ["kept"] * 3 + ["new"] * 3


def test_a_terminal_gets_a_bar(backend):
    backend.hold()
    screen, terminal = pty.openpty()
    with start_script(
        rows_of("a", "b"), {"backend": backend.url, "model": "small"}, stderr=terminal
    ) as script:
        os.close(terminal)
        shown = b""
        while "░ 0/2 done, 0 failed, $0.00".encode() not in shown:
            shown += os.read(screen, 4096)
        backend.release()
        while b"2 items: 2 succeeded" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert script.returncode == 0


def test_a_log_gets_the_summary_unless_quiet(run, capfd):
    run(SHOUT, rows_of("a"))
    out, log = capfd.readouterr()
    run(SHOUT, rows_of("a"), quiet=True)

    assert out == "" and "1 item: 1 succeeded" in log
    assert "otium-" not in log and "event" not in log
    assert capfd.readouterr() == ("", "")


def test_evaluate_compares_workflows_on_a_frame(backend):
    backend.respond = lambda call: call.last_message
    Path("first.yaml").write_text(json.dumps(asking("a")))
    frame = pd.DataFrame({"text": list("abcd"), "Right answer": pd.Categorical(list("abcx"))})
    options = {"expect": {"say": "Right answer"}, "backend": backend.url}

    report = otium.evaluate(["first.yaml", SHOUT], frame, model="small", **options)
    with pytest.raises(otium.Stopped, match="min-accuracy") as missed:
        otium.evaluate(
            SHOUT, frame, model=["medium", "large"], price=[(1, 2), "3,4"], min_accuracy=0.9, **options
        )

    scores = [(row["workflow"], row["accuracy"], row["fixed"]) for row in report.rows()]
    assert scores == [("first.yaml", 0.25, None), ("workflow 2", 0.75, 2)]
    assert "workflow 2 on small: say is right in 75.0% of 4 rows" in repr(report)
    costs = {variant["model"]: variant["cost_usd"] for variant in missed.value.results.variants}
    assert costs == {"medium": 0.00048, "large": 0.00136}


@pytest.mark.sqlite_only
def test_a_server_gets_the_workflow_its_assets_and_the_job(server, backend):
    workflow = asking("${assets.tone} ${input.text}") | {"assets": {"tone": {}}, "asset_bundle": "house"}
    frame = pd.DataFrame({"text": ["a", "b"]}, index=[5, 5])
    place = {"server": server.url, "key": server.key}

    results = otium.run(workflow, frame, assets={"tone": "Say"}, **place)
    by_name = otium.run("shout@1", frame, **place)

    assert list(results["say"].items()) == [(5, "echo: Say a"), (5, "echo: Say b")]
    pd.testing.assert_frame_equal(by_name, results)
    assert len(backend.calls) == 2
    Path("shout.yaml").write_text(MISSPELT)
    with pytest.raises(otium.WorkflowError, match="shout.yaml:6:56"):
        otium.run("shout.yaml", frame, **place)
    with pytest.raises(otium.Error, match="does not accept the key"):
        otium.run(SHOUT, frame, server=server.url, key="otium_wrong")


@pytest.mark.sqlite_only
def test_after_an_interrupt_the_same_call_waits_for_its_batch_and_no_command_shows_the_key(server, backend):
    backend.hold()
    place = {"server": server.url, "key": server.key}
    with start_script(rows_of("a", "b"), place) as script:
        backend.await_calls(2)
        (child,) = psutil.Process(script.pid).children()
        assert "submit" in child.cmdline() and server.key not in " ".join(child.cmdline())
        script.send_signal(signal.SIGINT)

    with start_script(rows_of("a", "b"), place, stderr=subprocess.PIPE, text=True) as script:
        assert any(line.startswith("going on with") for line in script.stderr)
        backend.release()
        script.communicate(timeout=PATIENCE_SECONDS)

    assert script.returncode == 0
    assert (len(server.get("/v1/batches")["data"]), len(backend.calls)) == (1, 2)
