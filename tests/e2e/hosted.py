"""Hosted providers as `respond` functions of a MockServer, built from the types of their own SDKs.

A request is checked against the SDK's parameter type, and a reply is made with the SDK's model.
"""

import json
from collections.abc import Iterator

import anthropic
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import ConfigDict, TypeAdapter, ValidationError

from harness import Reply, backend_config, chat_completion, openai_error

KEY = "key-of-the-mock"

# A list hands its configuration down to every TypedDict inside it.
STRICT = ConfigDict(extra="forbid", arbitrary_types_allowed=True)
MESSAGE_PARAMS = TypeAdapter(list[MessageCreateParamsNonStreaming], config=STRICT)
CHAT_PARAMS = TypeAdapter(list[CompletionCreateParamsNonStreaming], config=STRICT)


def start_hosted_server(start_server, url, kind, **product):
    config = backend_config(url, kind=kind, api_key_env="HOSTED_KEY")
    config["products"]["otium-small"] |= product
    return start_server(config, env={"HOSTED_KEY": KEY})


def run_lines(server, bodies, endpoint="/v1/chat/completions"):
    """Gives the ended batch, and the responses in its two files."""
    lines = [
        {"custom_id": str(n), "method": "POST", "url": endpoint, "body": {"model": "otium-small"} | body}
        for n, body in enumerate(bodies)
    ]
    created = server.create_batch(server.upload(lines), endpoint=endpoint)
    server.wait(created)
    batch = server.get(f"/v1/batches/{created['id']}")
    files = [batch[key] for key in ("output_file_id", "error_file_id") if batch[key]]
    texts = [server.expect(200, "GET", f"/v1/files/{file}/content").lines for file in files]
    return batch, [line["response"] for text in texts for line in text]


def fault_in(adapter, body):
    """What the SDK's type has against a request, or None."""

    def drain(value):  # pydantic checks an Iterable only as it is read
        if isinstance(value, dict | list | Iterator):
            for inner in value.values() if isinstance(value, dict) else value:
                drain(inner)

    try:
        drain(adapter.validate_python([body]))
    except ValidationError as error:
        return str(error)
    return None


def anthropic_error(status, kind, message):
    return Reply({"type": "error", "error": {"type": kind, "message": message}}, status)


class Anthropic:
    """The Messages API, with a prompt cache. A token is a character. `say(body)` gives an answer's text."""

    def __init__(self, say=lambda body: "hello"):
        self.say = say
        self.usages = []
        self._cache = set()

    def __call__(self, call):
        if call.headers["x-api-key"] != KEY and call.headers["Authorization"] != f"Bearer {KEY}":
            return anthropic_error(401, "authentication_error", "invalid x-api-key")
        if call.path != "/v1/messages":
            return anthropic_error(404, "not_found_error", "Not found")
        if fault := self._fault(call):
            return anthropic_error(400, "invalid_request_error", fault)
        text = self.say(call.json)
        usage = anthropic.types.Usage(output_tokens=len(text), **self._input_tokens(call.json))
        self.usages.append(usage)
        message = anthropic.types.Message(
            id="msg_1",
            type="message",
            role="assistant",
            model=call.json["model"],
            content=[anthropic.types.TextBlock(type="text", text=text)],
            stop_reason="end_turn",
            usage=usage,
        )
        return Reply(message.to_dict(mode="json"))

    @staticmethod
    def _fault(call):
        if not call.headers["anthropic-version"]:
            return "anthropic-version: header is required"
        schema = call.json.get("output_config", {}).get("format", {}).get("schema")
        if schema and anthropic.transform_schema(schema) != schema:
            return "output_config.format.schema: it is outside the supported subset"
        return fault_in(MESSAGE_PARAMS, call.json)

    def _input_tokens(self, body):
        def blocks_of(content):
            return [{"text": content}] if isinstance(content, str) else content

        blocks = blocks_of(body.get("system", [])) + [
            block for message in body["messages"] for block in blocks_of(message["content"])
        ]
        texts = [block.get("text", "") for block in blocks]
        marked = max((n + 1 for n, block in enumerate(blocks) if "cache_control" in block), default=0)
        prefix = tuple(texts[:marked])
        was_cached = prefix in self._cache
        self._cache.add(prefix)
        return {
            "input_tokens": len("".join(texts[marked:])),
            "cache_read_input_tokens": len("".join(prefix)) if was_cached else 0,
            "cache_creation_input_tokens": 0 if was_cached else len("".join(prefix)),
        }


def azure(call):
    """Both sets of Azure's routes, with one deployment, `gpt`. It answers with the path that it was called on."""
    if call.headers["api-key"] != KEY:
        return openai_error(401, "Access denied due to invalid subscription key.", "401")
    path, _, query = call.path.partition("?")
    deployment = call.json["model"] if path == "/openai/v1/chat/completions" else None
    if path.startswith("/openai/deployments/") and query.startswith("api-version="):
        deployment = path.split("/")[3]
    if deployment is None:
        return openai_error(404, "Resource not found", "404")
    if deployment != "gpt":
        return openai_error(404, "The API deployment for this resource does not exist.", "DeploymentNotFound")
    if fault := fault_in(CHAT_PARAMS, call.json):
        return openai_error(400, fault)
    completion = ChatCompletion.model_validate(chat_completion(json.dumps({"path": call.path})).body)
    return Reply(completion.to_dict(mode="json"))
