"""Items that are in memory: how each kind goes to otiumctl, and how the results are joined to it."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from .arrow_table import ArrowTable
from .dicts import Dicts
from .frame import Frame
lazy from .pandas_frame import PandasFrame
lazy from .polars_frame import PolarsFrame


def frame_of(items: Any) -> Frame:
    """Loads neither pandas nor Polars: a caller who has one of their frames has loaded it."""
    if "pandas" in sys.modules and isinstance(items, sys.modules["pandas"].DataFrame):
        return PandasFrame(items)
    if "polars" in sys.modules and isinstance(items, sys.modules["polars"].DataFrame):
        return PolarsFrame(items)
    if isinstance(items, pa.Table):
        return ArrowTable(items)
    if isinstance(items, Sequence) and all(isinstance(row, Mapping) for row in items):
        return Dicts(items)
    given = type(items).__name__ + (" of other things" if isinstance(items, list | tuple) else "")
    raise TypeError(
        f"the items must be a pandas or Polars DataFrame, an Arrow Table, a list of dicts or a path, not a {given}"
    )
