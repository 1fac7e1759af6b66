"""Peak memory on inputs that are small on the wire and large once they are worked on."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import Any

from harness import Server, backend_config, program

from . import demands
from .backends import FaultyServer, nginx
from .contenders import download_size
from .measure import MemoryWatch, metered
from .report import Row, at_most, chosen, note, print_table
from .workload import filled, model_step

SLOW = "otium-medium"  # its answers take a second, so that requests pile up
ECHO = {"name": "job", "nodes": {"say": model_step("${input.text}")}}


@dataclass
class Rig:
    folder: Path
    config: dict[str, Any]
    scale: float
    seconds: float  # for which work that goes on and on is watched
    ceiling_mb: float

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))


def to_lines(inputs: list[Any]) -> bytes:
    lines = ({"custom_id": str(n), "otium": {"workflow": "job", "input": i}} for n, i in enumerate(inputs))
    return "".join(f"{json.dumps(line, separators=(',', ':'))}\n" for line in lines).encode()


def run_job(server: Server, nodes: dict[str, Any], inputs: list[Any], seconds: float) -> str:
    """Says what had become of the job when it ended, or else after `seconds`."""
    server.publish({"name": "job", "nodes": nodes})
    file = server.upload(to_lines(inputs))
    body = {"input_file_id": file, "endpoint": "/v1/chat/completions", "completion_window": "24h"}
    created = server.request("POST", "/v1/batches", body)
    if created.status != 200:
        return f"Refused: {created.json['error']['code']}"
    with suppress(TimeoutError):
        server.wait(created.json, seconds)
    run_set = server.run_set(created.json)
    counts = ", ".join(f"{runs:,} {status}" for status, runs in run_set["counts"].items())
    return f"{counts}; {sum(node['attempts'] for node in run_set['nodes']):,} answers"


def over_list(prompt: str, most: int, product: str = "otium-small") -> dict[str, Any]:
    return {"each": model_step(prompt, product) | {"for_each": {"in": "input.list", "max": most}}}


def long_lists(rig: Rig, server: Server) -> str:
    inputs = [{"list": [1] * 10_000}] * rig.scaled(2000)
    return run_job(server, over_list("${each.index}", 10_000), inputs, rig.seconds)


def quoted_document(rig: Rig, server: Server) -> str:
    item = {"text": filled("", rig.scaled(5_000_000)), "list": list(range(300))}
    return run_job(server, over_list("${each.value} ${input.text}", 300, SLOW), [item], rig.seconds)


def bound_many_times(rig: Rig, server: Server) -> str:
    say = model_step("${input.text}" * rig.scaled(4000), SLOW)
    return run_job(server, {"say": say}, [{"text": filled("", 1_000_000)}], rig.seconds)


def attempts(rig: Rig, server: Server, query: str) -> str:
    elements = rig.scaled(10_000)
    server.publish_assets("job", {"rules": filled("", 100_000)})
    nodes = over_list("${assets.rules} ${each.value}", elements)
    document = {"name": "job", "assets": {"rules": {}}, "nodes": nodes}
    [line] = server.run(document, [{"list": list(range(elements))}])
    assert line["status"] == "succeeded", line
    size, _ = download_size(server, f"/v1/runs/{line['run_id']}/nodes/each/attempts{query}")
    return f"An answer of {size / 1e6:,.1f} MB"


def zeros(rig: Rig) -> dict[str, Any]:
    return {"text": "a", "zeros": [0] * rig.scaled(7_500_000)}


def line_of_zeros(rig: Rig, server: Server) -> str:
    return run_job(server, {"say": model_step("${input.text}")}, [zeros(rig)], rig.seconds)


def gathered_outputs(rig: Rig, server: Server) -> str:
    count = rig.scaled(60_000)
    chunks = {"scope": "set", "for_each": {"in": "set.nodes.say.outputs", "max": count, "chunk": 50}}
    nodes = {"say": model_step("${input.text}"), "sum": model_step("${each.value}") | chunks}
    return run_job(server, nodes, [{"text": str(n)} for n in range(count)], seconds=600)


def stalled_downloads(rig: Rig, server: Server) -> str:
    with demands.stalled_downloads(server, rig.scaled(300)):
        return probe_health(rig, server)


def workflow_tests(rig: Rig, server: Server) -> str:
    with demands.workflow_tests(server, rig.scaled(200), rig.scaled(200), rig.scaled(500)):
        return probe_health(rig, server)


def probe_health(rig: Rig, server: Server) -> str:
    slowest, deadline = 0.0, time.monotonic() + rig.seconds
    while time.monotonic() < deadline:
        with metered() as usage:
            server.get("/healthz")
        slowest = max(slowest, usage.seconds)
        time.sleep(0.1)
    return f"`/healthz` took at most {slowest * 1000:,.0f} ms"


def on_server(work: Callable[[Rig, Server], str], rig: Rig) -> tuple[float, str]:
    """Gives the peak memory of a new server, and what came of the work."""
    server = Server(rig.folder, rig.config).start()
    assert server.process
    try:
        with MemoryWatch(server.process, rig.ceiling_mb) as memory:
            try:
                result = work(rig, server)
            except OSError, HTTPException:
                result = "**The server stopped answering**"
    finally:
        server.kill()
    return memory.peak_mb, result


def through_exec(content: Callable[[Rig], str], rig: Rig) -> tuple[float, str]:
    """Gives the peak memory of `otiumctl exec` on a file, and its exit status."""
    (rig.folder / "items").write_text(content(rig))
    (rig.folder / "workflow.json").write_text(json.dumps(ECHO))
    command = [str(program("otiumctl")), "exec", "workflow.json", "items", "--backend=simulated"]
    with (
        subprocess.Popen(command, cwd=rig.folder, stdout=subprocess.DEVNULL) as process,
        MemoryWatch(process, rig.ceiling_mb) as memory,
    ):
        status = process.wait()
    return memory.peak_mb, f"Exit status {status}"


def zeros_file(rig: Rig) -> str:
    return json.dumps(zeros(rig), separators=(",", ":"))


def commas_file(rig: Rig) -> str:
    return f"text,note\na,b\n{',' * rig.scaled(15_000_000)}c\n"


CASES: dict[str, tuple[str, Callable[[Rig], tuple[float, str]]]] = {
    "lists": ("Items with lists of 10,000", partial(on_server, long_lists)),
    "quoted": ("A document quoted by each of 300 elements", partial(on_server, quoted_document)),
    "bound": ("A 1 MB item bound many times", partial(on_server, bound_many_times)),
    "page": ("A page of a list's attempts", partial(on_server, partial(attempts, query="?limit=10"))),
    "attempts": ("All of a list's attempts", partial(on_server, partial(attempts, query=""))),
    "zeros": ("A line of zeros, in a batch", partial(on_server, line_of_zeros)),
    "exec-zeros": ("A line of zeros, through `exec`", partial(through_exec, zeros_file)),
    "commas": ("A CSV row of commas, through `exec`", partial(through_exec, commas_file)),
    "gather": ("Outputs of 2 KB into a chunked set step", partial(on_server, gathered_outputs)),
    "downloads": ("Stalled downloads", partial(on_server, stalled_downloads)),
    "tests": ("Workflow tests, all at once", partial(on_server, workflow_tests)),
}


def bounds(
    scratch: Path,
    scale: float = 1,
    seconds: float = 15,
    ceiling_mb: float = 3000,
    only: str = ",".join(CASES),
) -> None:
    """Peak memory on long lists, large documents, wide lines and heavy uses of the API.

    --scale multiplies the sizes. Work that would go on is watched for --seconds. A program is killed at --ceiling-mb.
    """
    table: list[Row] = []
    with nginx(scratch, answer=filled("", 2000)) as url, FaultyServer(slots=256, seconds=1) as slow:
        config = backend_config(url)
        config["pools"]["slow"] = {"url": slow.url}
        config["products"][SLOW]["pool"] = "slow"
        for title, measure in chosen("--only", only, CASES).values():
            note(title)
            with tempfile.TemporaryDirectory(dir=scratch) as folder, metered() as usage:
                peak_mb, result = measure(Rig(Path(folder), config, scale, seconds, ceiling_mb))
            verdict = at_most(title, peak_mb, 256)
            table.append(
                {
                    "": title,
                    "Peak MB": verdict["Measured"],
                    "At most 256": verdict["Met"],
                    "Seconds": f"{usage.seconds:.1f}",
                    "Result": result,
                }
            )
    print_table(table)
