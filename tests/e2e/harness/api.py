"""One account's view of a server: plain HTTP, the OpenAI SDK and otiumctl."""

import http.client
import json
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from .programs import otiumctl
from .waiting import PATIENCE_SECONDS, eventually

if TYPE_CHECKING:
    import openai

Inputs = Iterable[Any] | Mapping[str, Any]


def workflow_lines(workflow: str, inputs: Inputs) -> list[dict[str, Any]]:
    """Batch lines for a mapping of custom id to input, or for inputs that become item-0, item-1, ..."""
    named = (
        inputs.items() if isinstance(inputs, Mapping) else ((f"item-{n}", i) for n, i in enumerate(inputs))
    )
    return [{"custom_id": name, "otium": {"workflow": workflow, "input": item}} for name, item in named]


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    @property
    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def lines(self) -> list[Any]:
        return [json.loads(line) for line in self.body.splitlines()]


class Api:
    """`get`, `post`, `patch` and `delete` give the parsed body, and assert `status` (default: any 2xx)."""

    def __init__(self, url: str, key: str | None, account_id: str | None = None) -> None:
        self.url = url
        self.key = key
        self.account_id = account_id

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = PATIENCE_SECONDS,
    ) -> Response:
        """Text and bytes are sent as they are, anything else as JSON. No status is an error."""
        sent = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        if isinstance(body, str):
            body = body.encode()
        elif body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
            sent["Content-Type"] = "application/json"
        with closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=timeout)) as link:
            link.request(method, path, body, {**sent, **(headers or {})})
            response = link.getresponse()
            return Response(response.status, response.headers, response.read())

    def expect(self, status: int | None, method: str, path: str, body: Any = None) -> Response:
        response = self.request(method, path, body)
        as_expected = response.status == status if status else response.status // 100 == 2
        assert as_expected, f"{method} {path} answered {response.status}: {response.body[:2000]!r}"
        return response

    def get(self, path: str, status: int | None = None) -> Any:
        return self.expect(status, "GET", path).json

    def post(self, path: str, body: Any = None, status: int | None = None) -> Any:
        return self.expect(status, "POST", path, body).json

    def patch(self, path: str, body: Any, status: int | None = None) -> Any:
        return self.expect(status, "PATCH", path, body).json

    def delete(self, path: str, status: int | None = None) -> Any:
        return self.expect(status, "DELETE", path).json

    @cached_property
    def sdk(self) -> openai.OpenAI:
        """The stock client. It refuses any response that differs from OpenAI's types, and never retries."""
        import openai  # takes seconds, and most tests do without

        return openai.OpenAI(
            base_url=f"{self.url}/v1", api_key=self.key, max_retries=0, _strict_response_validation=True
        )

    def ctl(self, *arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
        """`otiumctl` (which see for the options), signed in as this account."""
        env = {"OTIUM_API_URL": self.url, "OTIUM_TOKEN": self.key or "", **options.pop("env", {})}
        return otiumctl(*arguments, env=env, **options)

    def publish(self, document: str | Mapping[str, Any]) -> Any:
        """Gives the version: {name, version, digest, status}."""
        text = document if isinstance(document, str) else json.dumps(document)
        return self.post("/v1/workflows", {"document": text})["version"]

    def publish_assets(self, bundle: str, assets: Mapping[str, Any]) -> Any:
        return self.post("/v1/assets", {"bundle": bundle, "assets": assets})["version"]

    def upload(self, lines: bytes | Iterable[Any], name: str = "items.jsonl") -> str:
        """Gives the id of a new batch file."""
        content = lines if isinstance(lines, bytes) else "".join(f"{json.dumps(x)}\n" for x in lines).encode()
        boundary = b"7d1f0c9a4b6e4e52a3"
        form = (
            b'--%b\r\nContent-Disposition: form-data; name="purpose"\r\n\r\nbatch\r\n'
            b'--%b\r\nContent-Disposition: form-data; name="file"; filename="%b"\r\n\r\n%b\r\n--%b--\r\n'
        ) % (boundary, boundary, name.encode(), content, boundary)
        kind = f"multipart/form-data; boundary={boundary.decode()}"
        response = self.request("POST", "/v1/files", form, {"Content-Type": kind})
        assert response.status == 200, response.text
        return str(response.json["id"])

    def create_batch(
        self, file_id: str, window: str = "24h", status: int | None = None, **fields: Any
    ) -> Any:
        body = {"input_file_id": file_id, "endpoint": "/v1/chat/completions", "completion_window": window}
        return self.post("/v1/batches", body | fields, status)

    def submit(self, workflow: str, inputs: Inputs, window: str = "24h", status: int | None = None) -> Any:
        """Gives the batch, or the refusal if `status` says to expect one."""
        return self.create_batch(self.upload(workflow_lines(workflow, inputs)), window, status)

    def run_set(self, subject: str | Mapping[str, Any]) -> Any:
        """`subject`, here and below, is a run set's id or anything that has one: a batch, a continuation."""
        return self.get(run_set_path(subject))

    def wait(self, subject: str | Mapping[str, Any], timeout: float = PATIENCE_SECONDS) -> Any:
        """Gives the run set once it has ended."""

        def ended() -> Any:
            run_set = self.run_set(subject)
            return run_set if run_set["status"] != "running" else None

        return eventually(ended, lambda: f"the end of {self.run_set(subject)}", timeout)

    def output(self, subject: str | Mapping[str, Any]) -> list[Any]:
        return self.expect(200, "GET", f"{run_set_path(subject)}/output").lines

    def runs(self, subject: str | Mapping[str, Any], query: str = "") -> list[Any]:
        return self.list_all(f"{run_set_path(subject)}/runs", query)

    def list_all(self, path: str, query: str = "") -> list[Any]:
        """Every page of a list."""
        first = f"{path}?limit=100&{query}".rstrip("&")
        page = self.get(first)
        items = list(page["data"])
        while page["has_more"]:
            page = self.get(f"{first}&after={items[-1]['id']}")
            items += page["data"]
        return items

    def run(self, document: str | Mapping[str, Any], inputs: Inputs, window: str = "24h") -> list[Any]:
        """Publishes, submits, waits, and gives the output lines."""
        return self.output(self.wait(self.submit(self.publish(document)["name"], inputs, window)))


def run_set_path(subject: str | Mapping[str, Any]) -> str:
    name = subject if isinstance(subject, str) else subject.get("run_set_id") or subject["id"]
    return f"/v1/run-sets/{name}"
