"""Each `exec` state directory in tests/stores was written by a release. No answer in it may be bought again.

tests/stores/record_exec.py and exec_jobs.py have the commands that made them.
"""

import json
import tarfile

import pytest

from harness import ROOT
from recorded_exec import mock_at_the_recorded_port, request_of, run, run_job
from recorded_features import (
    PROVIDER_KINDS,
    FeatureModel,
    RestorableProvider,
    assert_audit_was_resumed,
    assert_reduce_was_resumed,
    collect_open_batch,
    list_requests,
)

RECORDINGS = sorted(path.parent for path in (ROOT / "tests/stores").glob("*/history.json"))
JOB_RECORDINGS = {
    path.parent: json.loads(path.read_text()) for path in sorted((ROOT / "tests/stores").glob("*/jobs.json"))
}

# After an edit, the release of format 1 gave these rows the answers of their equal, twin-1, and the set step read those.
SWAPPED_IN_FORMAT_1 = {"twin-2", "twin-3", "$set"}


class StateDirectory:
    def __init__(self, recording, directory, mock):
        self.directory, self.mock = directory, mock
        self.swapped = SWAPPED_IN_FORMAT_1 if recording.name == "v1-exec" else set()
        history = json.loads((recording / "history.json").read_text())
        self.commands = history["commands"]
        self.answered = dict(history["answered"])
        with tarfile.open(recording / "state.tar.xz") as archive:
            archive.extractall(directory, filter="data")

    def run(self, name, **changes):
        """Gives the results, and the requests that this run made."""
        self.mock.calls.clear()
        self.status, results = run(self.commands[name] | changes, self.directory)
        requests = sorted(map(request_of, self.mock.calls))
        assert [request for request in requests if request in self.answered] == []
        return results, requests

    def omit_swapped(self, results, *other_names):
        return {name: steps for name, steps in results.items() if name not in {*self.swapped, *other_names}}


@pytest.fixture(params=RECORDINGS, ids=lambda recording: recording.name)
def state(request, tmp_path):
    with mock_at_the_recorded_port("new-") as mock:
        yield StateDirectory(request.param, tmp_path, mock)


def steps_of(requests):
    """The first word of each prompt."""
    return {request.split()[1] for request in requests}


def test_there_is_a_state_directory_to_open():
    assert {"v1-exec", "v2-exec"} <= {recording.name for recording in RECORDINGS}
    assert "v2-exec" in {recording.name for recording in JOB_RECORDINGS}


@pytest.mark.parametrize("name", ["another_model", "no_model", "sample", "whole", "rows_without_ids"])
def test_an_earlier_command_gives_the_same_answers_without_a_call(state, name):
    assert state.run(name) == (state.commands[name]["results"], [])
    assert state.status == state.commands[name]["status"]


def test_the_command_after_the_edit_gives_the_same_answers(state):
    results, requests = state.run("edited")
    assert state.omit_swapped(results) == state.omit_swapped(state.commands["edited"]["results"])
    assert steps_of(requests) <= {"answer", "total"}  # for the swapped rows, on their own samples
    assert len(requests) <= len(state.swapped)


def test_the_interrupted_command_makes_the_calls_that_were_missing(state):
    results, requests = state.run("interrupted")
    missing = state.commands["interrupted"]["unanswered"]
    assert [request for request in requests if not steps_of([request]) <= {"answer", "total"}] == missing
    assert f"small: answer {results['late']['sample']}" in requests
    assert len(requests) <= len(missing) + 1 + max(len(state.swapped), 1)  # the set step has new rows

    before = state.omit_swapped(state.commands["edited"]["results"], "$set")
    assert {name: results[name] for name in before} == before
    assert results["late"]["parts"][0] == state.answered["small: part nut of late"]
    assert results["late"]["check"] == state.answered["small: check late"]
    assert results["late-fussy"]["sample"] == state.answered["small: sample late fussy"]
    assert state.run("interrupted") == (results, [])


def test_every_command_in_turn_leaves_the_others_answers_alone(state):
    first = {name: state.run(name)[0] for name in reversed(state.commands)}
    for name, results in first.items():
        assert state.run(name) == (results, []), name
        if name not in ("edited", "interrupted"):
            assert results == state.commands[name]["results"], name


@pytest.mark.parametrize("name", ["another_model", "no_model", "whole"])
def test_a_new_edit_buys_only_the_step_that_it_changes(state, name):
    recorded = state.commands[name]
    results, requests = state.run(name, workflow=recorded["workflow"].replace("reply to", "thank"))
    assert (steps_of(requests), len(requests)) == ({"thank", "total"}, len(results))
    for item, steps in state.omit_swapped(recorded["results"], "$set").items():
        assert results[item] | {"reply": None} == steps | {"reply": None}


class RecordedJobs:
    def __init__(self, recording, directory, mock):
        self.directory, self.mock = directory, mock
        self.backends = JOB_RECORDINGS[recording]["backends"]
        self.features = JOB_RECORDINGS[recording]["features"]
        with tarfile.open(recording / "jobs.tar.xz") as archive:
            archive.extractall(directory, filter="data")

    def run(self, job, providers=None):
        """Returns the outputs, and the requests that this run made."""
        self.mock.calls.clear()
        outputs, self.stdout = run_job(job, self.directory, self.mock, providers)
        return outputs, list_requests(self.mock)


@pytest.fixture(params=JOB_RECORDINGS, ids=lambda recording: recording.name)
def jobs(request, tmp_path):
    with mock_at_the_recorded_port("new-") as mock:
        mock.respond = FeatureModel("new-")
        yield RecordedJobs(request.param, tmp_path, mock)


def select_scenarios(job_name):
    cases = [
        pytest.param(recording, scenario, id=f"{recording.name}-{scenario}")
        for recording, recorded in JOB_RECORDINGS.items()
        for scenario, scenario_jobs in recorded["backends"].items()
        if job_name in scenario_jobs
    ]
    return pytest.mark.parametrize(("jobs", "scenario"), cases, indirect=["jobs"])


@select_scenarios("finished")
def test_a_finished_job_on_each_backend_makes_no_request(jobs, scenario):
    job = jobs.backends[scenario]["finished"]
    assert jobs.run(job) == (job["results"], [])


@select_scenarios("interrupted")
def test_an_interrupted_job_on_each_backend_requests_only_the_missing_answers(jobs, scenario):
    job, stored_answers = jobs.backends[scenario]["interrupted"], jobs.backends[scenario]["answers"]
    outputs, requests = jobs.run(job)

    assert requests and set(requests).isdisjoint(stored_answers)
    assert len(requests) + len(stored_answers) == len(job["texts"]) * len(job["workflow"]["nodes"])
    answers = {request.partition(": ")[2]: answer for request, answer in stored_answers.items()}
    answers |= {request.partition(": ")[2]: jobs.mock.respond.answers[request] for request in requests}
    assert outputs == [
        {
            **{key: answers[f"{key} {text}"] for key in ("plain", "greedy", "bounded")},
            "extract": json.loads(answers[f"Reply in JSON.\nextract {text}"]),
            "follow": answers["follow " + answers[f"plain {text}"]],
        }
        for text in job["texts"]
    ]
    assert jobs.run(job) == (outputs, [])


def test_stored_vectors_are_reused(jobs):
    job = jobs.features["embed"]
    outputs, requests = jobs.run(job | {"texts": [*job["texts"], "the PIN"]})
    assert (outputs[:-1], requests) == (job["results"], ["embedder-model: the PIN"])


def test_a_shortcut_concludes_the_audit_that_it_had_begun(jobs):
    job = jobs.features["shortcut"]
    outputs, requests = jobs.run(job | {"options": [*job["options"], "--json"]})
    [report] = [node["shortcut"] for node in json.loads(jobs.stdout)["nodes"] if node["node_key"] == "intent"]
    assert_audit_was_resumed(job, requests, report, [output["intent"] for output in outputs])


def test_a_reduce_requests_only_its_missing_chunks(jobs):
    job = jobs.features["reduce"]
    _, requests = jobs.run(job)
    assert_reduce_was_resumed(job, requests, json.loads(jobs.stdout)["nodes"]["total"]["body"])


@pytest.mark.parametrize("kind", PROVIDER_KINDS)
def test_an_open_provider_batch_is_collected(jobs, kind):
    job = jobs.features[kind]
    with RestorableProvider(kind) as provider:
        provider.restore_state(job["provider"])
        collect_open_batch(
            provider, lambda: [output["second"] for output in jobs.run(job, {kind: provider})[0]]
        )
