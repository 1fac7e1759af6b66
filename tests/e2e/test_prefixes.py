"""Prompts that start alike: on a server that caches for each slot, across a large run set, and as hints."""

import json
import random
import threading
import time
from collections import Counter

import pytest

from containment import damage
from flows import one_step, start
from harness import MockServer, Reply, backend_config, eventually, openai_error, otiumctl
from hosted import KEY, Anthropic

ASK = one_step("${input.document}\n${input.question}")


def document(number, size=1200):
    return (f"Document {number}. " * size)[:size]


def questions(documents, each, size=1200):
    rows = [
        {"document": document(row % documents, size), "question": f"q{row}"}
        for row in range(documents * each)
    ]
    return random.Random(0).sample(rows, len(rows))


def document_in(call):
    return call.last_message.partition("\n")[0]


def question_in(call):
    return call.last_message.partition("\n")[2]


def run_exec(folder, url, workflow, rows, *flags, status=0):
    (folder / "flow.json").write_text(json.dumps(workflow))
    (folder / "in.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return otiumctl("exec", "flow.json", "in.jsonl", "--backend", url, *flags, cwd=folder, status=status)


class LlamaServer(MockServer):
    """Tells of its four slots, each of which keeps its last document."""

    def __init__(self):
        super().__init__(self._complete)
        self.computed = 0
        self.clashes = 0
        self._kept = {}
        self._busy = Counter()
        self._counting = threading.Lock()

    def answer_other_method(self, call):
        if call.path == "/props":
            return Reply({"total_slots": 4, "default_generation_settings": {"n_ctx": 512}})
        return Reply({"data": [{"id": "m", "owned_by": "llamacpp"}]})

    def _complete(self, call):
        slot = call.json.get("id_slot")
        with self._counting:
            self.clashes += self._busy[slot] > 0
            self._busy[slot] += 1
            self.computed += self._kept.get(slot) != document_in(call)
            self._kept[slot] = document_in(call)
        time.sleep(0.005)
        with self._counting:
            self._busy[slot] -= 1
        return question_in(call)


@pytest.fixture
def llama():
    with LlamaServer() as server:
        yield server


@pytest.mark.sqlite_only
def test_each_document_keeps_to_one_of_the_slots_that_the_server_tells_of(tmp_path, llama):
    done = run_exec(tmp_path, llama.url, ASK, questions(20, 10))

    assert {call.json["id_slot"] for call in llama.calls} == {0, 1, 2, 3}
    assert llama.most_in_flight <= 4 and llama.clashes == 0
    assert 20 <= llama.computed <= 20 + 8  # the last few are split
    assert "warning" not in done.stderr


@pytest.mark.sqlite_only
def test_the_elements_of_a_list_keep_to_their_documents_slot(tmp_path, llama):
    workflow = one_step("${input.document}\n${each.value}", for_each={"in": "input.questions", "max": 10})
    rows = [{"document": document(number), "questions": list("abcdefghij")} for number in range(20)]

    run_exec(tmp_path, llama.url, workflow, rows)

    assert len(llama.calls) == 200 and llama.computed <= 20 + 8


@pytest.mark.sqlite_only
def test_a_later_steps_documents_are_grouped_although_their_calls_come_one_by_one(tmp_path, backend):
    first = one_step("${input.question}")["nodes"]["ask"]
    workflow = ASK | {"nodes": {"first": first, "ask": ASK["nodes"]["ask"] | {"after": ["first"]}}}

    run_exec(tmp_path, backend.url, workflow, questions(40, 10), "--max-in-flight", 4)

    later_calls = [call for call in backend.calls if question_in(call)]
    assert len(later_calls) == 400 and times_computed(later_calls, kept=8) <= 1.5 * 40


@pytest.mark.sqlite_only
def test_with_more_calls_than_slots_the_server_chooses(tmp_path, llama):
    run_exec(tmp_path, llama.url, ASK, questions(4, 5), "--max-in-flight", 8)
    assert ["id_slot" in call.json for call in llama.calls] == [False] * 20


@pytest.mark.sqlite_only
def test_a_server_whose_slots_are_not_known_gets_few_documents_at_a_time(tmp_path, backend):
    backend.respond = lambda call: time.sleep(0.02) or "fine"
    run_exec(tmp_path, backend.url, ASK, questions(8, 150), "--kind", "ollama")
    assert len(backend.calls) == 1200
    assert len({document_in(call) for call in backend.calls[:100]}) <= 4


@pytest.mark.sqlite_only
def test_a_prompt_longer_than_the_servers_context_is_warned_of(tmp_path, llama):
    done = run_exec(tmp_path, llama.url, ASK, [*questions(2, 2), *questions(1, 3, size=4000)])
    assert "takes 512 tokens in a call, and the prompt seems longer for 3 of the first 7 items" in done.stderr


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("workflow", "rows", "behind"),
    [
        (one_step("${input.question}\n${input.document}"), questions(5, 4), "${input.question}"),
        (
            one_step("${each.value}\n${input.document}", for_each={"in": "input.parts", "max": 2}),
            [{"document": document(1), "parts": ["a", "b"]}],
            "${each.value}",
        ),
        (one_step("${input.question}\n${input.document}"), questions(20, 1), None),
        (one_step("${input.question}\n${input.document}"), questions(5, 4, size=100), None),
        (one_step("${input.question}\n${input.document}"), questions(1, 1) * 20, None),
    ],
)
def test_a_shared_text_behind_a_varying_one_is_warned_of(tmp_path, workflow, rows, behind):
    remarks = run_exec(tmp_path, "simulated", workflow, rows, "--dry-run").stderr
    advice = f"ask: ${{input.document}} is long and the same in many calls, but stands behind {behind}"
    assert advice in remarks if behind else "warning" not in remarks


# Large enough that an engine has only a part of these rows in memory.
SCATTERED = {"documents": 400, "each": 4, "size": 30_000}


def times_computed(calls, kept=64):
    """By a cache of the last `kept` documents."""
    cache, computed = {}, 0
    for call in calls:
        computed += not cache.pop(document_in(call), False)
        cache[document_in(call)] = True
        if len(cache) > kept:
            del cache[next(iter(cache))]
    return computed


@pytest.fixture
def narrow_server(start_server, backend):
    backend.respond = question_in
    return start_server(backend_config(backend.url, max_in_flight=8))


def test_a_large_set_runs_by_document_and_its_results_keep_their_order(narrow_server, backend):
    rows = questions(**SCATTERED)
    poison = rows[7]["question"]
    backend.respond = lambda call: openai_error(400) if question_in(call) == poison else question_in(call)

    batch = start(narrow_server, ASK, rows)
    narrow_server.wait(batch)

    said = [line["nodes"]["ask"].get("body") for line in narrow_server.output(batch)]
    assert said == [None if row["question"] == poison else row["question"] for row in rows]
    assert len(backend.calls) == len(rows) and times_computed(backend.calls) <= 1.1 * 400


@pytest.mark.slow
def test_ordinary_lines_are_ordered_by_the_start_of_a_message(narrow_server, backend):
    def line(row):
        message = {"role": "user", "content": f"{row['document']}\n{row['question']}"}
        return {"custom_id": row["question"], "body": {"model": "otium-small", "messages": [message]}}

    batch = narrow_server.create_batch(narrow_server.upload(map(line, questions(**SCATTERED))))

    assert narrow_server.wait(batch)["completed"] == len(backend.calls) == 1600
    assert times_computed(backend.calls) <= 1.1 * 400


@pytest.mark.slow
def test_an_ordered_set_survives_a_kill_and_one_run_can_be_cancelled(narrow_server, backend):
    backend.hold()
    batch = start(narrow_server, ASK, questions(**SCATTERED))
    backend.await_calls(1)
    (last,) = narrow_server.runs(batch, "custom_id=item-1599")
    narrow_server.post(f"/v1/runs/{last['id']}/cancel")
    eventually(lambda: narrow_server.get(f"/v1/runs/{last['id']}")["status"] == "cancelled", "the cancel")

    narrow_server.restart(kill=True)
    backend.release()

    assert narrow_server.wait(batch)["counts"] == {"succeeded": 1599, "cancelled": 1}


@pytest.mark.slow
def test_damage_to_an_ordered_set_fails_only_the_runs_of_one_slice(narrow_server, backend):
    backend.hold()
    batch = start(narrow_server, ASK, questions(**SCATTERED))
    damage(narrow_server, "UPDATE inputs SET sealed = 'x' WHERE id = (SELECT min(id) FROM inputs)")
    backend.release()

    counts = narrow_server.wait(batch)["counts"]

    assert 1 <= counts["failed"] <= 16 and sum(counts.values()) == len(narrow_server.output(batch)) == 1600


@pytest.mark.sqlite_only
def test_openai_gets_one_cache_key_for_each_long_document(start_server, backend):
    server = start_server(backend_config(backend.url, kind="openai"))
    server.run(ASK, [*questions(3, 3, size=5000), {"document": "short", "question": "q"}])
    keys = {(document_in(call), call.json.get("prompt_cache_key")) for call in backend.calls}
    assert len(keys) == len({key for _, key in keys}) == 4 and ("short", None) in keys


@pytest.mark.sqlite_only
def test_anthropic_gets_a_mark_after_a_shared_document(tmp_path, start_mock):
    provider = Anthropic()
    (tmp_path / "flow.json").write_text(json.dumps(ASK))
    rows = [*questions(2, 3, size=4000), {"document": document("alone", 4000), "question": "q"}]
    (tmp_path / "in.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    flags = ["--backend", start_mock(provider).url, "--kind", "anthropic"]

    otiumctl("exec", "flow.json", "in.jsonl", *flags, cwd=tmp_path, env={"OTIUM_BACKEND_API_KEY": KEY})

    uses = [(u.cache_creation_input_tokens > 3500, u.cache_read_input_tokens > 3500) for u in provider.usages]
    assert Counter(uses) == {(True, False): 2, (False, True): 4, (False, False): 1}
