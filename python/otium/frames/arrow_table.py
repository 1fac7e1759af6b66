"""An Arrow table."""

from collections.abc import Collection, Hashable, Sequence

import pyarrow as pa

from .frame import Frame, Results
from .values import result_array


class ArrowTable(Frame):
    def __init__(self, table: pa.Table) -> None:
        self._own = table

    def labels(self) -> Sequence[Hashable]:
        return list(self._own.column_names)

    def to_arrow(self) -> pa.Table:
        return self._own

    def drop_columns(self, indexes: Collection[int]) -> ArrowTable:
        kept = [index for index in range(self._own.num_columns) if index not in indexes]
        return ArrowTable(self._own.select(kept))

    def join(self, rows: list[int], labels: Sequence[Hashable] | None, results: Results) -> pa.Table:
        if labels is None:
            return pa.table({name: result_array(values) for name, values in results.items()})
        table = pa.concat_tables([self._own.slice(0, 0), *(self._own.slice(*run) for run in runs_in(rows))])
        table = table.rename_columns(labels).combine_chunks()
        if labels == self.labels():  # what other libraries noted there goes by the columns' names
            table = table.replace_schema_metadata(self._own.schema.metadata)
        for name, values in results.items():
            table = table.append_column(name, result_array(values))
        return table


def runs_in(rows: list[int]) -> list[list[int]]:
    """The start and the length of each run of consecutive rows. Arrow can slice every type, but not `take` it."""
    runs: list[list[int]] = []
    for row in rows:
        if runs and sum(runs[-1]) == row:
            runs[-1][1] += 1
        else:
            runs.append([row, 1])
    return runs
