"""Makes Arrow arrays from Python's values, on the way to otiumctl and on the way back."""

import os
import re
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

import pyarrow as pa

from ..parquet.column_type import ColumnType
from ..parquet.json_text import NULL, duration_text, quoted, scalar_text, time_text

LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")
MISSING_TYPES = {"NoneType", "NAType", "NaTType"}  # by name, since two are pandas'


def input_array(values: Sequence[Any]) -> pa.Array:
    """Values of one plain type keep it. Others go as JSON, so that no row's value is changed to fit another's."""
    kinds = set(map(type, values)) - {type(None)}
    is_plain = len(kinds) <= 1 and kinds <= {str, bool, float, int, date}
    if is_plain and (kinds != {int} or all(-(2**63) <= (value or 0) < 2**63 for value in values)):
        with suppress(UnicodeEncodeError):
            return pa.array(values)
    # Half of a surrogate pair, as in a text that was cut inside an emoji, has no UTF-8.
    texts = (LONE_SURROGATE.sub("\N{REPLACEMENT CHARACTER}", json_text(value)) for value in values)
    return pa.array((None if text == NULL else text for text in texts), pa.json_())


def json_text(value: Any) -> str:
    """The same text as the value would have in a column of its own type. Of an unknown type, it is `str(value)`."""
    if type(value).__name__ in MISSING_TYPES:
        return NULL
    match value:
        case Enum():
            return json_text(value.value)
        case _ if type(value).__module__ == "numpy" and hasattr(value, "ndim"):
            return json_text(from_numpy(value))
        case str() | int() | float() | Decimal() | bytes():
            return scalar_text(value)
        case date() | time():
            return time_text(value.isoformat())
        case timedelta():
            return duration_text(Decimal(value // timedelta(microseconds=1)).scaleb(-6))
        case os.PathLike():
            return quoted(os.fsdecode(value))
        case Mapping():
            return (
                f"{{{','.join(f'{quoted(str(key))}:{json_text(member)}' for key, member in value.items())}}}"
            )
        case Set():  # sorted, so that the request is the same in every process
            return f"[{','.join(sorted(map(json_text, value)))}]"
        case Sequence():
            return f"[{','.join(map(json_text, value))}]"
        case _:
            return quoted(str(value))


def from_numpy(value: Any) -> Any:
    if value.ndim > 0:
        return list(value)
    if value.dtype.kind == "f":  # through text, or a float32's 0.1 would be 0.10000000149011612
        return float(str(value))
    if value.dtype.kind in "mM":  # nanoseconds would come as a bare integer
        return value.astype(f"{value.dtype.kind}8[us]").item()
    return value.item() if value.dtype.kind != "c" else str(value)


def result_array(values: list[Any]) -> pa.Array:
    """Has the type that the column would have in a Parquet file of results."""
    kind = ColumnType()
    for value in values:
        kind.add(value)
    return kind.array_of(values)
