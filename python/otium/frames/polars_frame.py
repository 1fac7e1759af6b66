"""A Polars frame."""

from collections.abc import Collection, Hashable, Sequence

import polars as pl
import pyarrow as pa

from .frame import Frame, Results
from .values import input_array, result_array


class PolarsFrame(Frame):
    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    def labels(self) -> Sequence[Hashable]:
        return self._frame.columns

    def to_arrow(self) -> pa.Table:
        return pa.table([array_of(column) for column in self._frame.iter_columns()], self._frame.columns)

    def drop_columns(self, indexes: Collection[int]) -> PolarsFrame:
        return PolarsFrame(self._frame.drop([self._frame.columns[index] for index in indexes]))

    def join(self, rows: list[int], labels: Sequence[Hashable] | None, results: Results) -> pl.DataFrame:
        new = [pl.Series(name, result_array(values)) for name, values in results.items()]
        if labels is None:
            return pl.DataFrame(new)
        own = self._frame[pl.Series(rows, dtype=pl.UInt32)]
        return own.rename(dict(zip(own.columns, map(str, labels), strict=True))).hstack(new)


def array_of(column: pl.Series) -> pa.Array:
    is_unknown_to_arrow = column.dtype in (pl.Object, pl.Int128, pl.UInt128)
    return input_array(column.to_list()) if is_unknown_to_arrow else column.to_arrow()
