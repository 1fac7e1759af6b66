"""What all kinds of frame have in common."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import Error
from ..parquet.json_text import json_texts

type Results = Mapping[str, list[Any]]  # the JSON values of each new column


class Frame(ABC):
    """otiumctl gets a copy of the items as Parquet. What it returns of them is dropped, so they stay as they are."""

    @abstractmethod
    def labels(self) -> Sequence[Hashable]:
        """The caller's names for the columns."""

    @abstractmethod
    def to_arrow(self) -> pa.Table: ...

    @abstractmethod
    def join(self, rows: list[int], labels: Sequence[Hashable] | None, results: Results) -> Any:
        """A new frame of those rows, with its own columns under `labels` (or none of them) and then the results."""

    @abstractmethod
    def drop_columns(self, indexes: Collection[int]) -> Frame:
        """A copy without the columns at those indexes of `labels`."""

    @cached_property
    def _table(self) -> pa.Table:
        """Every column gets a name, since otiumctl keeps one that has none out of the input."""
        table = self.to_arrow()
        names = enumerate(table.column_names, 1)
        return table.rename_columns([name if name.strip() else f"column {number}" for number, name in names])

    def write_parquet(self, path: Path) -> None:
        if self._table.num_rows == 0 or self._table.num_columns == 0:
            raise Error("there are no items")
        pq.write_table(self._table, path)

    def with_results(
        self, lines: Iterable[bytes], id_column: str | None, keeps_columns: bool, step_keys: Collection[str]
    ) -> Any:
        """Joins the lines that `--flat` wrote. Unless `keeps_columns`, the workflow has chosen all the columns."""
        id_place = find_column(self._table.column_names, id_column or "custom_id")
        row_by_id = None if id_place is None else rows_by_id(self._table.column(id_place))
        names = self._table.column_names
        is_custom_id = id_place is not None and id_place == find_column(names, "custom_id")
        own_names = {
            index: name.strip()
            for index, name in enumerate(names)
            if not (is_custom_id and index == id_place)
        }
        replaced = find_result_columns(own_names, step_keys)
        own_columns = 1 + len(own_names) - len(replaced) if keeps_columns else 0  # with custom_id

        rows: list[int] = []
        results: dict[str, list[Any]] = {}
        for line in lines:
            cells = json.loads(line)
            results = results or {name: [] for name in list(cells)[own_columns:]}
            rows.append(int(cells["custom_id"]) - 1 if row_by_id is None else row_by_id[cells["custom_id"]])
            for name, values in results.items():
                values.append(cells[name])
        results = results or {"status": [], "error": []}
        frame = self.drop_columns(replaced) if replaced else self
        return frame.join(rows, free_labels(frame.labels(), results) if keeps_columns else None, results)


def find_result_columns(names: Mapping[int, str], step_keys: Collection[str]) -> list[int]:
    """The indexes of the columns that an earlier run added, and that otiumctl therefore replaces.

    They are outputs of the workflow's steps, directly followed by `status` and `error`.
    """
    outputs: list[int] = []
    for (index, name), (next_index, next_name) in pairwise(names.items()):
        if (name, next_name) == ("status", "error"):
            return [*outputs, index, next_index] if outputs else []
        outputs = [*outputs, index] if name.removeprefix("nodes.").partition(".")[0] in step_keys else []
    return []


def find_column(names: Sequence[str], wanted: str) -> int | None:
    """As otiumctl finds one: by its exact name, or else whatever its letter case, spaces, hyphens and underscores."""
    for spelling in (str.strip, lambda name: re.sub("[ _-]", "", name.strip().lower())):
        for place, name in enumerate(names):
            if spelling(name) == spelling(wanted):
                return place
    return None


def rows_by_id(column: pa.ChunkedArray) -> dict[str, int]:
    texts = (text for chunk in column.chunks for text in json_texts(chunk))
    rows = {}
    for row, text in enumerate(texts):
        text = json.loads(text).strip(" \t\r\n") if text[0] == '"' else text.removeprefix("null")
        rows[text or f"row {row + 1}"] = row
    return rows


def free_labels(labels: Sequence[Hashable], results: Results) -> list[Hashable]:
    """A column whose name a result has becomes `input.NAME`, as in every table that otiumctl writes."""
    taken = {*labels, *results}

    def free(label: Hashable) -> Hashable:
        while label in taken:
            label = f"input.{label}"
        return label

    return [free(label) if label in results else label for label in labels]
