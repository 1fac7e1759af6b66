"""The order in which calls go out: by deadline, fairly between accounts, and together by prefix."""

import threading
import time
from collections import Counter

import pytest

from flows import answers, one_step, submit
from harness import backend_config, chat_completion, eventually

pytestmark = pytest.mark.sqlite_only

KEYS = [f"key-{n:02}" for n in range(20)]


def await_queue(server, calls):
    eventually(lambda: server.get("/v1/admin/pools")["data"][0]["queued"] == calls, f"{calls} queued calls")


def test_the_earliest_deadline_goes_first(start_server, backend):
    server = start_server(backend_config(backend.url, max_in_flight=1))
    backend.hold()
    late = submit(server, 10, "7d", one_step("late"))
    backend.await_calls(1)
    submit(server, 5, "24h", one_step("soon"))
    await_queue(server, 14)
    backend.release()
    answers(server, late)
    assert [call.last_message for call in backend.calls] == ["late"] + ["soon"] * 5 + ["late"] * 9


def test_a_small_batch_is_not_stuck_behind_another_accounts_large_one(start_server, backend):
    server = start_server(backend_config(backend.url, max_in_flight=1))
    backend.hold()
    large = submit(server, 50, "24h", one_step("large"))
    backend.await_calls(1)
    submit(server.new_account(), 5, "7d", one_step("small"))
    await_queue(server, 54)
    backend.release()
    answers(server, large)
    assert [call.last_message for call in backend.calls[:11]] == ["large", "small"] * 5 + ["large"]


def test_a_trial_is_not_stuck_behind_the_same_accounts_large_batch(start_server, backend):
    server = start_server(backend_config(backend.url, max_in_flight=1))
    backend.hold()
    large = submit(server, 50, "24h", one_step("large"))
    backend.await_calls(1)
    trial = submit(server, 5, "24h", one_step("trial"))
    await_queue(server, 54)
    backend.release()
    answers(server, large)
    answers(server, trial)
    assert [call.last_message for call in backend.calls[:11]] == ["large", "trial"] * 5 + ["large"]


class PrefixCache:
    """A server that keeps the last four policies, each from when a call with it has been answered."""

    def __init__(self):
        self.kept = []
        self.hits = 0
        self.calls = Counter()
        self._lock = threading.Lock()

    def __call__(self, call):
        policy = call.json["messages"][0]["content"]
        if not policy.startswith("key-"):
            return call.last_message
        with self._lock:
            self.calls[policy[:6]] += 1
            self.hits += policy in self.kept
        time.sleep(0.01)
        with self._lock:
            self.kept = [*(other for other in self.kept if other != policy), policy][-4:]
        return chat_completion("fine")


def run_keyed(server, key_path, items):
    messages = [
        {"role": "system", "content": f"${{assets.policy[{key_path}]}}"},
        {"role": "user", "content": "${input.n}"},
    ]
    document = one_step(body={"messages": messages}) | {"assets": {"policy": {"key": "topic"}}}
    if key_path.startswith("nodes."):
        sort = [{"role": "system", "content": "Sort it."}, {"role": "user", "content": "${input.topic}"}]
        document["nodes"]["sort"] = one_step(body={"messages": sort})["nodes"]["ask"]
    server.publish_assets("ask", {"policy": {key: f"{key} says so. " * 50 for key in KEYS}})
    lines = server.run(document, [{"n": n, "topic": KEYS[n % len(KEYS)]} for n in range(items)])
    assert {line["status"] for line in lines} == {"succeeded"}


@pytest.mark.parametrize("key_path", ["input.topic", "nodes.sort.output"])
def test_calls_that_share_a_prefix_go_together_after_one_has_warmed_it(key_path, start_server, backend):
    backend.respond = cache = PrefixCache()
    run_keyed(start_server(backend_config(backend.url, max_in_flight=8)), key_path, 400)
    assert cache.hits >= 0.95 * (400 - len(KEYS))
    assert backend.most_in_flight > 1


def test_ordinary_lines_that_share_a_system_message_go_together(start_server, backend):
    backend.respond = cache = PrefixCache()
    server = start_server(backend_config(backend.url, max_in_flight=8))

    def line(n):
        policy = {"role": "system", "content": f"{KEYS[n % len(KEYS)]} says so. " * 50}
        body = {"model": "otium-small", "messages": [policy, {"role": "user", "content": str(n)}]}
        return {"custom_id": str(n), "method": "POST", "url": "/v1/chat/completions", "body": body}

    assert server.wait(server.create_batch(server.upload(map(line, range(400)))))["completed"] == 400
    assert cache.hits >= 0.95 * (400 - len(KEYS))


def test_a_prefix_keeps_to_one_server(start_server, start_mock):
    caches = [PrefixCache(), PrefixCache()]
    urls = [start_mock(cache).url for cache in caches]
    run_keyed(start_server(backend_config(urls, max_in_flight=4)), "input.topic", 400)
    assert all(cache.calls for cache in caches)
    assert sum(max(cache.calls[key] for cache in caches) for key in KEYS) >= 0.85 * 400
    assert sum(cache.hits for cache in caches) >= 0.85 * (400 - len(KEYS))
