"""A provider's Batch API as a pool: half the price, nothing bought twice, and the deadline kept."""

import csv
import json
import signal
import sqlite3
import subprocess
import threading
from contextlib import ExitStack, closing, contextmanager

import pytest

from harness import Reply, backend_config, eventually, otiumctl, program
from harness.batch_provider import KEY, BatchProvider
from harness.programs import environment

FULL_PRICE = 0.00012  # of one answer
KINDS = ["openai", "azure", "anthropic"]


def step(prompt, **more):
    body = {"max_tokens": 10, "messages": [{"role": "user", "content": prompt}]}
    return {"target": {"product": "otium-small"}, "body": body, **more}


ONE_STEP = {"name": "ask", "nodes": {"ask": step("${input.text}")}}
CHECKED = {"validators": [{"type": "regex", "pattern": "^Re"}], "on_invalid": {"retry": 1}}
TWO_STEPS = {
    "name": "chain",
    "nodes": {"first": step("${input.text}", output=CHECKED), "second": step("${nodes.first.output}!")},
}


def texts(*words):
    return [{"text": word} for word in words]


def config_for(provider, **batch_api):
    settings = {"poll": "100ms", "gather": "300ms", **batch_api}
    pool = {"kind": provider.kind, "api_key_env": "PROVIDER_KEY", "timeout": "2s", "batch_api": settings}
    return backend_config(provider.url, **pool)


@pytest.fixture
def start_provider():
    with ExitStack() as providers:
        yield lambda kind="openai": providers.enter_context(BatchProvider(kind))


@pytest.fixture
def provider(start_provider):
    return start_provider()


@pytest.fixture
def serve(start_provider, start_server):  # the providers must outlive the servers
    def serve(provider, config=None, **options):
        return start_server(config or config_for(provider), env={"PROVIDER_KEY": KEY}, **options)

    return serve


def submit(server, workflow, inputs, window="24h"):
    return server.submit(server.publish(workflow)["name"], inputs, window)


def await_hold(server, batch, words):
    def find():
        holds = server.run_set(batch)["holds"]
        return next((h for h in holds if h["reason"] == "provider_batch" and words in h["detail"]), None)

    return eventually(find, lambda: f"a hold with {words} in {server.run_set(batch)['holds']}")


def await_deletion(provider):
    eventually(lambda: not provider.stored, lambda: f"the deletion of {list(provider.stored)}")


@pytest.mark.parametrize("kind", KINDS)
def test_steps_and_retries_go_into_batches_at_half_the_price(serve, start_provider, kind):
    provider = start_provider(kind)
    provider.say = lambda prompt: "No" if prompt == "b" and "b" not in provider.bought else f"Re: {prompt}"
    server = serve(provider)
    ended = server.wait(submit(server, TWO_STEPS, texts("a", "b", "c")))

    assert ended["counts"] == {"succeeded": 3}
    assert sorted(provider.bought) == ["Re: a!", "Re: b!", "Re: c!", "a", "b", "b", "c"]
    assert provider.direct == []
    assert ended["cost_usd"] == pytest.approx(7 * FULL_PRICE / 2)
    assert (ended["provider_batch_saved_usd"], ended["saved_usd"]) == (ended["cost_usd"], 0)
    assert all(
        f"Re: Re: {text}!" in json.dumps(line) for text, line in zip("abc", server.output(ended), strict=True)
    )
    await_deletion(provider)

    again = server.wait(server.post(f"/v1/run-sets/{ended['id']}/rerun", {}))
    assert (again["counts"], again["cost_usd"], len(provider.bought)) == ({"succeeded": 3}, 0, 7)
    assert again["provider_batch_saved_usd"] == 0


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_each_odd_line_gets_its_own_result(serve, start_provider, kind):
    provider = start_provider(kind)
    provider.is_slow = True
    provider.say = lambda prompt: {"refused": 400, "unlucky": 500}.get(prompt, f"Re: {prompt}")
    server = serve(provider)
    batch = submit(server, ONE_STEP, texts("twice", "refused", "unlucky", "missing", "expired"))
    (first,) = provider.await_batches(1)
    ids = dict(zip(first.prompts, first.requests, strict=True))
    provider.edit_lines = lambda lines: [
        *(line for line in lines if line["custom_id"] != ids["missing"]),
        lines[-1],
        lines[-1] | {"custom_id": "nobody's"},
    ]
    provider.finish(first, "expired", lines=4)

    second = provider.await_batches(2)[1]
    assert second.prompts == ["unlucky", "missing", "expired"]
    provider.edit_lines = lambda lines: lines
    with provider.lock:
        provider.finish(second)
        provider.say = lambda prompt: f"Re: {prompt}"

    ended = server.wait(batch)
    assert provider.direct == ["unlucky"]
    assert ended["counts"] == {"succeeded": 4, "failed": 1}
    assert ended["nodes"][0]["reasons"] == [{"status": "failed", "reason": "backend_refused", "runs": 1}]
    assert ended["cost_usd"] == pytest.approx(3 * FULL_PRICE / 2 + FULL_PRICE)


def test_a_cancel_keeps_and_charges_what_the_provider_had_finished(serve, provider):
    provider.is_slow, provider.finished_at_cancel = True, 2
    server = serve(provider)
    batch = submit(server, TWO_STEPS, texts("a", "b", "c"))
    hold = await_hold(server, batch, f"{provider.await_batches(1)[0].id}: 0 of 3 finished")
    assert (hold["node_key"], hold["runs"]) == ("first", 3)
    assert server.run_set(batch)["created_at"] < hold["latest_start"] < server.run_set(batch)["expires_at"]

    server.post(f"/v1/run-sets/{batch['run_set_id']}/cancel")
    ended = server.wait(batch)
    assert (ended["status"], ended["cost_usd"]) == ("cancelled", pytest.approx(FULL_PRICE))
    await_deletion(provider)

    provider.is_slow = False
    assert server.wait(server.post(f"/v1/run-sets/{ended['id']}/continue", {}))["counts"] == {"succeeded": 3}
    assert sorted(provider.bought) == ["Re: a!", "Re: b!", "Re: c!", "a", "b", "c"]


def test_at_the_last_safe_moment_the_rest_is_sent_directly(serve, provider):
    provider.is_slow, provider.finished_at_cancel = True, 1
    config = config_for(provider) | {
        "windows": {"662s": {"tier": "tight"}}
    }  # which leaves batches six seconds
    for product in config["products"].values():
        product["prices"] = {"662s": product["prices"]["24h"]}
    server = serve(provider, config)
    ended = server.wait(submit(server, TWO_STEPS, texts("a", "b"), "662s"))

    assert ended["counts"] == {"succeeded": 2}
    assert (provider.bought, sorted(provider.direct)) == (["a"], ["Re: a!", "Re: b!", "b"])
    assert ended["cost_usd"] == pytest.approx(3.5 * FULL_PRICE)
    assert ended["provider_batch_direct_calls"] == 3
    assert ended["provider_batch_extra_cost_usd"] == pytest.approx(1.5 * FULL_PRICE)


@pytest.mark.parametrize(
    ("kind", "path", "arrives"),
    [
        ("openai", "/files", True),
        ("openai", "/batches", True),
        ("openai", "/batches", False),
        ("anthropic", "/batches", True),
    ],
)
def test_a_crash_during_a_request_buys_nothing_twice(serve, start_provider, kind, path, arrives):
    provider = start_provider(kind)
    server = serve(provider)
    crashed = threading.Event()

    def crash_once(call, handle):
        if crashed.is_set() or call.method != "POST" or not call.path.endswith(path):
            return handle(call)
        if arrives:
            handle(call)
        server.kill()
        crashed.set()
        return Reply(hang_up=True)

    provider.intercept = crash_once
    batch = submit(server, ONE_STEP, texts("a", "b"))
    eventually(crashed.is_set, "the crash")
    server.start()
    assert server.wait(batch)["counts"] == {"succeeded": 2}
    assert (len(provider.batches), provider.bought, provider.direct) == (1, ["a", "b"], [])
    await_deletion(provider)


def test_batches_are_split_by_the_limits_and_wait_for_a_full_queue(serve, provider):
    provider.queue_tokens = 1000
    server = serve(provider, config_for(provider, max_requests=6))
    words = [letter * 1000 for letter in "abcdefgh"]
    assert server.wait(submit(server, ONE_STEP, texts(*words)))["counts"] == {"succeeded": 8}
    assert (sorted(provider.bought), provider.direct) == (words, [])
    assert [len(batch.requests) for batch in provider.batches if batch.status == "failed"] == [6]

    provider.others_tokens = 1000
    batch = submit(server, ONE_STEP, texts("patience"))
    await_hold(server, batch, "no room in its queue")
    provider.others_tokens = 0
    assert (server.wait(batch)["counts"], provider.direct) == ({"succeeded": 1}, [])
    await_deletion(provider)


def test_equal_requests_are_submitted_once_across_slices(serve, provider):
    server = serve(provider)
    shared = {"name": "shared", "nodes": {"ask": step("${input.text}", reuse="any")}}
    ended = server.wait(submit(server, shared, texts(*"abc" * 400)))
    assert (ended["counts"], ended["reused"]) == ({"succeeded": 1200}, 1197)
    assert (sorted(provider.bought), provider.direct) == (["a", "b", "c"], [])


def test_a_set_step_over_all_outputs_is_collected_after_a_cancel(serve, provider):
    each = {"in": "set.nodes.ask.outputs", "max": 10}
    nodes = ONE_STEP["nodes"] | {"review": step("${each.value.output}?", scope="set", for_each=each)}
    provider.is_slow, provider.finished_at_cancel = True, 2
    server = serve(provider)
    batch = submit(server, {"name": "review", "nodes": nodes}, texts("a", "b", "c"))
    provider.finish(provider.await_batches(1)[0])
    await_hold(server, batch, provider.await_batches(2)[1].id)
    server.post(f"/v1/run-sets/{batch['run_set_id']}/cancel")

    assert server.wait(batch)["cost_usd"] == pytest.approx(5 * FULL_PRICE / 2)
    assert provider.bought == ["a", "b", "c", "Re: a?", "Re: b?"]


def test_the_lines_of_an_ordinary_batch_go_through_too(serve, provider):
    server = serve(provider)
    body = {"model": "otium-small", "messages": [{"role": "user", "content": "a"}]}
    line = {"custom_id": "one", "method": "POST", "url": "/v1/chat/completions", "body": body}
    ended = server.wait(server.create_batch(server.upload([line])))
    (output,) = server.output(ended)
    assert output["response"]["body"]["choices"][0]["message"]["content"] == "Re: a"
    assert (provider.bought, ended["cost_usd"]) == (["a"], pytest.approx(FULL_PRICE / 2))


def test_a_cost_limit_counts_the_calls_that_are_submitted(serve, provider):
    server = serve(provider)
    server.publish(
        {
            "name": "ask",
            "nodes": {"ask": step("${input.text}", estimate={"tokens_in": 100, "tokens_out": 10})},
        }
    )
    lines = [
        {"custom_id": str(n), "otium": {"workflow": "ask", "input": {"text": str(n)}}} for n in range(40)
    ]
    ended = server.wait(server.create_batch(server.upload(lines), max_cost_usd=0.0004))
    assert ended["outcome"] == "cost_limit"
    assert ended["cost_usd"] == pytest.approx(len(provider.bought) * FULL_PRICE / 2)
    assert 0.0004 - FULL_PRICE <= ended["cost_usd"] <= 0.0004


def test_the_last_few_calls_go_directly_and_azure_has_a_deployment_for_each_way(serve, start_provider):
    provider = start_provider("azure")
    provider.say = lambda prompt: "No" if prompt == "7" and not provider.direct else f"Re: {prompt}"
    server = serve(provider, config_for(provider, models={"small": "small-batch"}))
    checked = {"name": "checked", "nodes": {"ask": step("${input.text}", output=CHECKED)}}
    assert server.wait(submit(server, checked, texts(*map(str, range(100)))))["counts"] == {"succeeded": 100}
    (batch,) = provider.batches
    assert {body["model"] for body in batch.requests.values()} == {"small-batch"}
    assert [call.json["model"] for call in provider.calls if call.path.endswith("/completions")] == ["small"]


def test_a_second_otiumd_serves_as_the_provider(start_server, backend):
    provider = start_server(backend_config(backend.url))
    pool = {
        "kind": "openai",
        "api_key_env": "PROVIDER_KEY",
        "batch_api": {"poll": "100ms", "gather": "300ms"},
    }
    config = backend_config(f"{provider.url}/v1", **pool)
    config["products"]["otium-small"]["model"] = "otium-small"
    server = start_server(config, env={"PROVIDER_KEY": provider.key})
    ended = server.wait(
        submit(
            server,
            {
                "name": "chain",
                "nodes": {"first": step("${input.text}"), "second": step("${nodes.first.output}!")},
            },
            texts("a", "b"),
        )
    )

    assert ended["counts"] == {"succeeded": 2}
    assert sorted(call.last_message for call in backend.calls) == ["a", "b", "echo: a!", "echo: b!"]
    assert ended["cost_usd"] == pytest.approx(4 * FULL_PRICE / 2)
    assert [batch["status"] for batch in provider.get("/v1/batches")["data"]] == ["completed"] * 2
    eventually(lambda: provider.get("/v1/files")["data"] == [], "the deletion of the files")


@pytest.mark.timers(lease="3s")
@pytest.mark.postgres_only
def test_another_replica_collects_the_batch_of_one_that_died(serve, provider):
    provider.is_slow = True
    first = serve(provider)
    second = serve(provider, database=first.database)
    batch = submit(second, ONE_STEP, texts("a", "b"))
    (submitted,) = provider.await_batches(1)
    first.kill()
    provider.finish(submitted)
    assert second.wait(batch)["counts"] == {"succeeded": 2}
    assert (len(provider.batches), provider.direct) == (1, [])


class Exec:
    def __init__(self, folder, provider):
        self.folder = folder
        self.write("chain.yaml", TWO_STEPS)
        self.write("otium.yaml", config_for(provider))
        (folder / "in.csv").write_text("text\na\nb\nc\n")
        self.words = ["exec", "chain.yaml", "in.csv", "--config", "otium.yaml", "--out", "out.csv"]

    def write(self, name, document):
        (self.folder / name).write_text(json.dumps(document))

    @contextmanager
    def until_interrupted(self, *more):
        said = self.folder / "said"
        command = [program("otiumctl"), *self.words, *more]
        env = environment({"PROVIDER_KEY": KEY})
        with (
            said.open("w") as out,
            subprocess.Popen(command, cwd=self.folder, stderr=out, env=env) as process,
        ):
            try:
                yield
                assert process.poll() is None, said.read_text()
                process.send_signal(signal.SIGINT)
                process.wait()
            finally:
                process.kill()

    def finish(self):
        said = otiumctl(*self.words, cwd=self.folder, env={"PROVIDER_KEY": KEY}).stderr
        with (self.folder / "out.csv").open(newline="") as table:
            assert [row["second"] for row in csv.DictReader(table)] == [f"Re: Re: {text}!" for text in "abc"]
        return said


def polls(provider):
    return sum(call.method == "GET" for call in provider.calls)


def test_exec_may_be_stopped_and_the_same_command_collects(tmp_path, provider):
    provider.is_slow = True
    job = Exec(tmp_path, provider)
    with job.until_interrupted("--give-up-after", "2s"):
        eventually(lambda: polls(provider) > 30, "three seconds of waiting")
    provider.finish(provider.batches[0])
    provider.is_slow = False

    assert "resuming" in job.finish()
    assert (sorted(provider.bought), provider.direct) == (["Re: a!", "Re: b!", "Re: c!", "a", "b", "c"], [])
    assert not provider.stored


def test_exec_keeps_what_the_provider_finished_before_an_edit(tmp_path, provider):
    provider.is_slow, provider.finished_at_cancel = True, 2
    job = Exec(tmp_path, provider)
    with job.until_interrupted():
        eventually(lambda: polls(provider), "a submitted batch")
    provider.is_slow = False
    job.write("chain.yaml", TWO_STEPS | {"description": "edited"})

    assert "2 steps carried over" in job.finish()
    assert sorted(provider.bought) == ["Re: a!", "Re: b!", "Re: c!", "a", "b", "c"]


def test_exec_collects_a_batch_after_its_window_has_passed(tmp_path, provider):
    provider.is_slow = True
    job = Exec(tmp_path, provider)
    with job.until_interrupted():
        eventually(lambda: polls(provider), "a submitted batch")
    provider.finish(provider.batches[0])
    provider.is_slow = False
    three_days = 3 * 24 * 3600 * 10**6
    with closing(sqlite3.connect(tmp_path / ".otium/chain/store/otium.db")) as store, store:
        store.execute(
            "UPDATE run_sets SET created_at = created_at - ?1, expires_at = expires_at - ?1", [three_days]
        )
        store.execute("UPDATE provider_batches SET latest_start = latest_start - ?", [three_days])

    assert "3 steps carried over" in job.finish()
    assert (sorted(provider.bought), provider.direct) == (["Re: a!", "Re: b!", "Re: c!", "a", "b", "c"], [])


def test_the_flag_needs_a_kind_that_has_batches(tmp_path, provider, backend):
    Exec(tmp_path, provider)
    words = ["exec", "chain.yaml", "in.csv", "--backend", backend.url, "--batch-api"]
    assert "openai, azure, anthropic and groq" in otiumctl(*words, cwd=tmp_path, status=1).stderr


def test_the_flag_turns_batches_on(tmp_path, provider):
    job = Exec(tmp_path, provider)
    job.write("otium.yaml", backend_config(provider.url))
    job.words += ["--backend", provider.url, "--kind", "openai", "--batch-api"]
    with job.until_interrupted():
        eventually(lambda: "3 calls to be submitted" in (tmp_path / "said").read_text(), "the hold")
    assert provider.direct == []


def test_the_providers_own_sdks_accept_the_mock(start_provider):
    import anthropic  # these take seconds
    import openai

    body = {"model": "small", "max_tokens": 10, "messages": [{"role": "user", "content": "a"}]}
    strict = {"api_key": KEY, "max_retries": 0, "_strict_response_validation": True}
    client = openai.OpenAI(base_url=start_provider().url, **strict)
    line = {"custom_id": "one", "method": "POST", "url": "/v1/chat/completions", "body": body}
    file = client.files.create(file=("in.jsonl", json.dumps(line).encode()), purpose="batch")
    batch = client.batches.create(input_file_id=file.id, endpoint=line["url"], completion_window="24h")
    assert list(client.batches.list()) == [client.batches.retrieve(batch.id)]
    assert json.loads(client.files.content(batch.output_file_id).text)["custom_id"] == "one"
    file_ids = [listed.id for listed in client.files.list()]
    assert sorted(file_ids) == sorted([file.id, batch.output_file_id])
    assert all(client.files.delete(file_id).deleted for file_id in file_ids)

    batches = anthropic.Anthropic(base_url=start_provider("anthropic").origin, **strict).messages.batches
    batch = batches.create(requests=[{"custom_id": "one", "params": body}])
    assert list(batches.list()) == [batches.retrieve(batch.id)]
    assert [line.result.message.content[0].text for line in batches.results(batch.id)] == ["Re: a"]
