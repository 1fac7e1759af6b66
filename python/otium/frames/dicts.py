"""A list of dicts."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from .frame import Frame, Results
from .values import input_array


class Dicts(Frame):
    def __init__(self, rows: Sequence[Mapping[Any, Any]]) -> None:
        self._rows = rows
        self._keys = list(dict.fromkeys(key for row in rows for key in row))

    def labels(self) -> Sequence[Hashable]:
        return self._keys

    def to_arrow(self) -> pa.Table:
        arrays = [input_array([row.get(key) for row in self._rows]) for key in self._keys]
        return pa.table(arrays, [str(key) for key in self._keys])

    def drop_columns(self, indexes: Collection[int]) -> Dicts:
        dropped = {self._keys[index] for index in indexes}
        return Dicts([{key: value for key, value in row.items() if key not in dropped} for row in self._rows])

    def join(
        self, rows: list[int], labels: Sequence[Hashable] | None, results: Results
    ) -> list[dict[Any, Any]]:
        new_keys = {} if labels is None else dict(zip(self._keys, labels, strict=True))
        return [
            {new_keys[key]: value for key, value in self._rows[row].items() if key in new_keys}
            | {name: values[place] for name, values in results.items()}
            for place, row in enumerate(rows)
        ]
