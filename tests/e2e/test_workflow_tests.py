"""POST /v1/workflows/test. The test-file language itself is covered in src/testing."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.sqlite_only

MANUAL = (Path(__file__).parents[2] / "docs/testing-workflows.md").read_text()
DOCUMENT, TESTS, *_ = re.findall(r"```yaml\n(.*?)```", MANUAL, re.S)


def run_tests(server, status=200, **body):
    return server.post("/v1/workflows/test", {"document": DOCUMENT, "tests": TESTS, **body}, status)


def test_cases_run_without_a_call_and_store_nothing(server, backend):
    report = run_tests(server)
    assert (report["passed"], report["failed"]) == (2, 0)
    assert backend.calls == []
    for path in ["/v1/workflows", "/v1/run-sets", "/v1/account/ledger"]:
        assert server.get(path)["data"] == []


def test_a_failing_case_says_what_differed(server):
    tests = TESTS.replace("outputs: { sort: delivery }", "outputs: { sort: quality }")
    [case] = run_tests(server, tests=tests, run="late parcel")["cases"]
    assert not case["pass"]
    assert case["failures"] == ['`sort` output: expected "quality", got "delivery"']


def test_files_saved_on_windows_give_the_same_report(server):
    document, tests = ("\ufeff" + text.replace("\n", "\r\n") for text in (DOCUMENT, TESTS))
    assert run_tests(server, document=document, tests=tests) == run_tests(server)


def test_a_mistake_is_placed_in_its_file(server):
    refusal = run_tests(server, 422, tests=TESTS.replace("{ sort: 2 }", "{ srot: 2 }"))
    assert refusal["error"]["code"] == "invalid_tests"
    [finding] = refusal["diagnostics"]
    assert (finding["code"], finding["line"], finding["column"]) == ("unknown_node", 12, 19)
    assert run_tests(server, 422, document="name: [")["error"]["code"] == "invalid_workflow"
