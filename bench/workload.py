"""The job that Otium and each peer are given: classify an item, then reply under its topic's policy."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Api

NAME = "bench"
CLASSIFY = "Classify."


def filled(start: str, size: int) -> str:
    sentence = " The parcel left the depot on time, and the customer was told when to expect it."
    return (start + sentence * (size // len(sentence) + 1))[:size]


def user(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}


def model_step(prompt: str, product: str = "otium-small") -> dict[str, Any]:
    return {"target": {"product": product}, "body": {"messages": [user(prompt)]}}


@dataclass
class Workload:
    """Each prompt is 1.4 KB: 1,100 bytes of instructions or policy, and the item's own 300."""

    items: int
    in_flight: int = 256
    topics: int = 20
    classify: bool = True  # otherwise the topic is part of the input
    replies: int = 1
    policy_bytes: int = 1100
    reuse: str | None = None  # of every step

    @property
    def steps(self) -> int:
        return self.items * (self.classify + self.replies)

    @property
    def policies(self) -> dict[str, str]:
        topics = (f"topic-{n}" for n in range(self.topics))
        return {topic: filled(f"{topic} has this policy.", self.policy_bytes) for topic in topics}

    def inputs(self) -> Iterator[dict[str, str]]:
        """The topics take turns, the worst order for a prefix cache."""
        for n in range(self.items):
            topic = f"topic-{n % self.topics}"
            yield {"text": filled(f"{topic} item {n}.", 300)} | ({} if self.classify else {"topic": topic})

    def body(self, system: str, *more: dict[str, str]) -> dict[str, Any]:
        return {"max_tokens": 16, "messages": [{"role": "system", "content": system}, *more]}

    @property
    def schema(self) -> dict[str, Any]:
        return {"type": "object", "required": ["topic"], "properties": {"topic": {"type": "string"}}}

    def document(self) -> dict[str, Any]:
        target, item = {"product": "otium-small"}, user("${input.text}")
        nodes: dict[str, Any] = {}
        if self.classify:
            output = {"validators": [{"type": "json_schema", "schema": self.schema}]}
            nodes["classify"] = {
                "target": target,
                "body": self.body(filled(CLASSIFY, 1100), item),
                "output": output,
            }
        policy = (
            "${assets.policy[nodes.classify.output.topic]}"
            if self.classify
            else "${assets.policy[input.topic]}"
        )
        for n in range(self.replies):
            reply = {"target": target, "body": self.body(policy, item), "output": {"allow_truncated": True}}
            nodes[f"reply{n}"] = reply | ({"after": [f"reply{n - 1}"]} if n else {})
        if self.reuse:
            nodes = {key: step | {"reuse": self.reuse} for key, step in nodes.items()}
        return {"name": NAME, "assets": {"policy": {"key": "topic", "on_missing": "fail"}}, "nodes": nodes}

    def publish(self, api: Api) -> None:
        api.publish_assets(NAME, {"policy": self.policies})
        api.publish(self.document())

    def batch_file(self) -> bytes:
        lines = (
            {"custom_id": str(n), "otium": {"workflow": NAME, "input": i}}
            for n, i in enumerate(self.inputs())
        )
        return "".join(f"{json.dumps(line)}\n" for line in lines).encode()

    def write_job(self, path: Path, url: str) -> None:
        """For a peer: the requests that Otium would send, to which it adds each item's text."""
        response_format = {"type": "json_schema", "json_schema": {"name": "classify", "schema": self.schema}}
        classify = self.body(filled(CLASSIFY, 1100)) | {"model": "small", "response_format": response_format}
        job = {
            "url": url,
            "in_flight": self.in_flight,
            "classify": classify if self.classify else None,
            "reply": {topic: self.body(text) | {"model": "small"} for topic, text in self.policies.items()},
            "replies": self.replies,
            "items": list(self.inputs()),
        }
        path.write_text(json.dumps(job))
