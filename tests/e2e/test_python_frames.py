"""`otium.run` gives back each kind of items as it was, with the results."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import otium
from python_jobs import SHOUT, asking, refusing

RESULTS = ["say", "status", "error"]
JUDGEMENT = {
    "type": "object",
    "properties": {"stars": {"type": "integer"}, "urgent": {"type": "boolean"}, "tags": {"type": "array"}},
}
JUDGE = asking("${input.text}", output={"validators": [{"type": "json_schema", "schema": JUDGEMENT}]})
ECHO_INPUT = asking("${input}")


def judged(call):
    return {"stars": 4, "urgent": True, "tags": ["a"]}


def inputs_seen(results):
    return [json.loads(text.removeprefix("echo: ")) for text in results]


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(30, 0, -10),
        pd.Index(["x", "x", None]),
        pd.date_range("2026-01-01", periods=3, tz="Europe/Paris", name="day"),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 1), ("b", 0)], names=["text", None]),
        pd.CategoricalIndex(["b", "a", "b"], name="status"),
    ],
    ids=["range", "repeated", "dates", "levels", "categories"],
)
def test_a_pandas_frame_keeps_its_index_and_types(run, index):
    frame = pd.DataFrame(
        {
            "Text": pd.Categorical(["c", "a", "b"], ["c", "b", "a", "unused"], ordered=True),
            "count": pd.array([1, None, 3], "Int8"),
            "share": np.array([0.1, np.nan, np.inf], "float32"),
            "at": pd.to_datetime(["2026-03-29 01:00:00.000000001", None, None]).tz_localize("Asia/Tokyo"),
            "month": pd.period_range("2026-01", periods=3, freq="M"),
            "band": pd.cut([1, 5, 9], 2),
            "sparse": pd.arrays.SparseArray([0, 0, 1]),
            "anything": [object(), {"a": 1j}, pd.NA],
            7: [1j, 2j, 3j],
            ("a", "b"): [True, False, True],
        }
    ).set_axis(index)
    frame.attrs["source"] = "survey"
    before = frame.copy()

    results = run(SHOUT, frame)

    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(results.iloc[:, :-3], before)
    assert list(results.columns[-3:]) == RESULTS
    assert results["say"].tolist() == ["echo: c", "echo: a", "echo: b"]
    assert results.attrs == {"source": "survey"}


def test_columns_with_levels_or_equal_or_blank_names_come_back(run):
    levels = pd.DataFrame([["a", 1]], columns=pd.MultiIndex.from_tuples([("text", ""), ("size", "max")]))
    twins = pd.DataFrame([["a", 1, 2.5, 3]], columns=["text", "n", "n", ""])

    for frame in (levels, twins):
        results = run(SHOUT, frame)
        pd.testing.assert_frame_equal(results.iloc[:, :-3], frame)
        assert results["say"].tolist() == ["echo: a"]


def test_a_column_whose_name_is_taken_is_renamed_once(run):
    frame = pd.DataFrame({"text": ["a"], "status": ["open"], "custom_id": [7]})

    first = run(SHOUT, frame)
    second = run(SHOUT, first)

    assert list(first.columns) == ["text", "input.status", "custom_id", *RESULTS]
    assert first.iloc[0, :5].tolist() == ["a", "open", 7, "echo: a", "succeeded"]
    assert list(second.columns) == list(first.columns)
    assert second[["input.status", "say"]].iloc[0].tolist() == ["open", "echo: a"]


def test_the_workflow_reads_pandas_values_as_json(run):
    frame = pd.DataFrame(
        {
            "stars": [5, np.nan],
            "at": pd.to_datetime(["2026-01-31 09:30", None]).tz_localize("Europe/Paris"),
            "month": pd.PeriodIndex(["2026-01", None], freq="M"),
            "mixed": [Decimal("0.70"), "n/a"],
            "nested": [{"on": date(2026, 1, 31), "v": np.array([0.1], "float32")}, {"p": Path("a/b")}],
        },
        index=pd.Index([10, 20], name="key"),
    )

    first, second = inputs_seen(run(ECHO_INPUT, frame)["say"])

    nested = {"on": "2026-01-31", "v": [0.1]}
    at = "2026-01-31T09:30:00+01:00"
    assert first == {"stars": 5, "at": at, "month": "2026-01", "mixed": 0.7, "nested": nested, "key": 10}
    assert type(first["stars"]) is int
    present = {name: value for name, value in second.items() if value}
    assert present == {"mixed": "n/a", "nested": {"p": "a/b"}, "key": 20}


def test_results_have_types_that_a_failed_row_does_not_change(run, backend):
    backend.respond = refusing("bad", judged)
    rows = {"text": ["good", "bad"]}
    names = ["say.stars", "say.urgent", "say.tags"]

    pandas, polars, arrow = (run(JUDGE, kind(rows)) for kind in (pd.DataFrame, pl.DataFrame, pa.table))

    assert pandas[names].dtypes.astype(str).tolist() == ["Int64", "boolean", "object"]
    assert pandas[names].iloc[0].tolist() == [4, True, ["a"]]
    assert pandas[names].iloc[1].isna().all()
    assert polars.select(names).dtypes == [pl.Int64, pl.Boolean, pl.List(pl.String)]
    assert arrow.select(names).schema.types == [pa.int64(), pa.bool_(), pa.list_(pa.string())]
    assert arrow.to_pylist() == polars.to_dicts()
    assert arrow["status"].to_pylist() == ["succeeded", "failed"]
    assert [bool(error) for error in arrow["error"].to_pylist()] == [False, True]


def test_a_polars_frame_keeps_its_types(run):
    frame = pl.DataFrame(
        {
            "text": pl.Series(["b", "a"], dtype=pl.Enum(["a", "b", "c"])),
            "kind": pl.Series(["x", None], dtype=pl.Categorical),
            "status": pl.Series([2**100, None], dtype=pl.Int128),
            "at": [datetime(2026, 1, 31, tzinfo=UTC), None],
            "pair": pl.Series([[1, 2], None], dtype=pl.Array(pl.UInt8, 2)),
            "parts": [{"a": [1.5]}, None],
        }
    )

    results = run(SHOUT, frame)

    own = results.drop(RESULTS).rename({"input.status": "status"})
    assert own.schema == frame.schema and own.equals(frame)
    assert results["say"].to_list() == ["echo: b", "echo: a"]


def test_an_arrow_table_keeps_its_schema(run):
    fields = [pa.field("text", pa.string_view(), False, {"unit": "words"}), pa.field("n", pa.uint8())]
    schema = pa.schema(fields, {"owner": "us"})
    table = pa.concat_tables(pa.table([[text], [1]], schema=schema) for text in "abc")

    results = run(SHOUT, table)

    assert results.drop_columns(RESULTS).equals(table, check_metadata=True)
    assert results["say"].to_pylist() == ["echo: a", "echo: b", "echo: c"]


def test_dicts_keep_their_own_keys_and_objects(run):
    marker = object()
    rows = [{"text": "a", 1: marker}, {"status": "open", "text": "b"}, {}]

    first, second, empty = run(SHOUT, rows)

    assert first == {"text": "a", 1: marker, "say": "echo: a", "status": "succeeded", "error": None}
    assert list(second) == ["input.status", "text", *RESULTS]
    assert (empty["say"], empty["status"]) == (None, "failed") and "text" in empty["error"]
    assert rows[0] == {"text": "a", 1: marker}


def test_half_an_emoji_stops_nothing(run):
    (row,) = run(SHOUT, [{"text": "cut \ud83d"}])

    assert (row["text"], row["say"]) == ("cut \ud83d", "echo: cut \ufffd")


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist, list])
@pytest.mark.parametrize("options", [{}, {"id_column": "n"}], ids=["numbered", "ids"])
def test_a_sample_gives_its_own_rows(run, kind, options):
    results = run(SHOUT, kind([{"text": f"row {n}", "n": 100 - n} for n in range(40)]), sample=5, **options)

    rows = results if kind is list else pa.table(results).to_pylist()
    assert len(rows) == 5
    assert all(row["say"] == f"echo: {row['text']}" == f"echo: row {100 - row['n']}" for row in rows)


@pytest.mark.parametrize(
    "ids", [[" b ", None, "1"], [3.0, np.nan, 1.5], [date(2026, 1, 2), None, date(2026, 1, 1)]]
)
def test_rows_are_found_by_any_kind_of_id_and_one_without_fails_alone(run, ids):
    frame = pd.DataFrame({"Custom ID": ids, "text": ["a", "b", "c"]}, index=[7, 8, 9])

    results = run(SHOUT, frame)

    pd.testing.assert_frame_equal(results.drop(columns=RESULTS), frame)
    assert results["say"].dropna().to_dict() == {7: "echo: a", 9: "echo: c"}


def test_a_result_key_repeats_drops_and_chooses(run, backend):
    backend.respond = lambda call: call.last_message.split()
    words = asking(
        "${input.text}", output={"validators": [{"type": "json_schema", "schema": {"type": "array"}}]}
    )
    frame = pd.DataFrame({"text": ["a b", "x", "c"]}, index=["first", "second", "third"])
    shape = {"rows_from": ["say"], "where": "nodes.say.output != 'x'"}

    repeated = run(words | {"result": shape}, frame)
    columns = {"text": "nodes.say.output", "whole": "input.text"}
    chosen = run(words | {"result": shape | {"columns": columns}}, frame)

    assert list(repeated.index) == list(chosen.index) == ["first", "first", "third"]
    assert repeated[["text", "say"]].values.tolist() == [["a b", "a"], ["a b", "b"], ["c", "c"]]
    assert list(chosen.columns) == ["custom_id", "text", "whole", "status", "error"]
    assert chosen["text"].tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist, list])
def test_a_result_that_keeps_no_row_is_empty(run, kind):
    items = kind([{"text": "a"}])

    results = run(SHOUT | {"result": {"where": "nodes.say.output == 'never'"}}, items)

    assert (type(results), len(results)) == (type(items), 0)


def test_other_things_are_not_items():
    for items in (pd.Series(["a"]), ["a"], {"text": ["a"]}, pl.LazyFrame({"text": ["a"]})):
        with pytest.raises(TypeError, match="a list of dicts or a path, not a"):
            otium.run(SHOUT, items)
