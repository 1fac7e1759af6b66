"""A workflow that branches and retries, and a model whose costs no plan could guess."""

import csv
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import sleep
from typing import Any

from harness import Call, Reply, chat_completion


def _step(prompt: str, max_tokens: int, **more: Any) -> dict[str, Any]:
    body = {"max_tokens": max_tokens, "messages": [{"role": "user", "content": prompt}]}
    return {"target": {"product": "otium-small"}, "body": body, **more}


WORKFLOW = {
    "name": "tickets",
    "input": {"schema": {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}},
    "nodes": {
        "sort": _step(
            "Sort: ${input.text}",
            10,
            output={
                "validators": [{"type": "one_of", "values": ["easy", "hard"]}],
                "on_invalid": {"retry": 2, "feedback": True},
            },
        ),
        "brief": _step("Brief: ${input.text}", 1000, when='nodes.sort.output == "easy"'),
        "study": _step("Study: ${input.text}", 1000, when='nodes.sort.output == "hard"'),
    },
}


def tickets(count: int, words: int = 80) -> list[dict[str, str]]:
    """Of very uneven length, and sorted so that the hard quarter comes last."""
    dice = random.Random(count)
    return [
        {
            "text": f"{'hard' if n >= 0.75 * count else 'easy'} {n}"
            + " word" * round(dice.expovariate(1 / words))
        }
        for n in range(count)
    ]


def write_tickets(path: Path, count: int, words: int = 80) -> None:
    with path.open("w", newline="") as table:
        writer = csv.DictWriter(table, ["text"])
        writer.writeheader()
        writer.writerows(tickets(count, words))


class SteadyModel:
    """Works on `slots` calls at once, in turn. It garbles a fifth of its answers to `sort`."""

    def __init__(self, slots: int = 64, seconds: float = 0) -> None:
        self._slots = ThreadPoolExecutor(slots)
        self._seconds = seconds

    def __call__(self, call: Call) -> Reply:
        dice = random.Random(call.prompt)
        step, kind = call.prompt.split()[:2]
        tokens, slowness = {"Sort:": (2, 1), "Brief:": (40, 1.5), "Study:": (200, 3)}[step]
        length = dice.uniform(0.5, 1.5)
        self._slots.submit(sleep, self._seconds * slowness * length).result()
        answer = "Let me see." if dice.random() < 0.2 else kind
        return chat_completion(
            answer, prompt_tokens=20 + len(call.prompt) // 3, completion_tokens=round(tokens * length)
        )
