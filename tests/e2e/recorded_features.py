"""Workflows and mocks for the features of store format 2, shared by the recorders and the migration tests.

A request is identified by its model and the text of its messages, so a version may change its route and other fields.
"""

import itertools
import json
import threading
import time
from dataclasses import asdict

import tickets
from harness import Reply, chat_completion, openai_error
from harness.batch_provider import Batch, BatchProvider

CENTURY = "36500d"  # so that nothing in a recording expires
PROVIDER_KINDS = ("openai", "anthropic")
TICKETS = tickets.tickets(400)
NUMBERS = [str(number) for number in range(1, 24)]
VECTOR_TEXTS = ["my card", "a fee", "money back", "my card"]


def make_step(product, prompt, body=None, **fields):
    messages = [{"role": "user", "content": prompt}]
    return {"target": {"product": product}, "body": {"messages": messages, **(body or {})}, **fields}


SHORTCUT_WORKFLOW = {
    "name": "intents",
    "nodes": {
        "intent": make_step(
            "labeller",
            "Which intent?\n${input.text}",
            {"temperature": 0},
            output={"validators": [{"type": "one_of", "values": list(tickets.WORDS)}]},
            shortcut={"agreement": 0.9, "embed": {"product": "embedder"}},
        )
    },
}
REDUCE_WORKFLOW = {
    "name": "sum",
    "nodes": {
        "row": {"value": "${input.text}"},
        "total": make_step(
            "writer",
            "add ${each.value}",
            scope="set",
            reduce={"in": "set.nodes.row.outputs[*].output", "chunk": 5},
            output={"validators": [{"type": "json_schema", "schema": {"type": "integer"}}]},
        ),
    },
}
EMBED_WORKFLOW = {
    "name": "vectors",
    "nodes": {"vector": {"target": {"product": "embedder"}, "embed": "${input.text}"}},
}


def make_provider_workflow(kind):
    nodes = {
        "first": make_step(f"{kind}-batch", "${input.text}"),
        "second": make_step(f"{kind}-batch", "${nodes.first.output}!", {"temperature": 0}),
    }
    return {"name": f"{kind}-chain", "nodes": nodes}


def add_feature_config(config, backend, providers):
    """Returns `config` with pools on these mocks. `providers` is keyed by kind; their key is in PROVIDER_KEY."""
    pools = {"features": {"url": backend.url}}
    models = {"labeller": "features", "embedder": "features", "writer": "features"}
    for kind, provider in providers.items():
        batch_api = {"poll": "100ms", "gather": "1s"}
        pools[kind] = {
            "url": provider.url,
            "kind": kind,
            "api_key_env": "PROVIDER_KEY",
            "batch_api": batch_api,
        }
        models[f"{kind}-batch"] = kind
    prices = {CENTURY: {"input": 1, "output": 2}}
    products = {
        name: {"pool": pool, "model": f"{name}-model", "prices": prices} for name, pool in models.items()
    }
    return config | {
        "pools": config.get("pools", {}) | pools,
        "products": config.get("products", {}) | products,
        "windows": {CENTURY: {"tier": "lasting"}},
    }


def get_text(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def identify_requests(call):
    """Returns `model: text` for a chat request in any dialect, or for each input of an embedding request."""
    body = call.json
    if "messages" in body:
        contents = [body["system"]] if "system" in body else []
        contents += [message["content"] for message in body["messages"]]
        texts = ["\n".join(map(get_text, contents))]
    else:
        texts = body.get("input", [])
    return [f"{body['model']}: {text}" for text in ([texts] if isinstance(texts, str) else texts)]


def list_requests(mock):
    return sorted(request for call in mock.calls for request in identify_requests(call))


def make_chat_reply(call, text):
    """Replies in the dialect of the route: Anthropic's, Ollama's native one, or OpenAI's."""
    model = call.json["model"]
    if call.path.endswith("/messages"):
        body = {"id": "msg_1", "type": "message", "role": "assistant", "stop_reason": "end_turn"}
        body |= {"model": model, "content": [{"type": "text", "text": text}]}
        return Reply(body | {"usage": {"input_tokens": 100, "output_tokens": 10}})
    if call.path.endswith("/api/chat"):
        body = {"model": model, "message": {"role": "assistant", "content": text}}
        return Reply(body | {"done": True, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 10})
    return chat_completion(text, model=model)


class FeatureModel:
    """A `respond` function for MockServer. Free-text answers are unique, and start with `prefix`.

    A call for which `should_block(request)` is true waits for `unblock`, and then receives status 503.
    """

    def __init__(self, prefix):
        self.answers = {}  # by request
        self.blocked_requests = []
        self.should_block = lambda request: False
        self.last_call_time = time.monotonic()
        self._prefix = prefix
        self._numbers = itertools.count(1)
        self._unblocked = threading.Event()

    def __call__(self, call):
        self.last_call_time = time.monotonic()
        requests = identify_requests(call)
        if not requests:
            return openai_error(404)
        if "input" in call.json:
            self.answers |= dict.fromkeys(requests)
            return tickets.embeddings(call)
        [request] = requests
        if self.should_block(request):
            self.blocked_requests.append(request)
            self._unblocked.wait()
            return openai_error(503)
        self.answers[request] = self._make_answer(request.partition(": ")[2])
        return make_chat_reply(call, self.answers[request])

    def unblock(self):
        self._unblocked.set()

    def is_idle(self):
        return time.monotonic() - self.last_call_time > 2

    def _make_answer(self, prompt):
        if prompt.startswith("Which intent?"):
            return tickets.label_of(prompt.removeprefix("Which intent?\n"))
        if prompt.startswith("add "):
            return str(sum(map(int, json.loads(prompt.removeprefix("add ")))))
        answer = f"{self._prefix}{next(self._numbers)}"
        return json.dumps({"answer": answer}) if "extract " in prompt else answer


class RestorableProvider(BatchProvider):
    """A batch provider whose batches and files outlive its process."""

    def export_state(self):
        with self.lock:
            return {
                "batches": [asdict(batch) for batch in self.batches],
                "files": {file: [name, content.decode()] for file, (name, content) in self.stored.items()},
                "next_number": next(self._numbers),
            }

    def restore_state(self, state):
        self.batches = [Batch(**batch) for batch in state["batches"]]
        self.stored = {file: (name, content.encode()) for file, (name, content) in state["files"].items()}
        self._numbers = itertools.count(state["next_number"])


def collect_open_batch(provider, run_to_completion):
    """Ends a restored provider's open batch, and asserts that the job collects it and sends nothing else."""
    _, open_batch = provider.batches
    assert open_batch.status == "in_progress"
    provider.finish(open_batch)
    outputs = run_to_completion()
    assert outputs == [f"Re: Re: {text}!" for text in "abc"], outputs
    assert (len(provider.batches), provider.direct) == (2, []), (provider.batches, provider.direct)


def assert_audit_was_resumed(recorded, requests, report, labels):
    """`requests` were sent after the recording, and `report` and `labels` are the shortcut's final results."""
    assert set(requests).isdisjoint(recorded["answered"]), set(requests) & set(recorded["answered"])
    assert set(recorded["unanswered"]) <= set(requests)
    assert len(set(requests)) == len(requests), requests
    assert report["audited"] == recorded["audit_row_count"], report
    assert report["learned"] > len(TICKETS) / 2, report
    agreed_count = sum(label == tickets.label_of(text) for label, text in zip(labels, TICKETS, strict=True))
    assert agreed_count / len(TICKETS) >= report["agreement_at_least"] >= 0.9


def assert_reduce_was_resumed(recorded, requests, total):
    """Of the first level, whose values are quoted, only the chunk that had no answer is requested."""
    assert total == sum(map(int, NUMBERS))
    assert set(requests).isdisjoint(recorded["answered"]), set(requests) & set(recorded["answered"])
    assert [request for request in requests if '"' in request] == recorded["unanswered"], requests
    assert len(set(requests)) == len(requests), requests
