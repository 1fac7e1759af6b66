"""Finds the Arrow type that fits all the JSON values of a column."""

import json
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

MOST_FIELDS = 200  # objects with more keys between them use their keys as data
MOST_LEVELS = 16  # readers of Parquet limit the depth of a schema


@dataclass
class ColumnType:
    """Call `add` with every value, and only then `arrow_type` and `array_of`.

    Where no type would hold them all unchanged, the column has each value's JSON text.
    """

    level: int = 0
    kinds: set[type] = field(default_factory=set)
    largest_integer: int = 0
    parts: dict[str | None, ColumnType] = field(default_factory=dict)  # by key; None for a list's elements
    is_too_complex: bool = False

    def add(self, value: Any) -> None:
        if value is None:
            return
        kind = type(value)
        self.kinds.add(kind)
        if kind is int:
            self.largest_integer = max(self.largest_integer, value, ~value)
        elif kind is list:
            for element in value:
                self._add_part(None, element)
        elif kind is dict:
            for key, member in value.items():
                self._add_part(key, member)

    def arrow_type(self) -> pa.DataType:
        exact = self._exact_type()
        return pa.string() if exact is None else exact

    def array_of(self, values: list[Any]) -> pa.Array:
        if self._exact_type() is None:
            values = [None if value is None else json.dumps(value, ensure_ascii=False) for value in values]
        return pa.array(values, self.arrow_type())

    def _add_part(self, key: str | None, value: Any) -> None:
        if key not in self.parts:
            self.is_too_complex |= len(self.parts) == MOST_FIELDS or self.level == MOST_LEVELS
            if self.is_too_complex:
                return
            self.parts[key] = ColumnType(self.level + 1)
        self.parts[key].add(value)

    def _exact_type(self) -> pa.DataType | None:
        parts = {key: part._exact_type() for key, part in self.parts.items()}
        if self.is_too_complex or any(part is None for part in parts.values()):
            return None
        if self.kinds <= {str}:
            return pa.string()
        if self.kinds == {bool}:
            return pa.bool_()
        if self.kinds == {int} and self.largest_integer < 2**63:
            return pa.int64()
        if self.kinds <= {int, float} and self.largest_integer < 2**53:
            return pa.float64()
        if self.kinds == {list}:
            return pa.list_(parts.get(None, pa.string()))
        if self.kinds == {dict} and parts:  # Parquet has no struct without fields
            return pa.struct(parts)
        return None
