"""Brings a running job to the state in which the recorders store it. Each function returns what the tests expect."""

import itertools
import threading
import time

from harness import eventually

# The first round of 400 rows has 40 calls and each later one has 20, so a larger later round is the audit.
MIN_AUDIT_ROW_COUNT = 30
BLOCKED_CALL_INDEXES = (5, 10, 15)


def get_progress(model, prefixes):
    return {
        "answered": sorted(request for request in model.answers if request.startswith(prefixes)),
        "unanswered": sorted(request for request in model.blocked_requests if request.startswith(prefixes)),
    }


class AuditBlocker:
    """Leaves three calls of a shortcut's audit unanswered.

    The state of a shortcut is encrypted, so the audit is recognised by its size: three calls of each round are
    delayed until the others have arrived. The tests compare that size with the `audited` count of the finished job.
    """

    def __init__(self, model):
        self._model = model
        self._round_requests = []
        self._round_ended = threading.Event()
        self._is_audit = False
        model.should_block = self._should_block

    def wait_for_audit(self):
        for round_index in itertools.count():
            eventually(lambda: self._round_requests and self._model.is_idle())
            row_count, round_ended = len(self._round_requests), self._round_ended
            self._is_audit = round_index > 0 and row_count >= MIN_AUDIT_ROW_COUNT
            self._round_requests, self._round_ended = [], threading.Event()
            round_ended.set()
            if self._is_audit:
                eventually(lambda: len(self._model.blocked_requests) == len(BLOCKED_CALL_INDEXES))
                progress = get_progress(self._model, ("labeller-model", "embedder-model"))
                return progress | {"audit_row_count": row_count}

    def _should_block(self, request):
        requests, round_ended = self._round_requests, self._round_ended
        requests.append(request)
        if requests.index(request) not in BLOCKED_CALL_INDEXES:
            return False
        round_ended.wait()
        return self._is_audit


def block_one_chunk(model):
    model.should_block = lambda request: request.startswith("writer-model: add") and '"7"' in request


def wait_for_partial_reduce(model):
    eventually(lambda: get_progress(model, "writer-model: add")["unanswered"] and model.is_idle())
    return get_progress(model, "writer-model: add")


def wait_for_second_provider_batch(provider):
    """Ends the batch of the first step, and leaves that of the second open."""
    provider.finish(provider.await_batches(1)[0])
    provider.await_batches(2)
    time.sleep(2)  # for the batch's id to be committed, and the first batch's files to be deleted
    return provider.export_state()
