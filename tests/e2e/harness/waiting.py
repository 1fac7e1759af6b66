import os
import time
from collections.abc import Callable

SANITIZED = "OTIUM_SANITIZED" in os.environ  # set by scripts/sanitize

# Generous, because a test must pass on a loaded machine.
PATIENCE_SECONDS = 450.0 if SANITIZED else 90.0


def eventually[T](
    probe: Callable[[], T | None],
    what: str | Callable[[], str] = "the condition",
    timeout: float = PATIENCE_SECONDS,
    interval: float = 0.05,
) -> T:
    """Polls until `probe` gives something true, and returns it. A failed assert in it means "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        failure = None
        try:
            if value := probe():
                return value
        except AssertionError as error:
            failure = error
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what() if callable(what) else what}") from failure
        time.sleep(interval)
