"""The keywords of `run` and `evaluate`, and the flags of otiumctl that they become."""

import os
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from difflib import get_close_matches
from typing import Any, Literal, TypedDict

type FilePath = str | os.PathLike[str]
type Document = FilePath | Mapping[str, Any]
type Price = str | tuple[float, ...]  # dollars a million tokens: "0.15,0.6" or (0.15, 0.6)


class CommonOptions(TypedDict, total=False):
    """Each is the flag of the same name. None leaves it out."""

    backend: str | None
    product: Mapping[str, str] | None  # the model of each product
    kind: str | None
    batch_api: bool | None
    flex: bool | None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None
    config: FilePath | None
    assets: Document | None
    tool: Mapping[str, str] | None  # each endpoint's URL, by its name
    max_in_flight: int | None
    state: FilePath | None
    on_model_change: Literal["keep", "redo"] | None
    window: str | None
    id_column: str | None
    sheet: str | None
    files_root: FilePath | None
    decimal: Literal["point", "comma"] | None
    dates: Literal["day-first", "month-first"] | None
    limit: int | None
    sample: int | None
    stratify: str | None
    seed: int | None
    max_cost: float | Decimal | None
    give_up_after: str | timedelta | None
    max_failed: int | str | None
    quiet: bool | None  # not a flag: shows no progress, warnings or summary


class RunOptions(CommonOptions, total=False):
    model: str | None
    price: Price | None
    pilot: int | None
    flat: bool | None
    keep_text: bool | None
    server: str | None
    key: str | None
    reuse: bool | None


class EvaluateOptions(CommonOptions, total=False):
    model: str | list[str] | None
    price: Price | list[Price] | None
    expect: Mapping[str, str] | None  # the label's column, by STEP or STEP.FIELD
    score: str | list[str] | None
    min_accuracy: float | None
    out: FilePath | None


# `otiumctl batch submit` lacks these, since a server has its own.
LOCAL_OPTIONS = {
    "backend",
    "model",
    "product",
    "kind",
    "price",
    "batch_api",
    "flex",
    "reasoning_effort",
    "config",
    "tool",
    "max_in_flight",
    "state",
    "on_model_change",
    "explain",
}


def given(options: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """The options that are not None. One that is not `known` raises TypeError."""
    for name in options:
        if name not in known:
            advice = "".join(f"; did you mean '{close}'?" for close in get_close_matches(name, known, 1))
            raise TypeError(f"unexpected keyword argument '{name}'{advice}")
    return {name: value for name, value in options.items() if value is not None}


def flags_of(options: Mapping[str, Any]) -> list[str]:
    """Each value is joined to its flag, so that it cannot be taken for another flag."""
    flags = []
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, bool):
            flags += [flag] if value else []
        else:
            flags += [f"{flag}={text}" for text in texts_of(name, value)]
    return flags


def texts_of(name: str, value: Any) -> list[str]:
    """One text for each time that the flag is given."""
    match value:
        case str() | os.PathLike():
            return [os.fspath(value)]
        case Mapping():
            return [f"{key}={member}" for key, member in value.items()]
        case Sequence() if name == "price" and not any(isinstance(part, Sequence) for part in value):
            return [",".join(number_text(part) for part in value)]
        case Sequence():
            return [text for element in value for text in texts_of(name, element)]
        case timedelta():
            return [f"{value // timedelta(milliseconds=1)}ms"]
        case float() | Decimal():
            return [number_text(value)]
        case _:
            return [str(value)]


def number_text(number: float | Decimal) -> str:
    """With no exponent, and to nine places, which is as finely as money is counted."""
    return f"{number:.9f}".rstrip("0").rstrip(".")
