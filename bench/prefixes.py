"""How much of the prompts a server has to compute, when rows that share a start come shuffled."""

import asyncio
import csv
import json
import random
import re
import resource
import subprocess
import tempfile
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import uvloop

from harness import Api, Reply, chat_completion, free_port, program

from . import tiny_model
from .backends import SlotServer, serving
from .measure import NO_LIMIT, MemoryWatch, metered
from .prefix_jobs import Body, PrefixJob, Row, four_jobs
from .report import at_least, at_most, note, print_table
from .workload import filled, model_step

SLOTS = 32
Client = Callable[[str, PrefixJob], None]


def run_exec(folder: Path, url: str, workflow: dict[str, Any], rows: Iterable[Row], *options: str) -> float:
    """Gives the peak memory, in MB."""
    (folder / "flow.json").write_text(json.dumps(workflow))
    with (folder / "in.csv").open("w", newline="") as table:
        writer = csv.writer(table)
        for number, row in enumerate(rows):
            writer.writerows([row.values()] if number else [row.keys(), row.values()])
    command = [str(program("otiumctl")), "exec", "flow.json", "in.csv", f"--backend={url}", "--model=small"]
    with (
        subprocess.Popen([*command, "--out=out.jsonl", *options], cwd=folder) as process,
        MemoryWatch(process) as memory,
    ):
        assert process.wait() == 0
    return memory.peak_mb


async def send_all(url: str, queues: list[Iterator[tuple[int, Body]]]) -> dict[int, str]:
    """A worker for each queue, which several may share. Gives the answers by the requests' numbers."""
    answers: dict[int, str] = {}

    async def work(queue: Iterator[tuple[int, Body]]) -> None:
        for number, body in queue:
            async with session.post(f"{url}/chat/completions", json=body) as response:
                answers[number] = (await response.json())["choices"][0]["message"]["content"]

    timeout = aiohttp.ClientTimeout(NO_LIMIT)
    async with aiohttp.ClientSession(timeout=timeout, raise_for_status=True) as session:
        await asyncio.gather(*map(work, queues))
    return answers


def in_passes(url: str, job: PrefixJob, deal: Callable[[list[tuple[int, Body]]], list[Any]]) -> None:
    """Makes one pass over the rows for each step."""
    answers: dict[int, str] = {}
    for request in job.requests:
        bodies = [(number, request(row, answers.get(number, ""))) for number, row in enumerate(job.rows)]
        answers = uvloop.run(send_all(url, deal(bodies)))


def in_file_order(url: str, job: PrefixJob) -> None:
    in_passes(url, job, lambda bodies: [iter(bodies)] * SLOTS)


def hand_tuned(url: str, job: PrefixJob) -> None:
    """Sorts the requests by their prompts, and pins an equal stretch of them to each slot."""

    def deal(bodies: list[tuple[int, Body]]) -> list[Any]:
        bodies.sort(key=lambda entry: json.dumps(entry[1]["messages"]))
        stretches = (bodies[len(bodies) * n // SLOTS : len(bodies) * (n + 1) // SLOTS] for n in range(SLOTS))
        return [
            [(number, body | {"id_slot": slot}) for number, body in stretch]
            for slot, stretch in enumerate(stretches)
        ]

    in_passes(url, job, deal)


@dataclass
class Work:
    """As llama-server counts it."""

    prompt_tokens: float
    decode_steps: float

    @staticmethod
    def read(url: str) -> Work:
        metrics = Api(url.removesuffix("/v1"), None).request("GET", "/metrics").text
        counts = dict(re.findall(r"^llamacpp:(\w+) (\S+)", metrics, re.MULTILINE))
        return Work(float(counts["prompt_tokens_total"]), float(counts["n_decode_total"]))

    def __str__(self) -> str:
        return f"{self.prompt_tokens / 1000:.1f} / {self.decode_steps:,.0f}"


def prefix_llama(scratch: Path, rows: int = 600, seed: int = 0, cache_ram: str = "0,8192") -> None:
    """The prompt tokens and decode steps of four jobs on a real llama-server, beside two scripts.

    --cache-ram lists the sizes of llama-server's cache in main memory, in MB.
    """
    model = tiny_model.make(scratch)

    def otium(url: str, job: PrefixJob) -> None:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        (folder / "assets.json").write_text(json.dumps({"policy": job.policies}))
        run_exec(folder, url, job.workflow(), job.rows, "--assets=assets.json")

    def on_new_server(client: Client, job: PrefixJob, cache_mb: str) -> Work:
        port = free_port()
        command = [*model.command(port, SLOTS, tokens_per_slot=512), "--metrics", "--cache-ram", cache_mb]
        command += ["--threads", "1"]  # more would only wait for each other
        with serving(command, port, scratch / "llama.log") as url:
            client(url, job)
            return Work.read(url)

    table, targets = [], []
    for cache_mb in cache_ram.split(","):
        for name, job in four_jobs(rows, seed).items():
            note(f"{name}, --cache-ram {cache_mb}")
            ours, plain, tuned = (on_new_server(c, job, cache_mb) for c in (otium, in_file_order, hand_tuned))
            figures = {"Otium": ours, "File order": plain, "Hand-tuned": tuned}
            table.append(
                {"Thousands of prompt tokens / decode steps": name, "RAM cache": cache_mb, **figures}
            )
            targets += [
                at_most(f"{name}, {cache_mb}: tokens", ours.prompt_tokens / tuned.prompt_tokens, 1.1, ".2f"),
                at_most(f"{name}, {cache_mb}: steps", ours.decode_steps / tuned.decode_steps, 1.1, ".2f"),
            ]
    print_table(table)
    print_table(targets)


class SharedCache(SlotServer):
    """Answers after 5 ms, and keeps the last 1,000 documents, each from the end of a call that had it."""

    def __init__(self) -> None:
        super().__init__(slots=256, seconds=0.005)
        self._documents: OrderedDict[str, None] = OrderedDict()

    async def _complete(self, body: bytes) -> Reply:
        document = json.loads(body)["messages"][0]["content"].partition("\n")[0]
        self._record.policy_hits += document in self._documents
        await asyncio.sleep(self._seconds)
        self._documents[document] = None
        self._documents.move_to_end(document)
        if len(self._documents) > 1000:
            self._documents.popitem(last=False)
        return chat_completion("Yes.")


def prefix_million(scratch: Path, rows: int = 1_000_000, documents: int = 50_000) -> None:
    """Hits in a shared cache when the questions about many documents of 1,200 bytes come shuffled."""
    shuffled = (
        {"document": filled(f"Document {row % documents}.", 1200), "question": f"What is point {row}?"}
        for row in random.Random(0).sample(range(rows), rows)
    )
    workflow = {"name": "documents", "nodes": {"answer": model_step("${input.document}\n${input.question}")}}
    with SharedCache() as backend, metered() as usage:
        peak_mb = run_exec(scratch, backend.url, workflow, shuffled)
        hits = backend.record().policy_hits
    written_gb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock * 512 / 1e9
    figures = {"Hits": f"{hits:,}", "Seconds": f"{usage.seconds:.0f}", "Written, GB": f"{written_gb:.1f}"}
    print_table([{"Rows": f"{rows:,}", **figures}])
    print_table(
        [
            at_least("Of the possible hits", hits / (rows - documents), 0.95, ".1%"),
            at_most("Peak MB", peak_mb, 256),
        ]
    )
