"""Heavy uses of the API by one account, which go on while a block runs."""

import http.client
import json
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlsplit

from harness import Api

from .measure import NO_LIMIT
from .workload import Workload, model_step


@contextmanager
def in_background(request: Callable[[], object], times: int, at_once: int) -> Iterator[None]:
    """Leaving the block drops the requests that have not begun, and does not wait for the others."""
    workers = ThreadPoolExecutor(at_once)
    try:
        for _ in range(times):
            workers.submit(request)
        yield
    finally:
        workers.shutdown(wait=False, cancel_futures=True)


@contextmanager
def workflow_tests(api: Api, times: int, at_once: int, cases: int) -> Iterator[None]:
    """Sends a test file again and again. Each of its cases has 40 steps."""
    keys = [f"s{n}" for n in range(40)]
    document = {"name": "tested", "nodes": {key: model_step("${input.text}") for key in keys}}
    case = {"input": {"text": "a"}, "nodes": {key: {"output": "b"} for key in keys}}
    tests = {"cases": [case | {"name": str(n), "expect": {"status": "succeeded"}} for n in range(cases)]}
    body = json.dumps({"document": json.dumps(document), "tests": json.dumps(tests)})
    assert api.post("/v1/workflows/test", body)["passed"] == cases
    with in_background(
        lambda: api.request("POST", "/v1/workflows/test", body, timeout=NO_LIMIT), times, at_once
    ):
        yield


def large_download(api: Api) -> str:
    """Gives the path of a file of 15 MB, which is more than a connection's buffers hold."""
    return f"/v1/files/{api.upload(Workload(40_000).batch_file())}/content"


@contextmanager
def finished_downloads(api: Api, times: int) -> Iterator[None]:
    path = large_download(api)
    with in_background(lambda: api.request("GET", path).status, times, at_once=1):
        yield


@contextmanager
def stalled_downloads(api: Api, times: int) -> Iterator[None]:
    """Asks for a file on many connections, and reads none of it."""
    path = large_download(api)
    with ExitStack() as links:
        for _ in range(times):
            link = links.enter_context(closing(http.client.HTTPConnection(urlsplit(api.url).netloc)))
            link.connect()
            link.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            link.request("GET", path, headers={"Authorization": f"Bearer {api.key}"})
        yield
