"""OTIUM_TIMERS reaches both programs, and an invalid value stops them."""

import pytest

from flows import ONE_STEP
from harness import backend_config, openai_error
from harness.waiting import PATIENCE_SECONDS
from jobs import Job

INVALID_ENTRY = "OTIUM_TIMERS has the invalid entry 'lease=soon': expected a duration"


@pytest.fixture
def job(tmp_path, backend):
    job = Job(tmp_path, backend)
    job.workflow, job.rows = ONE_STEP, ["a"]
    return job


@pytest.mark.timers(retry_backoff="900ms")
def test_a_retry_waits_for_the_overridden_backoff(job, backend):
    backend.script(openai_error(500))

    job.run()

    first, second = backend.calls
    assert second.received_at - first.received_at >= 0.9


@pytest.mark.timers(lease="soon")
def test_exec_rejects_an_invalid_timer(job):
    job.run(status=1)

    assert INVALID_ENTRY in job.process.stderr and job.prompts == []


@pytest.mark.sqlite_only
@pytest.mark.timers(lease="soon")
def test_otiumd_rejects_an_invalid_timer(start_server, backend):
    server = start_server(backend_config(backend.url), start=False)

    assert server.launch().wait(PATIENCE_SECONDS) == 1 and INVALID_ENTRY in server.log
