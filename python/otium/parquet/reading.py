"""Reads a Parquet file a few rows at a time."""

import json
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from .json_text import json_texts

BATCH_ROWS = 2048
BATCH_BYTES = 4 << 20


def open_parquet(file: BinaryIO) -> pq.ParquetFile:
    return pq.ParquetFile(
        file,
        # Without these two, a whole row group is loaded at once.
        buffer_size=1 << 16,
        pre_buffer=False,
        # Spark's timestamps. As nanoseconds, a date such as 9999-12-31 would overflow into another.
        coerce_int96_timestamp_unit="us",
    )


def batches_of(parquet: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    """All the rows in order, in batches of about BATCH_BYTES at most, going by the sizes that the file states."""
    for number in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(number)
        rows_that_fit = BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
        rows = max(1, min(BATCH_ROWS, rows_that_fit))
        yield from parquet.iter_batches(rows, row_groups=[number], use_threads=False)


def print_rows(file: BinaryIO, output: BinaryIO) -> None:
    parquet = open_parquet(file)
    names = parquet.schema_arrow.names
    output.write(f"{json.dumps(names, ensure_ascii=False)}\n".encode())
    for batch in batches_of(parquet):
        columns = []
        for name, column in zip(names, batch.columns, strict=True):
            try:
                columns.append(json_texts(column))
            except UnicodeDecodeError:
                raise ValueError(f'the column "{name}" has text that is not UTF-8') from None
        output.write("".join(f"[{','.join(row)}]\n" for row in zip(*columns, strict=True)).encode())
