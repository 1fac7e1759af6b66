"""What `evaluate` returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Report:
    """The fields of `otiumctl eval --json`. A variant is one workflow with one model."""

    variants: list[dict[str, Any]]
    comparisons: list[dict[str, Any]]  # of each later variant with the first
    example_prices: bool
    simulated: bool

    def rows(self) -> list[dict[str, Any]]:
        """One flat row for each score of each variant, to make a frame from."""
        comparisons = {(one["variant"], one["path"]): one for one in self.comparisons}
        rows = []
        for number, variant in enumerate(self.variants):
            for score in variant["scores"]:
                row = {"workflow": variant["workflow"], "model": variant["model"], "path": score["path"]}
                row["total"] = score["total"]
                if "accuracy" in score:
                    low, high = score["interval"] or (None, None)
                    row |= {"accuracy": score["accuracy"], "low": low, "high": high}
                    comparison = comparisons.get((number, score["path"]), {})
                    row |= {name: comparison.get(name) for name in ("fixed", "broken", "p_value")}
                else:
                    row["mean"] = score["mean"]
                rows.append(row | {"cost_usd": variant["cost_usd"]})
        return rows

    def __repr__(self) -> str:
        return "\n".join(map(describe, self.rows()))


def describe(row: dict[str, Any]) -> str:
    name = f"{row['workflow']} on {row['model']}" if row["model"] else row["workflow"]
    if row["total"] == 0:
        return f"{name}: {row['path']} has no rows to score"
    if "mean" in row:
        return f"{name}: {row['path']} has a mean of {row['mean']:.4g} over {row['total']:,} rows"
    text = f"{name}: {row['path']} is right in {row['accuracy']:.1%} of {row['total']:,} rows"
    text += f" ({row['low']:.1%} to {row['high']:.1%})"
    if row["p_value"] is not None:
        text += f"; fixed {row['fixed']:,} and broke {row['broken']:,} (p = {row['p_value']:.2g})"
    return text
