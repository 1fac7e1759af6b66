"""Arrow's values as JSON text.

A value's text does not depend on the width or the unit of its type. A request is then the same, and its answer is
reused, when pandas turns a column of integers into floats or saves times with another precision.
"""

import base64
import json
import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import islice
from typing import Any, NoReturn

import pyarrow as pa

NULL = "null"
DIGITS_OF_UNIT = {"s": 0, "ms": 3, "us": 6, "ns": 9}
TIME_PARTS = re.compile(r"(.*?\d\d:\d\d:\d\d)\.?(\d*)(Z|[+-]\d\d)?:?(.*)")

quoted: Callable[[str], str] = json.encoder.encode_basestring


def json_texts(array: pa.Array) -> list[str]:
    """One line of JSON for each element."""
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return extension_texts(array)
    if pa.types.is_dictionary(kind):
        return json_texts(array.dictionary_decode())
    if pa.types.is_struct(kind):
        return struct_texts(array)
    if pa.types.is_map(kind):
        return map_texts(array)
    if pa.types.is_nested(kind):
        return list_texts(array, json_texts(array.flatten()), "[]")
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return each(array.cast(pa.string()), str)
    if pa.types.is_float32(kind):  # through text, or 0.1 would be 0.10000000149011612
        return each(array.cast(pa.string()), lambda text: number_text(float(text)))
    if pa.types.is_duration(kind):
        digits = DIGITS_OF_UNIT[kind.unit]
        return each(array.view(pa.int64()), lambda count: duration_text(Decimal(count).scaleb(-digits)))
    if pa.types.is_temporal(kind):
        return each(array.cast(pa.string()), time_text)
    return each(array, scalar_text)


def each(array: pa.Array, text_of: Callable[[Any], str]) -> list[str]:
    return [NULL if value is None else text_of(value) for value in array.to_pylist()]


def scalar_text(value: str | int | float | Decimal | bytes) -> str:
    match value:
        case str():
            return quoted(value)
        case int():
            return str(value).lower()
        case float():
            return number_text(value)
        case Decimal():
            return format(value, "f") if value.is_finite() else number_text(float(value))
        case bytes():
            return f'"{base64.b64encode(value).decode()}"'


def number_text(value: float) -> str:
    """JSON has no infinity, so that is text, which a schema that wants a number refuses."""
    if math.isnan(value):
        return NULL
    if math.isinf(value):
        return quoted(json.dumps(value))
    return repr(value).removesuffix(".0")


def time_text(text: str) -> str:
    """Takes a date, a time or both as Arrow writes them, such as `2026-01-31 09:30:00.500+0100`."""
    parts = TIME_PARTS.fullmatch(text)
    if parts is None:
        return quoted(text)
    whole, fraction, zone, zone_minutes = parts.groups("")
    fraction = f".{fraction}".rstrip("0").rstrip(".")
    return f'"{whole.replace(" ", "T")}{fraction}{zone}{":" if zone_minutes else ""}{zone_minutes}"'


def duration_text(seconds: Decimal) -> str:
    return f'"{"-" if seconds < 0 else ""}PT{abs(seconds).normalize():f}S"'


def extension_texts(array: pa.Array) -> list[str]:
    match array.type.extension_name:
        case "arrow.json":
            return each(array.storage, embedded_json_text)
        case "arrow.uuid":
            return each(array, lambda uuid: quoted(str(uuid)))
        case _:
            return json_texts(array.storage)


def embedded_json_text(text: str) -> str:
    """The value that a cell of Parquet's JSON type holds, or the cell as a string if it is not JSON."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        json.loads(text, parse_constant=refuse)
    except ValueError, RecursionError:
        return quoted(text)
    return text.replace("\n", " ").replace("\r", " ")  # in JSON these can only be white space


def struct_texts(array: pa.Array) -> list[str]:
    keys = [quoted(field.name) for field in array.type]
    rows = zip(*map(json_texts, array.flatten()), strict=True)
    return [
        f"{{{','.join(members(keys, row))}}}" if is_valid else NULL
        for row, is_valid in zip(rows, array.is_valid().to_pylist(), strict=True)
    ]


def map_texts(array: pa.Array) -> list[str]:
    """Objects. A key that is not text becomes the text of its JSON."""
    lists = array.cast(pa.list_(pa.struct([array.type.key_field, array.type.item_field])))
    keys, values = map(json_texts, lists.flatten().flatten())
    return list_texts(lists, members((key if key[0] == '"' else quoted(key) for key in keys), values), "{}")


def members(keys: Iterable[str], values: Iterable[str]) -> list[str]:
    return [f"{key}:{value}" for key, value in zip(keys, values, strict=True)]


def list_texts(lists: pa.Array, elements: list[str], brackets: str) -> list[str]:
    """`elements` are those of all the lists that are not null, in order."""
    rest = iter(elements)
    return each(lists.value_lengths(), lambda length: ",".join(islice(rest, length)).join(brackets))
