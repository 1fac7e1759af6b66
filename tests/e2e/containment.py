"""What the tests of containment share: the bound on memory, and ways to damage a store."""

import pytest

from harness import SANITIZED
from probes import peak_memory, query

MEMORY_BOUND_BYTES = 256e6


def assert_peak_memory_below(peak_bytes, limit_bytes):
    """Call it last: under a sanitizer it skips the rest of the test."""
    print(f"peak memory: {peak_bytes / 1e6:.0f} MB")
    if SANITIZED:
        pytest.skip("the other assertions passed, but a sanitizer's shadow memory hides the peak memory")
    assert peak_bytes < limit_bytes


def assert_within_memory_bound(server):
    """Call it last, like `assert_peak_memory_below`."""
    assert_peak_memory_below(peak_memory(server), MEMORY_BOUND_BYTES)


def damage(server, *statements):
    """Restarts the server around the statements, so that it has nothing in memory."""
    server.stop()
    for statement in statements:
        query(server, statement)
    server.start()


FIRST_INPUT = "WHERE id = (SELECT min(id) FROM inputs)"
DAMAGED_RUN = {
    "input": f"UPDATE inputs SET sealed = 'damaged' {FIRST_INPUT}",
    "missing input": f"DELETE FROM inputs {FIRST_INPUT}",
    "journal": "UPDATE journal SET sealed = 'damaged' WHERE id = (SELECT min(id) FROM journal)",
}
# The description is sealed under the same key and id as the document. So this decrypts, and does not compile.
UNCOMPILABLE_PLAN = "UPDATE workflow_versions SET sealed = sealed_description WHERE id = 1"
DAMAGE = DAMAGED_RUN | {
    "uncompilable plan": UNCOMPILABLE_PLAN,
    "undecryptable plan": "UPDATE workflow_versions SET sealed = 'a', sealed_description = 'b' WHERE id = 1",
}
