"""Time, CPU, memory and latency."""

import math
import multiprocessing
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

NO_LIMIT = 6 * 3600.0  # seconds


def memory_mb(pid: int, field: str = "VmHWM") -> float:
    """The peak resident size, or with VmRSS the present one. It is 0 for a process that has ended."""
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


class MemoryWatch:
    """Reads a process's peak memory every 5 ms while the block runs, since that figure goes when it ends.

    Past `ceiling_mb` it kills the process, to spare the machine.
    """

    def __init__(self, process: subprocess.Popen[bytes], ceiling_mb: float = math.inf) -> None:
        self.peak_mb = 0.0
        self._process = process
        self._ceiling_mb = ceiling_mb
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> MemoryWatch:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        is_last = False
        with suppress(FileNotFoundError, ProcessLookupError):
            while not is_last:
                is_last = self._done.wait(0.005)
                self.peak_mb = max(self.peak_mb, memory_mb(self._process.pid))
                if self.peak_mb > self._ceiling_mb:
                    self._process.kill()


def cpu_seconds(pid: int) -> float:
    """With its children, living and ended."""
    root, total = psutil.Process(pid), 0.0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            used = process.cpu_times()
            total += used.user + used.system + used.children_user + used.children_system
    return total


@dataclass
class Usage:
    seconds: float = 0
    cpu_seconds: float = 0


@contextmanager
def metered(*pids: int) -> Iterator[Usage]:
    usage = Usage()
    cpu_before, began = sum(map(cpu_seconds, pids)), time.monotonic()
    yield usage
    usage.seconds = time.monotonic() - began
    usage.cpu_seconds = sum(map(cpu_seconds, pids)) - cpu_before


class Latency:
    """Times `request` every 20 ms while the block runs, from a process that our own work cannot delay."""

    def __init__(self, request: Callable[[], object]) -> None:
        self._pipe, far_end = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(
            target=_probe, args=(request, far_end), daemon=True
        )
        self._far_end = far_end
        self._seconds: list[float] = []

    def __enter__(self) -> Latency:
        self._process.start()
        self._far_end.close()
        return self

    def __exit__(self, *_: object) -> None:
        self._pipe.send("stop")
        self._seconds = sorted(self._pipe.recv())
        self._process.join()

    @property
    def p99_ms(self) -> float:
        return 1000 * self._seconds[math.ceil(0.99 * len(self._seconds)) - 1]

    @property
    def slowest_ms(self) -> float:
        return 1000 * self._seconds[-1]

    def __str__(self) -> str:
        return f"{self.p99_ms:.1f} / {self.slowest_ms:.1f}"


def _probe(request: Callable[[], object], pipe: Connection) -> None:
    seconds: list[float] = []
    while not seconds or not pipe.poll(0.02):
        began = time.monotonic()
        request()
        seconds.append(time.monotonic() - began)
    pipe.send(seconds)
