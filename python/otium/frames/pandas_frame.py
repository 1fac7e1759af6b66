"""A pandas frame."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from .frame import Frame, Results, find_column
from .values import input_array


class PandasFrame(Frame):
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def labels(self) -> Sequence[Hashable]:
        return list(self._frame.columns)

    def to_arrow(self) -> pa.Table:
        """The named levels of the index are columns too, so that a workflow or `id_column` can name them. A column of the same name wins."""
        columns: list[tuple[str, Any]] = [(name_of(label), column) for label, column in self._frame.items()]
        names = [name for name, _ in columns]
        for level, label in enumerate(self._frame.index.names):
            if label is not None and find_column(names, name_of(label)) is None:
                columns.append((name_of(label), self._frame.index.get_level_values(level)))
        return pa.table([array_of(column) for _, column in columns], [name for name, _ in columns])

    def drop_columns(self, indexes: Collection[int]) -> PandasFrame:
        kept = [index for index in range(self._frame.shape[1]) if index not in indexes]
        return PandasFrame(self._frame.iloc[:, kept])

    def join(self, rows: list[int], labels: Sequence[Hashable] | None, results: Results) -> pd.DataFrame:
        own = self._frame.iloc[:, :0] if labels is None else self._frame
        joined = own.copy() if rows == list(range(len(own))) else own.iloc[rows].copy()
        if labels is None:
            joined.columns = pd.Index([])
        elif labels != self.labels():
            joined.columns = pd.Index(labels, name=own.columns.name, tupleize_cols=False)
        blank_levels = ("",) * (joined.columns.nlevels - 1)
        for name, values in results.items():
            joined[(name, *blank_levels) if blank_levels else name] = series_of(values).set_axis(joined.index)
        return joined


def name_of(label: Hashable) -> str:
    """The levels of a MultiIndex are joined with spaces."""
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def array_of(column: pd.Series[Any]) -> pa.Array:
    kind = column.dtype.categories.dtype if isinstance(column.dtype, pd.CategoricalDtype) else column.dtype
    # In Arrow, objects would all have to be of one type, and a period is a bare number.
    is_unknown_to_arrow = isinstance(kind, pd.SparseDtype) or kind.kind in "Oc"
    if is_unknown_to_arrow and not isinstance(kind, pd.StringDtype | pd.ArrowDtype):
        return input_array(
            [None if missing else value for value, missing in zip(column, column.isna(), strict=True)]
        )
    return pa.array(column, from_pandas=True)


def series_of(values: list[Any]) -> pd.Series[Any]:
    """Integers and booleans get pandas' nullable types, so that a failed row does not change a column's type."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {bool}:
        return pd.Series(values, dtype="boolean")
    if kinds == {int} and all(-(2**63) <= (value or 0) < 2**63 for value in values):
        return pd.Series(values, dtype="Int64")
    if kinds <= {str}:
        return pd.Series(values, dtype=pd.Series([""]).dtype)  # whichever this pandas uses for text
    return pd.Series(values, dtype=float if float in kinds and kinds <= {int, float} else object)
