"""A hosted provider with a Batch API, as OpenAI, Azure or Anthropic serves it."""

import itertools
import json
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .mock import Call, MockServer, Reply, chat_completion, openai_error
from .waiting import eventually

KEY = "provider-key"


@dataclass
class Batch:
    id: str
    requests: dict[str, Any]  # the bodies, by custom id
    input_file: str = ""
    created_at: int = field(default_factory=lambda: int(time.time()))
    status: str = "in_progress"  # in OpenAI's words
    error: Any = None
    lines: list[Any] = field(default_factory=list)
    answers: int = 0
    output_file: str | None = None
    error_file: str | None = None

    @property
    def prompts(self) -> list[str]:
        return [prompt_of(body) for body in self.requests.values()]


def prompt_of(body: Any) -> str:
    content = body["messages"][-1]["content"] if "messages" in body else json.dumps(body["input"])
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


class BatchProvider(MockServer):
    """Every answer has 100 tokens in and 10 out.

    `say(prompt)` gives an answer's text, or the HTTP status of an error. A batch ends as soon as it is
    created unless `is_slow`; then `finish` ends it, or a cancel does, with `finished_at_cancel` lines run.
    `intercept(call, serve)` stands around every request. A batch fails with the error that `validate` returns.
    """

    def __init__(self, kind: str = "openai") -> None:
        super().__init__(lambda call: self.intercept(call, self._serve))
        self.kind = kind
        self.url = f"{self.origin}/openai/v1" if kind == "azure" else self.url
        self.say: Callable[[str], str | int] = lambda prompt: f"Re: {prompt}"
        self.intercept: Callable[[Call, Callable[[Call], Reply]], Reply] = lambda call, serve: serve(call)
        self.edit_lines: Callable[[list[Any]], list[Any]] = lambda lines: lines
        self.validate: Callable[[Batch], Any] = lambda batch: None
        self.is_slow = False
        self.finished_at_cancel = 0
        self.queue_tokens: int | None = None  # over all live batches, at four bytes a token
        self.others_tokens = 0  # that other users have in the queue
        self.batches: list[Batch] = []
        self.stored: dict[str, tuple[str, bytes]] = {}  # files and Anthropic's batches: name and content
        self.bought: list[str] = []  # the prompts that batches have answered
        self.direct: list[str] = []  # the prompts of direct calls
        self._numbers = itertools.count(1)
        self.lock = threading.RLock()

    def answer_other_method(self, call: Call) -> Reply:
        return self.answer(call)

    def await_batches(self, count: int) -> list[Batch]:
        eventually(lambda: len(self.batches) >= count, lambda: f"{count} batches, and got {self.batches}")
        return list(self.batches)

    def finish(self, batch: Batch, status: str = "completed", lines: int | None = None) -> None:
        """Runs the first `lines`, and lists the results backwards."""
        with self.lock:
            results = [
                self._result(name, self.run_line(batch, body) if lines is None or n < lines else None, status)
                for n, (name, body) in enumerate(batch.requests.items())
            ]
            batch.lines = self.edit_lines(results[::-1])
            if self.kind != "anthropic":
                good = [line for line in batch.lines if (line["response"] or {}).get("status_code") == 200]
                bad = [line for line in batch.lines if line not in good]
                batch.output_file = self._store("output.jsonl", _json_lines(good)) if good else None
                batch.error_file = self._store("errors.jsonl", _json_lines(bad)) if bad else None
            batch.status = status

    def run_line(self, batch: Batch, body: Any) -> Reply:
        reply = self._reply_to(body)
        if reply.status == 200:
            batch.answers += 1
            self.bought.append(prompt_of(body))
        return reply

    def _reply_to(self, body: Any) -> Reply:
        said = self.say(prompt_of(body))
        if self.kind != "anthropic":
            return openai_error(said) if isinstance(said, int) else chat_completion(said, model=body["model"])
        if isinstance(said, int):
            kind = "invalid_request_error" if said == 400 else "api_error"
            return Reply({"type": "error", "error": {"type": kind, "message": "scripted failure"}}, said)
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        message |= {"content": [{"type": "text", "text": said}], "stop_reason": "end_turn"}
        return Reply(message | {"usage": {"input_tokens": 100, "output_tokens": 10}})

    def _result(self, name: str, reply: Reply | None, status: str) -> Any:
        if self.kind != "anthropic":
            response = reply and {"status_code": reply.status, "request_id": "req_1", "body": reply.body}
            error = None if reply else {"code": f"batch_{status}", "message": "not run"}
            return {"id": "batch_req_1", "custom_id": name, "response": response, "error": error}
        if not reply:
            return {"custom_id": name, "result": {"type": "expired" if status == "expired" else "canceled"}}
        if reply.status == 200:
            return {"custom_id": name, "result": {"type": "succeeded", "message": reply.body}}
        return {"custom_id": name, "result": {"type": "errored", "error": reply.body}}

    def _store(self, name: str, content: bytes) -> str:
        file = f"file-{next(self._numbers)}"
        self.stored[file] = (name, content)
        return file

    def _serve(self, call: Call) -> Reply:
        header = "api-key" if self.kind == "azure" else "x-api-key"
        if call.headers.get(header) != KEY and call.headers.get("Authorization") != f"Bearer {KEY}":
            return openai_error(401)
        path = call.path.partition("?")[0].removeprefix(self.url.removeprefix(self.origin))
        if path in ("/chat/completions", "/messages"):
            self.direct.append(prompt_of(call.json))
            return self._reply_to(call.json)
        if self.kind == "anthropic":
            path = path.removeprefix("/messages") if path.startswith("/messages/") else "/none"
        with self.lock:
            match path.split("/")[1:]:
                case ["files", *rest]:
                    return self._serve_files(call, rest)
                case ["batches"] if call.method == "POST":
                    return self._create(call.json)
                case ["batches"]:
                    listed = [self._describe(batch) for batch in self.batches[::-1] if self._exists(batch)]
                    return Reply({"object": "list", "data": listed, "has_more": False})
                case ["batches", name, *action]:
                    found = [batch for batch in self.batches if batch.id == name and self._exists(batch)]
                    return self._serve_batch(call, found[0], action) if found else openai_error(404)
        return openai_error(404)

    def _exists(self, batch: Batch) -> bool:
        return self.kind != "anthropic" or batch.id in self.stored

    def _serve_files(self, call: Call, path: list[str]) -> Reply:
        if call.method == "POST":
            boundary = call.headers["Content-Type"].partition("boundary=")[2].encode()
            parts = [part.partition(b"\r\n\r\n") for part in call.body.split(b"--" + boundary)[1:-1]]
            (purpose,) = (content for head, _, content in parts if b'name="purpose"' in head)
            ((head, _, content),) = (part for part in parts if b'name="file"' in part[0])
            assert purpose == b"batch\r\n"
            name = re.findall(r'filename="(.*\.jsonl)"', head.decode())[0]
            return Reply(self._describe_file(self._store(name, content.removesuffix(b"\r\n"))))
        if not path:
            return Reply(
                {"object": "list", "data": list(map(self._describe_file, self.stored)), "has_more": False}
            )
        if path[0] not in self.stored:
            return openai_error(404)
        if call.method == "DELETE":
            del self.stored[path[0]]
            return Reply({"id": path[0], "object": "file", "deleted": True})
        return Reply(self.stored[path[0]][1] if path[1:] == ["content"] else self._describe_file(path[0]))

    def _describe_file(self, file: str) -> Any:
        name, content = self.stored[file]
        described = {"id": file, "object": "file", "filename": name, "bytes": len(content), "created_at": 1}
        return described | {"purpose": "batch", "status": "processed"}

    def _create(self, request: Any) -> Reply:
        name = f"batch_{next(self._numbers)}"
        if self.kind == "anthropic":
            lines = request["requests"]
            batch = Batch(name, {line["custom_id"]: line["params"] for line in lines})
            self.stored[name] = (name, b"")
        elif request["input_file_id"] in self.stored:
            lines = [json.loads(line) for line in self.stored[request["input_file_id"]][1].splitlines()]
            assert all(
                line["method"] == "POST" and line["url"].endswith(request["endpoint"]) for line in lines
            )
            batch = Batch(name, {line["custom_id"]: line["body"] for line in lines}, request["input_file_id"])
        else:
            return openai_error(400, "no such file")
        assert len(batch.requests) == len(lines)
        assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in batch.requests)

        self.batches.append(batch)
        live = [prompt for one in self.batches if one.status == "in_progress" for prompt in one.prompts]
        if self.queue_tokens and self.others_tokens + sum(map(len, live)) // 4 > self.queue_tokens:
            message = f"Enqueued token limit reached. Limit: {self.queue_tokens:,} enqueued tokens."
            batch.status, batch.error = "failed", {"code": "token_limit_exceeded", "message": message}
        elif error := self.validate(batch):
            batch.status, batch.error = "failed", error
        elif not self.is_slow:
            self.finish(batch)
        return Reply(self._describe(batch))

    def _serve_batch(self, call: Call, batch: Batch, action: list[str]) -> Reply:
        if action == ["cancel"] and batch.status == "in_progress":
            self.finish(batch, "cancelled", self.finished_at_cancel)
        if action == ["results"]:
            return Reply(_json_lines(batch.lines))
        if call.method == "DELETE":
            del self.stored[batch.id]
        return Reply(self._describe(batch))

    def _describe(self, batch: Batch) -> Any:
        is_live = batch.status == "in_progress"
        rest = len(batch.requests) - batch.answers
        if self.kind == "anthropic":
            counts = {"processing": 0, "succeeded": batch.answers, "errored": 0, "canceled": 0, "expired": 0}
            created = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime(batch.created_at))
            return {
                "id": batch.id,
                "type": "message_batch",
                "processing_status": "in_progress" if is_live else "ended",
                "request_counts": counts | {"processing" if is_live else "errored": rest},
                "created_at": created,
                "expires_at": created,
                "results_url": None if is_live else f"{self.url}/messages/batches/{batch.id}/results",
            }
        counts = {"total": len(batch.requests), "completed": batch.answers, "failed": 0 if is_live else rest}
        return {
            "id": batch.id,
            "object": "batch",
            "endpoint": "/v1/chat/completions",
            "completion_window": "24h",
            "input_file_id": batch.input_file,
            "created_at": batch.created_at,
            "status": batch.status.capitalize() if self.kind == "azure" else batch.status,
            "errors": batch.error and {"object": "list", "data": [batch.error]},
            "output_file_id": batch.output_file,
            "error_file_id": batch.error_file,
            "request_counts": None if self.kind == "azure" else counts,
        }


def _json_lines(lines: list[Any]) -> bytes:
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()
