"""What the benchmarks print: progress on standard error, and Markdown tables on standard output."""

import sys
from collections.abc import Mapping, Sequence

Row = Mapping[str, object]


def chosen[T](option: str, names: str, choices: Mapping[str, T]) -> dict[str, T]:
    """The choices that an option lists, with commas. An unknown one ends the program."""
    if unknown := set(names.split(",")) - choices.keys():
        sys.exit(f"{option} takes {', '.join(choices)}, and not {', '.join(unknown)}")
    return {name: choices[name] for name in names.split(",")}


def note(text: str) -> None:
    print(f"... {text}", file=sys.stderr, flush=True)


def print_table(rows: Sequence[Row]) -> None:
    if not rows:
        return
    columns = list(dict.fromkeys(column for row in rows for column in row))
    body = [[str(row.get(column, "")) for column in columns] for row in rows]
    print()
    for cells in [columns, ["---"] * len(columns), *body]:
        print(f"| {' | '.join(cells)} |", flush=True)


def at_least(what: str, measured: float, target: float, style: str = ",.0f") -> Row:
    return _verdict(what, f"{measured:{style}}", f"at least {target:{style}}", measured >= target)


def at_most(what: str, measured: float, target: float, style: str = ",.0f") -> Row:
    return _verdict(what, f"{measured:{style}}", f"at most {target:{style}}", measured <= target)


def exactly(what: str, measured: int, target: int) -> Row:
    return _verdict(what, f"{measured:,}", f"{target:,}", measured == target)


def _verdict(what: str, measured: str, target: str, met: bool) -> Row:
    return {"": what, "Measured": measured, "Target": target, "Met": "yes" if met else "**no**"}
