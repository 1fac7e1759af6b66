"""otium-parquet by itself, spoken to as otiumctl speaks to it."""

import json
import os
import subprocess
import sys
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import ROOT

MOMENT = datetime(2026, 1, 31, 8, 30, tzinfo=UTC)

# A column's name, its type, a value, and the text that `read` prints for it.
CASES = [
    ("text", pa.string(), 'é "x"\n', r'"é \"x\"\n"'),
    ("view", pa.string_view(), "longer than twelve bytes", '"longer than twelve bytes"'),
    ("category", pa.dictionary(pa.int8(), pa.string(), ordered=True), "low", '"low"'),
    ("flag", pa.bool_(), True, "true"),
    ("large", pa.uint64(), 2**64 - 1, "18446744073709551615"),
    ("whole", pa.float64(), 5.0, "5"),
    ("single", pa.float32(), 0.1, "0.1"),
    ("infinite", pa.float64(), float("-inf"), '"-Infinity"'),
    ("price", pa.decimal128(30, 2), Decimal("12345678901234567890.70"), "12345678901234567890.70"),
    ("day", pa.date32(), date(2026, 1, 31), '"2026-01-31"'),
    ("clock", pa.time64("us"), time(9, 5, 0, 250000), '"09:05:00.25"'),
    ("naive", pa.timestamp("ms"), datetime(2026, 1, 31, 8, 30), '"2026-01-31T08:30:00"'),
    ("nanos", pa.timestamp("ns", "UTC"), 1, '"1970-01-01T00:00:00.000000001Z"'),
    ("zoned", pa.timestamp("us", "Asia/Kolkata"), MOMENT, '"2026-01-31T14:00:00+05:30"'),
    ("span", pa.duration("ms"), timedelta(seconds=-100), '"-PT100S"'),
    ("bytes", pa.binary(), b"\xff\x00", '"/wA="'),
    ("id", pa.uuid(), uuid.UUID(int=1).bytes, '"00000000-0000-0000-0000-000000000001"'),
    ("json", pa.json_(), '{"a":\n0.70}', '{"a": 0.70}'),
    ("not_json", pa.json_(), "1,2", '"1,2"'),
    ("list", pa.large_list(pa.float64()), [1.5, None], "[1.5,null]"),
    (
        "struct",
        pa.struct({"on": pa.list_(pa.date32())}),
        {"on": [date(2026, 1, 31)]},
        '{"on":["2026-01-31"]}',
    ),
    ("map", pa.map_(pa.int32(), pa.string()), [(1, "a"), (2, None)], '{"1":"a","2":null}'),
    ("nothing", pa.null(), None, "null"),
]


def every_type():
    """Three rows, of which the second is all nulls."""
    return pa.table({name: pa.array([value, None, value], kind) for name, kind, value, _ in CASES})


def program(*arguments, stdin, stdout=subprocess.PIPE):
    command = [sys.executable, "-m", "otium.parquet", *arguments]
    with stdin.open("rb") as file:
        env = os.environ | {"PYTHONPATH": str(ROOT / "python")}
        return subprocess.run(
            command, stdin=file, stdout=stdout, stderr=subprocess.PIPE, env=env, check=False
        )


def read(path):
    done = program("read", stdin=path)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode().splitlines()


def write(folder, sources, rows, *arguments, refusal=""):
    """`sources` has each column's name and its source. Gives the path of the Parquet file."""
    header = {"columns": [{"name": name, "source": source} for name, source in sources.items()]}
    (folder / "rows").write_text("".join(f"{json.dumps(line)}\n" for line in [header, *rows]))
    with (folder / "out.parquet").open("wb") as output:
        done = program("write", *arguments, stdin=folder / "rows", stdout=output)
    assert (done.returncode, done.stderr.decode().strip()) == (int(bool(refusal)), refusal)
    return folder / "out.parquet"


def test_each_type_is_read_as_json(tmp_path):
    pq.write_table(every_type(), tmp_path / "in.parquet")

    names, first, nulls, last = read(tmp_path / "in.parquet")

    assert json.loads(names) == [case[0] for case in CASES]
    assert first == last == f"[{','.join(case[3] for case in CASES)}]"
    assert json.loads(nulls) == [None] * len(CASES)


def test_nan_is_null_and_a_late_date_from_spark_is_itself(tmp_path):
    table = pa.table({"x": [float("nan")], "until": [datetime(9999, 12, 31)]})
    pq.write_table(table, tmp_path / "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)

    assert read(tmp_path / "in.parquet")[1] == '[null,"9999-12-31T00:00:00"]'


def test_what_cannot_be_read_is_refused_in_one_sentence(tmp_path):
    pq.write_table(pa.table({"name": pa.array([b"caf\xe9"]).view(pa.string())}), tmp_path / "latin")
    (tmp_path / "cut").write_bytes((tmp_path / "latin").read_bytes()[:-10])

    latin, cut = (program("read", stdin=tmp_path / name) for name in ["latin", "cut"])

    assert (latin.returncode, cut.returncode) == (1, 1)
    assert latin.stderr == b'cannot read Parquet: the column "name" has text that is not UTF-8\n'
    assert cut.stderr.startswith(b"cannot read Parquet: ") and cut.stderr.count(b"\n") == 1


def test_copied_columns_keep_their_types_and_values(tmp_path):
    pq.write_table(every_type(), tmp_path / "in.parquet")
    source = pq.read_table(tmp_path / "in.parquet")
    sources = {name: place for place, name in enumerate(source.column_names)}
    rows = [[row, *["ignored"] * len(sources)] for row in [0, 0, None, 2]]

    written = pq.read_table(write(tmp_path, sources, rows, "--source", tmp_path / "in.parquet"))

    assert written.schema == source.schema
    assert written.to_pylist() == [source.to_pylist()[row] for row in [0, 0, 1, 2]]


def test_rows_are_copied_across_batches_and_row_groups(tmp_path):
    schema = pa.schema([pa.field("n", pa.int32(), nullable=False)])
    pq.write_table(pa.table([range(20_000)], schema=schema), tmp_path / "in.parquet", row_group_size=3000)
    wanted = [*range(5, 7000), 7000, 7000, None, *range(15_000, 20_000, 7)]

    path = write(tmp_path, {"m": 0}, [[n, None] for n in wanted], "--source", tmp_path / "in.parquet")

    assert pq.read_table(path) == pa.table({"m": pa.array(wanted, pa.int32())})


def test_pandas_and_polars_get_back_their_own_types(tmp_path):
    frame = pd.DataFrame(
        {
            "status": pd.array([1, None], "Int16"),
            "size": pd.Categorical(["s", "l"], ["s", "m", "l"], ordered=True),
        },
        index=pd.Index(["b", "a"], name="key"),
    )
    frame.to_parquet(tmp_path / "pandas")
    sources = {"input.status": 0, "size": 1, "key": 2, "status": None}
    rows = [[row, None, None, None, "done"] for row in range(2)]
    path = write(tmp_path, sources, rows, "--source", tmp_path / "pandas")
    expected = frame.rename(columns={"status": "input.status"}).assign(status="done")
    pd.testing.assert_frame_equal(pd.read_parquet(path), expected)

    frame = pl.DataFrame({"size": pl.Series(["s", "l"], dtype=pl.Enum(["s", "m", "l"])), "tags": [["a"], []]})
    frame.write_parquet(tmp_path / "polars")
    path = write(tmp_path, {"size": 0, "tags": 1}, [[0, 0, 0], [1, 0, 0]], "--source", tmp_path / "polars")
    assert pl.read_parquet(path).schema == frame.schema
    assert pl.read_parquet(path).equals(frame)


def test_a_new_column_gets_a_type_that_fits_all_its_values(tmp_path):
    # Its first and last values, its type, and the two as they are read back.
    cases = {
        "nulls": (None, None, pa.string(), [None, None]),
        "late": (None, 7, pa.int64(), [None, 7]),
        "numbers": (1, 0.5, pa.float64(), [1, 0.5]),
        "flags": (True, False, pa.bool_(), [True, False]),
        "lists": ([], [2], pa.list_(pa.int64()), [[], [2]]),
        "objects": (
            {"a": 1},
            {"b": "x"},
            pa.struct({"a": pa.int64(), "b": pa.string()}),
            [{"a": 1, "b": None}, {"a": None, "b": "x"}],
        ),
        "mixed": (1, "1", pa.string(), ["1", '"1"']),
        "flag_or_number": (True, 1, pa.string(), ["true", "1"]),
        "mixed_inside": ([1], ["a"], pa.string(), ["[1]", '["a"]']),
        "huge": (1, 2**63, pa.string(), ["1", "9223372036854775808"]),
        "too_exact": (0.5, 2**53 + 1, pa.string(), ["0.5", "9007199254740993"]),
        "empty": ({}, {}, pa.string(), ["{}", "{}"]),
    }
    first, last = ([None, *(case[end] for case in cases.values())] for end in (0, 1))

    table = pq.read_table(write(tmp_path, dict.fromkeys(cases), [first] * 5000 + [last]))

    found = {name: (table[name].type, table[name].to_pylist()[-2:]) for name in cases}
    assert found == {name: case[2:] for name, case in cases.items()}


def test_no_rows_give_an_empty_table_with_its_columns(tmp_path):
    table = pq.read_table(write(tmp_path, {"a": None}, []))

    assert (table.column_names, table.num_rows) == (["a"], 0)


@pytest.mark.parametrize(("row", "column", "lack"), [(1, 0, "1 rows"), (0, 1, "1 columns")])
def test_a_source_that_has_shrunk_is_refused(tmp_path, row, column, lack):
    pq.write_table(pa.table({"a": [1]}), tmp_path / "in.parquet")

    refusal = f"cannot write Parquet: the source has only {lack}, so it has changed since it was read"
    write(tmp_path, {"a": column}, [[row, None]], "--source", tmp_path / "in.parquet", refusal=refusal)
