"""Copies rows from the Parquet file that the items came from."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from .reading import batches_of


class SourceRows:
    """Goes through the file once, so the rows that are asked for must never decrease."""

    def __init__(self, parquet: pq.ParquetFile) -> None:
        self.schema = parquet.schema_arrow
        self._batches = batches_of(parquet)
        self._batch = None
        self._start = 0  # the rows of the file that `_batch` holds
        self._end = 0

    def take(self, rows: Sequence[int | None]) -> list[pa.Array]:
        """Every column at the first of those rows, and at as many more as one batch of the file holds.

        None gives a row of nulls. It joins slices, since Arrow's `take` lacks some types, such as string views.
        """
        pieces: list[list[pa.Array]] = []
        place = 0
        while place < len(rows):
            first, length = rows[place], 1
            if first is None:
                pieces.append([pa.nulls(1, field.type) for field in self.schema])
            elif first >= self._end and pieces:
                break
            else:
                batch = self._batch_with(first)
                longest = min(len(rows) - place, self._end - first)
                while length < longest and rows[place + length] == first + length:
                    length += 1
                pieces.append(batch.slice(first - self._start, length).columns)
            place += length
        return [pa.concat_arrays(column) for column in zip(*pieces, strict=True)]

    def _batch_with(self, row: int) -> pa.RecordBatch:
        if row < self._start:
            raise ValueError(f"row {row} of the source was asked for after a later one")
        while row >= self._end:
            self._batch = next(self._batches, None)
            if self._batch is None:
                raise ValueError(
                    f"the source has only {self._end:,} rows, so it has changed since it was read"
                )
            self._start, self._end = self._end, self._end + self._batch.num_rows
        return self._batch
