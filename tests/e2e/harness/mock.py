"""A scriptable OpenAI-compatible backend, which serves as a tool endpoint or a webhook receiver too."""

import json
import socket
import ssl
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.message import Message
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from .programs import free_port
from .waiting import eventually

# In a reply's `model`, the server replaces this by the request's. Two names for one model would stop a job.
REQUESTED_MODEL = "mock"


@dataclass
class Call:
    path: str
    headers: Message
    body: bytes
    method: str = "POST"
    received_at: float = field(default_factory=time.monotonic)

    @cached_property
    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def prompt(self) -> str:
        """The text of all its messages, a line break between them."""
        return "\n".join(str(message["content"]) for message in self.json["messages"])

    @property
    def last_message(self) -> str:
        return str(self.json["messages"][-1]["content"])


@dataclass
class Reply:
    """An exact HTTP answer. A body that is not bytes is sent as JSON."""

    body: Any = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0
    hang_up: bool = False  # close the connection instead


def chat_completion(
    content: Any,
    *,
    prompt_tokens: int = 100,
    completion_tokens: int = 10,
    cached_tokens: int = 0,
    finish_reason: str = "stop",
    model: str | None = REQUESTED_MODEL,
    delay: float = 0,
) -> Reply:
    """Content other than text or None is written as JSON."""
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    usage = {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": completion_tokens,
        "total_tokens": prompt_tokens + completion_tokens,
        "prompt_tokens_details": {"cached_tokens": cached_tokens},
    }
    body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": model}
    return Reply(body | {"choices": [choice], "usage": usage}, delay=delay)


def openai_error(status: int, message: str = "scripted failure", code: Any = None, **headers: str) -> Reply:
    """`retry_after="1"` sets Retry-After."""
    error = {"message": message, "type": "mock_error", "param": None, "code": code}
    return Reply({"error": error}, status, {name.replace("_", "-"): value for name, value in headers.items()})


def echo(call: Call) -> Any:
    return f"echo: {call.last_message}" if call.path.endswith("/chat/completions") else {"ok": True}


class MockServer:
    """Answers each POST with the next scripted answer, or else with `respond(call)`, on a thread of its own.

    An answer is a `Reply`, or a plain value: the content of a chat completion (100 tokens in, 10 out) on
    a chat route, and the JSON body on any other path. GET is a health check, answered with `health`.
    """

    def __init__(
        self,
        respond: Callable[[Call], Any] = echo,
        port: int | None = None,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.respond = respond
        self.health = Reply({"object": "list", "data": []})
        self.calls: list[Call] = []
        self.in_flight = 0
        self.most_in_flight = 0
        self.port = port or free_port()
        self.tls = tls
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/v1"
        self._script: deque[Any] = deque()
        self._lock = threading.Lock()
        self._gate = threading.Event()
        self._gate.set()
        self._listener: _Listener | None = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.release()

    def start(self) -> Self:
        self._listener = _Listener(self)
        threading.Thread(target=self._listener.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def stop(self) -> None:
        """Goes down with its open connections. `start` brings it back on the same port."""
        if self._listener:
            self._listener.go_down()
            self._listener = None

    def script(self, *answers: Any) -> None:
        self._script.extend(answers)

    def hold(self) -> None:
        """Calls are recorded, and get no answer until `release`."""
        self._gate.clear()

    def release(self) -> None:
        self._gate.set()

    def await_calls(self, count: int) -> list[Call]:
        eventually(lambda: len(self.calls) >= count, lambda: f"{count} calls, and got {len(self.calls)}")
        return list(self.calls)

    def answer_other_method(self, call: Call) -> Reply:
        """For a GET or a DELETE."""
        return self.health

    def answer(self, call: Call) -> Reply:
        with self._lock:
            self.calls.append(call)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            scripted = [self._script.popleft()] if self._script else []
        try:
            self._gate.wait()
            reply = _as_reply(call, scripted[0] if scripted else self.respond(call))
            time.sleep(reply.delay)
            return reply
        finally:
            with self._lock:
                self.in_flight -= 1


def _as_reply(call: Call, answer: Any) -> Reply:
    if isinstance(answer, Reply):
        if isinstance(answer.body, dict) and answer.body.get("model") == REQUESTED_MODEL:
            return replace(answer, body=answer.body | {"model": call.json.get("model", REQUESTED_MODEL)})
        return answer
    if call.path.endswith("/chat/completions"):
        return _as_reply(call, chat_completion(answer))
    if call.path == "/api/chat":  # Ollama's native route
        message = chat_completion(answer).body["choices"][0]["message"]
        return Reply({"message": message, "done": True, "prompt_eval_count": 100, "eval_count": 10})
    return Reply(answer)


class _Listener(ThreadingHTTPServer):
    request_queue_size = 4096

    def __init__(self, mock: MockServer) -> None:
        super().__init__(("127.0.0.1", mock.port), _Handler)
        if mock.tls:
            self.socket = mock.tls.wrap_socket(self.socket, server_side=True)
        self.mock = mock
        self.connections: set[socket.socket] = set()

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self.connections.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # tests kill the caller on purpose
            super().handle_error(request, client_address)

    def go_down(self) -> None:
        self.shutdown()
        self.server_close()
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Listener

    def do_GET(self) -> None:
        self._send(self.server.mock.answer_other_method(Call(self.path, self.headers, b"", self.command)))

    def do_DELETE(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) == length:
            self._send(self.server.mock.answer(Call(self.path, self.headers, body)))

    def log_message(self, *_: Any) -> None:
        pass

    def _send(self, reply: Reply) -> None:
        if reply.hang_up:
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body)), **reply.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
