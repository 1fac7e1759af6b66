"""The requests of the portal's results grid, on a large job."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from harness import eventually
from harness.api import Api

from .backends import nginx
from .contenders import finish, new_server
from .measure import NO_LIMIT, memory_mb, metered
from .report import Row, at_most, note, print_table
from .workload import Workload

PAGE = 50  # rows, as in the portal


def scan(api: Api, run_set: str, start: int, query: dict[str, str]) -> Iterator[Any]:
    """As the portal does: it fills a page, and then only counts."""
    position, rows = start, 0
    while position is not None:
        paging = {"from": position, "limit": max(PAGE - rows, 0)}
        stretch = api.get(f"/v1/run-sets/{run_set}/rows?{urlencode(query | paging)}")
        position, rows = stretch["next"], rows + len(stretch["rows"])
        yield stretch


def look(api: Api, run_set: str, name: str, expected: int, start: int = 0, **query: str) -> Row:
    stretches, matched = scan(api, run_set, start, query), 0
    with metered() as whole:
        with metered() as page:
            for stretch in stretches:
                matched += stretch["matched"]
                if matched >= PAGE:
                    break
        matched += sum(stretch["matched"] for stretch in stretches)
    assert matched == expected, (name, matched)
    return {
        "": name,
        "Rows that match": f"{matched:,}",
        "A page, s": f"{page.seconds:.2f}",
        "All counts, s": f"{whole.seconds:.2f}",
    }


def grid(scratch: Path, rows: int = 1_000_000) -> None:
    """Pages, counts, a filter and a search over a large table's results, as the portal asks for them."""
    workload, table = Workload(rows, classify=False), io.StringIO()
    writer = csv.DictWriter(table, ["text", "topic"])
    writer.writeheader()
    writer.writerows(workload.inputs())
    note(f"{rows:,} rows")
    with nginx(scratch) as url, new_server(scratch, url) as server:
        workload.publish(server)
        file = server.upload(table.getvalue().encode(), "in.csv")
        batch = server.create_batch(file, workflow=workload.document()["name"])
        route = f"/v1/batches/{batch['id']}"
        run_set = eventually(lambda: server.get(route)["run_set_id"], "the check", NO_LIMIT)
        finish(server, server.get(route), workload)
        one_topic = len(range(0, rows, workload.topics))
        print_table(
            [
                look(server, run_set, "The first page", rows),
                look(server, run_set, "The last page", PAGE, start=rows - PAGE),
                look(server, run_set, "One label", one_topic, where=json.dumps({"topic": "topic-0"})),
                look(server, run_set, "A search for the last row", 1, search=f"ITEM {rows - 1}."),
            ]
        )
        print_table([at_most("Peak MB, the run included", memory_mb(server.pid), 256)])
