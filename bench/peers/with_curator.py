"""Bespoke Curator: a pass over all the items for each step, with its cache on so that it could resume."""

import json
import os
from typing import Any

# No telemetry, no hosted viewer, no price list from the network, and no time spent drawing progress.
os.environ.update(
    TELEMETRY_ENABLED="false",
    CURATOR_VIEWER="false",
    CURATOR_DISABLE_RICH_DISPLAY="1",
    HF_HUB_OFFLINE="1",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
)

import litellm.litellm_core_utils.default_encoding  # noqa: F401 (gives tiktoken a local vocabulary)
from bespokelabs import curator

from .job import JOB, done, request, start

# Curator hashes and pickles what its methods refer to, so they must not refer to the whole job.
CLASSIFY, REPLY = JOB["classify"], JOB["reply"]
Item = dict[str, str]


class Classify(curator.LLM):
    def prompt(self, item: Item) -> Any:
        return request(CLASSIFY, item)["messages"]

    def parse(self, item: Item, answer: str) -> Item:
        return item | {"topic": json.loads(answer)["topic"]}


class Reply(curator.LLM):
    def prompt(self, item: Item) -> Any:
        return request(REPLY[item["topic"]], item)["messages"]

    def parse(self, item: Item, answer: str) -> Item:
        return item | {"reply": answer}


backend = {
    "base_url": JOB["url"],
    "api_key": "unused",
    "max_concurrent_requests": JOB["in_flight"],
    "max_requests_per_minute": 10**8,
    "max_tokens_per_minute": 10**12,
}
# It prices each answer, so it is given a model that its price list has.
classify, reply = (
    step("gpt-4o-mini", backend="openai", backend_params=backend) for step in (Classify, Reply)
)
start()
classified = classify(JOB["items"]).dataset
done(len(classified) + len(reply(classified).dataset))
