"""Each store in tests/stores was written by a release, and must open whole. Its keys guard nothing else."""

import json
import lzma
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from flows import CALL, await_counts, model_step, set_path
from harness import ROOT, Api, MockServer, eventually
from harness.batch_provider import KEY
from recorded_features import (
    PROVIDER_KINDS,
    FeatureModel,
    RestorableProvider,
    add_feature_config,
    assert_audit_was_resumed,
    assert_reduce_was_resumed,
    collect_open_batch,
    list_requests,
)

STORES = sorted(path.parent for path in (ROOT / "tests/stores").glob("*/facts.json"))


def facts_of(store):
    return json.loads((store / "facts.json").read_text())


def on_its_database(store):
    is_dump = (store / "dump.sql.xz").exists()
    return pytest.param(
        store, id=store.name, marks=pytest.mark.postgres_only if is_dump else pytest.mark.sqlite_only
    )


@pytest.fixture(params=[on_its_database(store) for store in STORES])
def store(request):
    return request.param


@pytest.fixture
def feature_mocks(store):
    """The backend and the batch providers of the work in `facts["features"]`, or None for a store of format 1."""
    features = facts_of(store).get("features")
    if not features:
        yield None
        return
    with ExitStack() as mocks:
        providers = {kind: mocks.enter_context(RestorableProvider(kind)) for kind in PROVIDER_KINDS}
        for kind, provider in providers.items():
            provider.restore_state(features[kind]["provider"])
        yield SimpleNamespace(
            backend=mocks.enter_context(MockServer(FeatureModel("new-"))), providers=providers
        )


@pytest.fixture
def reopened(request, store, feature_mocks, start_server, backend):  # the mocks must outlive the server
    facts = facts_of(store)
    if feature_mocks:
        facts["config"] = add_feature_config(facts["config"], feature_mocks.backend, feature_mocks.providers)
    facts["config"]["pools"]["default"]["url"] = backend.url
    backend.respond = lambda call: "late" if call.last_message.startswith("sort ") else "done"
    backend.hold()
    server = start_server(facts["config"], env=facts.get("env", {}) | {"PROVIDER_KEY": KEY}, start=False)
    files = {packed.stem: lzma.decompress(packed.read_bytes()) for packed in store.glob("*.xz")}
    if server.database:
        request.getfixturevalue("postgres").restore(server.database, files["dump.sql"].decode())
    else:
        server.data_dir.mkdir(mode=0o700)
        for name, content in files.items():
            (server.data_dir / name).write_bytes(content)
    yield server.start(), facts
    backend.release()


def within(actual, recorded):
    """`actual` without the fields that later versions have added."""
    if isinstance(actual, dict) and isinstance(recorded, dict):
        return {key: within(value, recorded[key]) for key, value in actual.items() if key in recorded}
    if isinstance(actual, list) and isinstance(recorded, list) and len(actual) == len(recorded):
        return [within(*pair) for pair in zip(actual, recorded, strict=True)]
    return actual


def test_there_is_a_store_to_open():
    assert {"v1", "v1-jobs", "v1-postgres", "v2", "v2-postgres"} <= {store.name for store in STORES}


def test_what_was_finished_reads_the_same(reopened):
    server, facts = reopened
    for path, recorded in facts["answers"].items():
        assert within(server.get(path), recorded) == recorded, path
    for path, recorded in facts["downloads"].items():
        assert server.expect(200, "GET", path).text == recorded, path


def test_what_was_live_goes_on_without_buying_a_step_again(reopened, backend):
    server, facts = reopened
    backend.release()
    [parked] = server.runs(facts["live"], "status=parked")
    server.post(f"/v1/runs/{parked['id']}/nodes/approve/resume", {"output": "yes"})
    assert server.wait(facts["live"])["status"] == "succeeded"
    assert [call.last_message for call in backend.calls] == ["Say sorry. late and slow"]

    poor = Api(server.url, facts["held"]["key"])
    assert poor.run_set(facts["held"]["run_set"])["counts"]["held"] == 1
    server.post(f"/v1/admin/accounts/{facts['held']['account']}/credit", {"amount_usd": 1})
    assert poor.wait(facts["held"]["run_set"])["status"] == "succeeded"

    continuation = server.post(f"/v1/run-sets/{facts['finished']}/continue")
    assert [line["status"] for line in server.output(server.wait(continuation))] == ["succeeded"]


def prompts_after_the_live_call(backend):
    """Lets the call that was in flight in the recording finish, and gives a view of the later prompts."""
    backend.await_calls(1)
    backend.release()
    return lambda: sorted(call.last_message for call in backend.calls[1:])


def test_a_continuation_of_an_old_run_set_buys_only_what_it_lacked(reopened, backend):
    server, facts = reopened
    prompts = prompts_after_the_live_call(backend)
    await_counts(server, facts["live"], succeeded=1, parked=1)
    server.post(set_path(facts["live"], "/cancel"))
    continuation = server.post(set_path(server.wait(facts["live"]), "/continue"))
    await_counts(server, continuation, parked=1)
    [parked] = server.runs(continuation)
    server.post(f"/v1/runs/{parked['id']}/nodes/approve/resume", {"output": "yes"})
    [line] = server.output(server.wait(continuation))
    assert (line["nodes"]["answer"]["body"], prompts()) == ("re: Send another. broken vase", [])


def test_a_rerun_of_an_old_run_set_buys_only_the_edited_step(reopened, backend):
    server, facts = reopened
    prompts = prompts_after_the_live_call(backend)
    document = server.get("/v1/workflows/refund/1")["document"]
    server.publish(document.replace("]} ${input.text}", "]} Briefly: ${input.text}"))
    lines = server.output(server.wait(server.post(set_path(facts["finished"], "/rerun"))))
    assert [line["nodes"]["answer"]["body"] for line in lines[:2]] == ["done", "done"]
    # The third item has no accepted answer to keep.
    assert [prompt for prompt in prompts() if "unsortable" not in prompt] == [
        "Say sorry. Briefly: late café ☕",
        "Say sorry. Briefly: late parcel",
    ]


@pytest.mark.parametrize("store", [on_its_database(store) for store in STORES if "job" in facts_of(store)])
def test_a_rerun_keeps_what_an_old_continuation_and_an_old_rerun_bought(reopened, backend):
    server, facts = reopened
    prompts = prompts_after_the_live_call(backend)
    job = facts["job"]
    assert within(server.output(job["rerun"]), job["rerun_output"]) == job["rerun_output"]

    def answers(lines, step):
        return [line["nodes"][step]["body"] for line in lines]

    job["document"]["nodes"]["third"] = model_step("third ${input.text}")
    server.publish(job["document"])
    lines = server.output(server.wait(server.post(set_path(job["rerun"], "/rerun"))))
    assert prompts() == ["third one", "third one", "third three", "third two"]
    for step in "first", "second":
        assert answers(lines, step) == answers(job["rerun_output"], step)

    del job["document"]["nodes"]["second"], job["document"]["nodes"]["third"]
    server.publish(job["document"])
    lines = server.output(server.wait(server.post(set_path(job["first"], "/rerun"))))
    assert (len(prompts()), answers(lines, "first")) == (4, answers(job["rerun_output"], "first"))


def select_stores(feature):
    stores = [store for store in STORES if feature in facts_of(store).get("features", {})]
    assert stores
    return pytest.mark.parametrize("store", list(map(on_its_database, stores)))


@pytest.fixture
def features(reopened):
    return reopened[1]["features"]


@pytest.fixture
def api(reopened, features):
    """The account that owns the work in `features`."""
    return Api(reopened[0].url, features["key"])


def filter_requests(mocks, *prefixes):
    return [request for request in list_requests(mocks.backend) if request.startswith(prefixes)]


@select_stores("shortcut")
def test_a_shortcut_concludes_the_audit_that_it_had_begun(api, features, feature_mocks):
    recorded = features["shortcut"]
    ended = api.wait(recorded["run_set"])
    [report] = [node["shortcut"] for node in ended["nodes"] if node["node_key"] == "intent"]
    labels = [line["nodes"]["intent"]["body"] for line in api.output(ended)]
    requests = filter_requests(feature_mocks, "labeller-model", "embedder-model")
    assert_audit_was_resumed(recorded, requests, report, labels)


@select_stores("reduce")
def test_a_reduce_requests_only_its_missing_chunks(api, features, feature_mocks):
    recorded = features["reduce"]
    [total] = api.get(set_path(api.wait(recorded["run_set"]), "/set"))["nodes"]
    assert_reduce_was_resumed(recorded, filter_requests(feature_mocks, "writer-model: add"), total["output"])


@select_stores("openai")
@pytest.mark.parametrize("kind", PROVIDER_KINDS)
def test_an_open_provider_batch_is_collected_and_charged_once(api, features, feature_mocks, kind):
    run_set, provider = features[kind]["run_set"], feature_mocks.providers[kind]
    collect_open_batch(
        provider, lambda: [line["nodes"]["second"]["body"] for line in api.output(api.wait(run_set))]
    )
    assert api.run_set(run_set)["cost_usd"] == pytest.approx(6 * CALL / 2)
    eventually(lambda: not provider.stored, "the deletion of the provider's files")


@select_stores("embed")
def test_stored_vectors_are_read_and_reused(api, features, feature_mocks):
    recorded = features["embed"]
    assert within(api.output(recorded["run_set"]), recorded["output"]) == recorded["output"]

    rerun = api.wait(api.post(set_path(recorded["run_set"], "/rerun")))
    vectors = [line["nodes"]["vector"]["body"] for line in api.output(rerun)]
    assert vectors == [line["nodes"]["vector"]["body"] for line in recorded["output"]]
    assert filter_requests(feature_mocks, "embedder-model") == []


@select_stores("table")
def test_a_table_batch_keeps_its_columns_and_answers(api, features, feature_mocks):
    recorded = features["table"]
    rerun = api.wait(api.post(set_path(recorded["run_set"], "/rerun")))
    for run_set in recorded["run_set"], rerun:
        assert api.expect(200, "GET", set_path(run_set, "/output?format=csv")).text == recorded["csv"]
    assert filter_requests(feature_mocks, "writer-model: say café", "writer-model: say tea") == []


@select_stores("validating_table")
def test_a_table_that_was_being_validated_runs(api, features, feature_mocks):
    recorded = features["validating_table"]
    path = f"/v1/batches/{recorded['batch']}"
    eventually(lambda: api.get(path)["status"] != "validating", "the end of the validation")
    assert api.wait(api.get(path))["counts"] == {"succeeded": recorded["row_count"]}
    assert len(filter_requests(feature_mocks, "writer-model: say row")) == recorded["row_count"]
