"""What the Python peers share: the job, and the two lines by which they are timed."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

JOB = json.loads(Path(sys.argv[-1]).read_text())


def request(template: dict[str, Any], item: dict[str, str]) -> dict[str, Any]:
    return template | {"messages": [*template["messages"], {"role": "user", "content": item["text"]}]}


def start() -> None:
    print("\n@start", flush=True)


def done(steps: int) -> None:
    print(f"\n@done {steps}", flush=True)
    sys.stdin.read()


async def run_items(ask: Callable[[dict[str, Any]], Awaitable[str]]) -> None:
    """A fixed number of workers, each taking the next item through its steps."""
    items = iter(JOB["items"])

    async def work() -> int:
        steps = 0
        for item in items:
            if JOB["classify"]:
                item |= json.loads(await ask(request(JOB["classify"], item)))
                steps += 1
            for _ in range(JOB["replies"]):
                await ask(request(JOB["reply"][item["topic"]], item))
                steps += 1
        return steps

    start()
    done(sum(await asyncio.gather(*(work() for _ in range(JOB["in_flight"])))))
