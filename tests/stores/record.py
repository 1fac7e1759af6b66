"""Writes a store with finished and live runs, and what the API said of it, for later versions to open.

    OTIUM_BIN=build/bin PYTHONPATH=tests/e2e python tests/stores/record.py tests/stores/v3 [--postgres]

Record one when a release changes the format. Never record over an old one.
"""

import itertools
import json
import lzma
import sqlite3
import sys
import tempfile
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path

from open_work import AuditBlocker, block_one_chunk, wait_for_partial_reduce, wait_for_second_provider_batch

from flows import model_step
from harness import MockServer, Postgres, Server, backend_config, chat_completion, eventually, openai_error
from harness.batch_provider import KEY
from recorded_features import (
    CENTURY,
    EMBED_WORKFLOW,
    NUMBERS,
    PROVIDER_KINDS,
    REDUCE_WORKFLOW,
    SHORTCUT_WORKFLOW,
    TICKETS,
    VECTOR_TEXTS,
    FeatureModel,
    RestorableProvider,
    add_feature_config,
    make_provider_workflow,
    make_step,
)

TABLE = "Ref;Text;Private note\nT1;café;=kept\nT2;tea;007\n".encode()
# A table above 1 MiB is validated in the background. It does not compress once encrypted, so only SQLite has one.
LARGE_TABLE = ("text,padding\n" + "".join(f"row {n},{'x' * 21_000}\n" for n in range(50))).encode()
JOB_ITEMS = [{"text": text} for text in ("one", "one", "two", "three")]

WORKFLOW = """
name: refund
assets: { policy: { key: topic } }
nodes:
  sort:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "sort ${input.text}" }] }
    output:
      validators: [{ type: one_of, values: [late, broken] }]
      on_invalid: { retry: 1 }
  approve:
    when: nodes.sort.output == "broken"
    external: { request: { text: "${input.text}" }, timeout: 36000d }
  answer:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${assets.policy[nodes.sort.output]} ${input.text}" }] }
"""


def lasting_config(url):
    config = backend_config(url) | {"retention": CENTURY, "windows": {CENTURY: {"tier": "lasting"}}}
    for product in config["products"].values():
        product["prices"] = {CENTURY: product["prices"]["24h"]}
    return config


def respond(call):
    text = call.last_message
    if text.startswith("sort "):
        return text.split()[1]
    return chat_completion(f"re: {text}", delay=600 if "slow" in text else 0)


def submit(api, *texts):
    api.publish_assets("refund", {"policy": {"late": "Say sorry.", "broken": "Send another."}})
    api.publish(WORKFLOW)
    return api.submit("refund", [{"text": text} for text in texts], CENTURY)


def continue_and_rerun(server, backend):
    """A job of three run sets, each of which bought answers. Every answer differs from every other."""
    numbers = itertools.count()
    backend.respond = lambda call: (
        openai_error(400) if call.last_message in refused else f"answer {next(numbers)}"
    )
    refused = {"first two", "second three"}
    first = server.wait(server.submit(server.publish(job("second"))["name"], JOB_ITEMS, CENTURY))
    refused = set()
    continuation = server.wait(server.post(f"/v1/run-sets/{first['id']}/continue"))
    server.publish(job("another"))
    rerun = server.wait(server.post(f"/v1/run-sets/{first['id']}/rerun"))
    backend.respond = respond
    return {
        "first": first["id"],
        "document": job("another"),
        "continuation": continuation["id"],
        "rerun": rerun["id"],
        "rerun_output": server.output(rerun),
    }


def job(second_word):
    nodes = {"first": model_step("first ${input.text}"), "second": model_step(second_word + " ${input.text}")}
    return {"name": "job", "nodes": nodes}


def fill(server, backend):
    """Returns what test_migration_stores.py reads."""
    finished = submit(server, "late parcel", "late café ☕", "unsortable")
    server.wait(finished)
    body = {"model": "otium-small", "messages": [{"role": "user", "content": "hello"}]}
    line = {"custom_id": "a", "method": "POST", "url": "/v1/chat/completions", "body": body}
    ordinary = server.create_batch(server.upload([line]), CENTURY)
    server.wait(ordinary)
    recorded_job = continue_and_rerun(server, backend)
    server.post("/v1/tools", {"name": "crm", "url": f"{backend.origin}/crm"})

    live = submit(server, "broken vase", "late and slow")
    eventually(lambda: server.run_set(live)["counts"].get("parked"))
    eventually(lambda: any(call.prompt == "Say sorry. late and slow" for call in backend.calls))
    poor = server.new_account("poor", balance_usd=0)
    held = submit(poor, "late again")

    paths = ["/v1/tools", "/v1/workflows/refund", "/v1/assets/refund/1", "/v1/account/ledger"]
    downloads = []
    for batch in finished, ordinary:
        batch = server.get(f"/v1/batches/{batch['id']}")
        paths += [f"/v1/batches/{batch['id']}", f"/v1/run-sets/{batch['run_set_id']}"]
        downloads += [f"/v1/files/{batch[file]}/content" for file in ("input_file_id", "output_file_id")]
    for run in server.runs(finished):
        paths += [f"/v1/runs/{run['id']}", f"/v1/runs/{run['id']}/nodes/sort/attempts"]
    return {
        "answers": {path: server.get(path) for path in paths},
        "downloads": {path: server.expect(200, "GET", path).text for path in downloads},
        "finished": finished["run_set_id"],
        "job": recorded_job,
        "live": live["run_set_id"],
        "held": {"run_set": held["run_set_id"], "key": poor.key, "account": poor.account_id},
    }


def add_features(server, model, providers):
    """Adds the features of format 2 in an account of their own, and returns what the tests expect of them."""
    api = server.new_account("features")

    def start_job(workflow, texts):
        return api.submit(api.publish(workflow)["name"], [{"text": text} for text in texts], CENTURY)

    api.publish({"name": "table", "nodes": {"say": make_step("writer", "say ${input.text}")}})
    table = api.create_batch(api.upload(TABLE, "in.csv"), CENTURY, workflow="table", id_column="ref")
    table_path = f"/v1/run-sets/{api.wait(table)['id']}/output?format=csv"
    vectors = api.wait(start_job(EMBED_WORKFLOW, VECTOR_TEXTS))
    facts = {
        "key": api.key,
        "table": {"run_set": table["run_set_id"], "csv": api.expect(200, "GET", table_path).text},
        "embed": {"run_set": vectors["id"], "output": api.output(vectors)},
    }
    model.answers.clear()

    blocker = AuditBlocker(model)
    batch = start_job(SHORTCUT_WORKFLOW, TICKETS)
    facts["shortcut"] = {"run_set": batch["run_set_id"]} | blocker.wait_for_audit()
    block_one_chunk(model)
    batch = start_job(REDUCE_WORKFLOW, NUMBERS)
    facts["reduce"] = {"run_set": batch["run_set_id"]} | wait_for_partial_reduce(model)
    for kind, provider in providers.items():
        provider.is_slow = True
        batch = start_job(make_provider_workflow(kind), "abc")
        facts[kind] = {"run_set": batch["run_set_id"], "provider": wait_for_second_provider_batch(provider)}
    if not server.database:
        batch = api.create_batch(api.upload(LARGE_TABLE, "large.csv"), CENTURY, workflow="table")
        facts["validating_table"] = {"batch": batch["id"], "row_count": 50}
    return facts


def assert_table_is_unvalidated(database_file):
    with closing(sqlite3.connect(f"file:{database_file}?immutable=1", uri=True)) as store:
        rows = store.execute("SELECT ended_at FROM table_checks").fetchall()
    assert rows == [(None,)], "the large table was validated before the server stopped: record again"


def record(destination, postgres=None):
    destination.mkdir()
    database = postgres and postgres.new_database()
    with tempfile.TemporaryDirectory() as directory, ExitStack() as mocks:
        model = FeatureModel("old-")
        backend, feature_backend = (mocks.enter_context(MockServer(one)) for one in (respond, model))
        providers = {kind: mocks.enter_context(RestorableProvider(kind)) for kind in PROVIDER_KINDS}
        config = add_feature_config(lasting_config(backend.url), feature_backend, providers)
        with Server(Path(directory), config, database=database, env={"PROVIDER_KEY": KEY}) as server:
            facts = fill(server, backend) | {"config": lasting_config("http://127.0.0.1:1/v1")}
            facts["features"] = add_features(server, model, providers)
        if postgres:
            facts["env"] = server.env  # the keys, which guard nothing but this store
            files = {"dump.sql": postgres.dump(database).encode()}
        else:
            assert_table_is_unvalidated(server.data_dir / "otium.db")
            files = {file.name: file.read_bytes() for file in server.data_dir.iterdir()}
    (destination / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    for name, content in files.items():
        if content:
            (destination / f"{name}.xz").write_bytes(lzma.compress(content))


if __name__ == "__main__":
    with Postgres() if "--postgres" in sys.argv else nullcontext() as cluster:
        record(Path(sys.argv[1]), cluster)
