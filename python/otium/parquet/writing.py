"""Writes a table of results as Parquet: one pass over the rows finds the columns' types, and a second writes them."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from .column_type import ColumnType
from .reading import BATCH_BYTES, BATCH_ROWS, open_parquet
from .source_rows import SourceRows

ROW_GROUP_BYTES = 16 << 20


@dataclass
class Column:
    name: str
    source: int | None  # its place in the source file, if it is copied from there
    type: ColumnType = field(default_factory=ColumnType)


def write_table(lines: BinaryIO, output: BinaryIO, source_path: str | None) -> None:
    with ExitStack() as files:
        source = None
        if source_path is not None:
            source = SourceRows(open_parquet(files.enter_context(open(source_path, "rb"))))
        columns = [
            Column(column["name"], column["source"] if source else None)
            for column in json.loads(lines.readline())["columns"]
        ]
        start = lines.tell()
        has_rows_without_source = find_types(lines, columns)
        schema = schema_of(columns, source.schema if source else pa.schema([]), has_rows_without_source)

        lines.seek(start)
        writer = files.enter_context(pq.ParquetWriter(output, schema))
        group: list[pa.RecordBatch] = []
        group_bytes = 0
        for arrays in batches_of_arrays(lines, columns, source):
            group.append(pa.RecordBatch.from_arrays(arrays, schema=schema))
            group_bytes += group[-1].nbytes
            if group_bytes >= ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, group_bytes = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def batches_of_rows(lines: BinaryIO) -> Iterator[list[list[Any]]]:
    rows, size = [], 0
    for line in lines:
        rows.append(json.loads(line.decode()))
        size += len(line)
        if len(rows) == BATCH_ROWS or size >= BATCH_BYTES:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def batches_of_arrays(
    lines: BinaryIO, columns: list[Column], source: SourceRows | None
) -> Iterator[list[pa.Array]]:
    for rest in batches_of_rows(lines):
        while rest:
            copies = source.take([row[0] for row in rest]) if source else []
            count = len(copies[0]) if copies else len(rest)
            rows, rest = rest[:count], rest[count:]
            yield [
                column.type.array_of([row[place] for row in rows])
                if column.source is None
                else copies[column.source]
                for place, column in enumerate(columns, 1)
            ]


def find_types(lines: BinaryIO, columns: list[Column]) -> bool:
    """Gives each column that is not copied all its values. Returns whether any row has no source row."""
    has_rows_without_source = False
    for rows in batches_of_rows(lines):
        for source_row, *values in rows:
            has_rows_without_source |= source_row is None
            for column, value in zip(columns, values, strict=True):
                if column.source is None:
                    column.type.add(value)
    return has_rows_without_source


def schema_of(columns: list[Column], source: pa.Schema, has_rows_without_source: bool) -> pa.Schema:
    fields = []
    new_names = {}
    for column in columns:
        if column.source is None:
            fields.append(pa.field(column.name, column.type.arrow_type()))
        elif column.source < len(source):
            copied = source.field(column.source)
            new_names[copied.name] = column.name
            fields.append(
                copied.with_name(column.name).with_nullable(copied.nullable or has_rows_without_source)
            )
        else:
            raise ValueError(
                f"the source has only {len(source)} columns, so it has changed since it was read"
            )
    return pa.schema(fields, pandas_metadata(source, new_names))


def pandas_metadata(source: pa.Schema, new_names: dict[str, str]) -> dict[str, str] | None:
    """What pandas noted in the source about the columns that are copied, so that it gets its index and types back."""
    noted = source.pandas_metadata
    if noted is None:
        return None
    columns = []
    for column in noted["columns"]:
        name = column.get("field_name", column["name"])
        if name in new_names:
            columns.append(
                column | {"name": column["name"] and new_names[name], "field_name": new_names[name]}
            )
    # An index that is only a range is left out, as rows may have been skipped or repeated. So is the type of the
    # columns' names, which the results' names may not fit.
    index = [
        new_names[name] for name in noted["index_columns"] if isinstance(name, str) and name in new_names
    ]
    return {"pandas": json.dumps(noted | {"columns": columns, "index_columns": index, "column_indexes": []})}
