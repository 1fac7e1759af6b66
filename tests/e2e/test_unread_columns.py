"""A workflow without an input schema, run again on its own results or on a table with more columns."""

import csv
from itertools import count

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import otium
from harness import otiumctl
from python_jobs import asking

WORKFLOW = asking("${input.text}")
ROWS = [{"text": "a", "n": 1}, {"text": "a", "n": 2}, {"text": "b", "n": 3}, {"text": "b", "n": 3}]


@pytest.fixture(autouse=True)
def distinct_answers(backend):
    numbers = count()
    backend.respond = lambda call: f"answer {next(numbers)}"


def to_rows(table):
    return table if isinstance(table, list) else pa.table(table).to_pylist()


@pytest.mark.parametrize("make_table", [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_running_on_the_results_buys_nothing_and_replaces_their_columns(run, backend, make_table):
    first = run(WORKFLOW, make_table(ROWS))
    second = run(WORKFLOW, first)

    assert to_rows(second) == to_rows(first)
    assert list(to_rows(second)[0]) == ["text", "n", "say", "status", "error"]
    assert len(backend.calls) == 4


def test_each_row_keeps_its_answer_as_unread_columns_change(run, backend):
    frame = run(WORKFLOW, pd.DataFrame(ROWS))
    answers = list(frame["say"])
    for name in ("x", "y", "z"):
        frame = run(WORKFLOW, frame.assign(**{name: range(4)}))
        assert list(frame["say"]) == answers

    assert list(frame) == ["text", "n", "x", "y", "z", "say", "status", "error"]
    assert list(run(WORKFLOW, frame[["text"]])["say"]) == answers
    assert len(backend.calls) == 4


def test_a_new_step_that_reads_another_column_buys_only_its_own_answers(run, backend):
    run(WORKFLOW, ROWS)
    run(WORKFLOW | {"nodes": WORKFLOW["nodes"] | {"count": asking("${input.n}")["nodes"]["say"]}}, ROWS)
    assert len(backend.calls) == 8


def test_own_columns_with_the_names_of_results_are_kept(run):
    (row,) = run(WORKFLOW, [{"say": "gold", "text": "a", "status": "open", "error": "none"}])
    assert (row["input.say"], row["input.status"], row["input.error"]) == ("gold", "open", "none")


def test_a_server_replaces_the_results_too(server, backend, python_package):
    options = {"server": server.url, "key": server.key}
    first = otium.run(WORKFLOW, ROWS, **options)
    assert otium.run(WORKFLOW, first, **options) == first
    assert len(backend.calls) == 4


def test_exec_takes_its_own_results_file(backend, tmp_path):
    def run_exec(source, output):
        flags = ["--backend", backend.url, "--model", "m", "--out", output]
        otiumctl("exec", "workflow.yaml", source, *flags, cwd=tmp_path)
        return list(csv.reader((tmp_path / output).read_text("utf-8-sig").splitlines()))

    (tmp_path / "workflow.yaml").write_text(str(WORKFLOW))
    (tmp_path / "rows.csv").write_text("text,n\na,1\na,2\n")
    assert run_exec("rows.csv", "first.csv") == run_exec("first.csv", "second.csv")
    assert len(backend.calls) == 2
