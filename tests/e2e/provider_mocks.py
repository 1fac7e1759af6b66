"""`respond` functions of a MockServer for OpenAI's reasoning models, Gemini, Groq and Ollama.

Requests are validated against the SDK's parameter types, and responses are built with its models.
"""

import importlib
import json
import threading

import groq.types.chat
import ollama
from groq.types.chat.completion_create_params import CompletionCreateParams as GroqParams
from ollama._types import ChatRequest, EmbedRequest
from openai.types.chat import ChatCompletion
from pydantic import TypeAdapter, ValidationError

from harness import Reply, chat_completion, openai_error
from hosted import CHAT_PARAMS, KEY, STRICT, fault_in

GROQ_PARAMS = TypeAdapter(list[GroqParams], config=STRICT)


def list_content_parts(body):
    contents = [message.get("content") or [] for message in body["messages"]]
    return [
        part
        for content in contents
        for part in ([{"type": "text", "text": content}] if isinstance(content, str) else content)
    ]


def join_texts(parts):
    return "".join(part.get("text", "") for part in parts)


def has_valid_key(call):
    return call.headers["Authorization"] == f"Bearer {KEY}"


def make_parameter_error(parameter, message, code="unsupported_parameter"):
    error = {"message": message, "type": "invalid_request_error", "param": parameter, "code": code}
    return Reply({"error": error}, 400)


class ReasoningModel:
    """OpenAI's chat completions on a current reasoning model. A token is a character.

    Reasoning takes `REASONING_TOKENS` of the output limit. `make_answer(body)` returns the answer's text.
    """

    REASONING_TOKENS = (("none", 0), ("low", 100), ("medium", 1000), ("high", 4000))
    MIN_CACHED_TOKENS = 1024

    def __init__(self, make_answer=lambda body: "hello"):
        self.make_answer = make_answer
        self.has_flex_capacity = True
        self.supports_cache_breakpoints = True
        self.completions = []
        self._cached_prefixes = set()
        self._lock = threading.Lock()

    def __call__(self, call):
        if not has_valid_key(call):
            return openai_error(401, "Incorrect API key provided.", "invalid_api_key")
        return self.complete(call.json)

    def complete(self, body):
        if error := self._validate_request(body):
            return error
        if body.get("service_tier") == "flex" and not self.has_flex_capacity:
            message = "Flex does not have sufficient resources available to fulfill your request."
            error = {"message": message, "type": "resource_unavailable", "code": "flex_unavailable"}
            return Reply({"error": error}, 429)

        output_limit = body.get("max_completion_tokens", 128_000)
        reasoning_tokens = dict(self.REASONING_TOKENS)[body.get("reasoning_effort", "medium")]
        reasoning_tokens = min(reasoning_tokens, output_limit)
        answer = self.make_answer(body)
        text = answer[: output_limit - reasoning_tokens]
        parts = list_content_parts(body)
        response = chat_completion(
            text,
            prompt_tokens=len(join_texts(parts)),
            completion_tokens=reasoning_tokens + len(text),
            finish_reason="stop" if text == answer else "length",
            model=body["model"],
        ).body
        response["usage"]["completion_tokens_details"] = {"reasoning_tokens": reasoning_tokens}
        response["usage"]["prompt_tokens_details"] = self._use_cache(body, parts)
        response["service_tier"] = body.get("service_tier", "default")
        completion = ChatCompletion.model_validate(response)
        self.completions.append(completion)
        return Reply(completion.to_dict(mode="json"))

    def _validate_request(self, body):
        if fault := fault_in(CHAT_PARAMS, body):
            return openai_error(400, fault)
        if "max_tokens" in body:
            message = "Unsupported parameter: 'max_tokens' is not supported with this model. "
            return make_parameter_error("max_tokens", message + "Use 'max_completion_tokens' instead.")
        if body.get("temperature", 1) > 2:
            message = "Invalid 'temperature': decimal above maximum value."
            return make_parameter_error("temperature", message, "decimal_above_max_value")
        if body.get("temperature", 1) != 1 and body.get("reasoning_effort") != "none":
            message = (
                f"Unsupported value: 'temperature' does not support {body['temperature']} with this model."
            )
            return make_parameter_error("temperature", message, "unsupported_value")
        if body.get("reasoning_effort", "medium") not in dict(self.REASONING_TOKENS):
            message = f"Unsupported value: 'reasoning_effort' does not support '{body['reasoning_effort']}'."
            return make_parameter_error("reasoning_effort", message, "unsupported_value")
        unsupported = ["stop", "n"] + ([] if self.supports_cache_breakpoints else ["prompt_cache_options"])
        for name in filter(body.__contains__, unsupported):
            return make_parameter_error(
                name, f"Unsupported parameter: '{name}' is not supported with this model."
            )
        for part in list_content_parts(body):
            if part["type"] == "image_url" and part["image_url"]["url"].startswith("data:application/"):
                return openai_error(400, "Invalid MIME type. Only image types are supported.")
            if part["type"] == "file" and "filename" not in part["file"]:
                return openai_error(400, "Missing required parameter: 'file.filename'.")
        return None

    def _use_cache(self, body, parts):
        part_counts = [index + 1 for index, part in enumerate(parts) if "prompt_cache_breakpoint" in part]
        if body.get("prompt_cache_options", {}).get("mode") != "explicit":
            part_counts.append(len(parts))
        prefixes = [join_texts(parts[:count]) for count in part_counts]
        prefixes = [prefix for prefix in prefixes if len(prefix) >= self.MIN_CACHED_TOKENS]
        with self._lock:
            read_tokens = max(
                (len(prefix) for prefix in prefixes if prefix in self._cached_prefixes), default=0
            )
            self._cached_prefixes.update(prefixes)
        written_tokens = max(map(len, prefixes), default=0) - read_tokens
        return {"cached_tokens": read_tokens, "cache_write_tokens": written_tokens}


def make_gemini_error(http_status, status, message, *details):
    return Reply(
        [{"error": {"code": http_status, "message": message, "status": status, "details": details}}],
        http_status,
    )


class Gemini:
    """Gemini's OpenAI-compatible endpoint. Only `total_tokens` includes reasoning, and a header names the tier."""

    BASE_PATH = "/v1beta/openai"
    REASONING_TOKENS = 200
    UNKNOWN_FIELDS = (
        "seed",
        "frequency_penalty",
        "logprobs",
        "store",
        "prompt_cache_key",
        "prompt_cache_options",
    )

    def __init__(self):
        self.types = importlib.import_module("google.genai.types")  # Slow to import, so not at collection.
        self.has_flex_capacity = True
        self.finish_reason = self.types.FinishReason.STOP

    def __call__(self, call):
        if not has_valid_key(call):
            detail = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}
            return make_gemini_error(400, "INVALID_ARGUMENT", "API key not valid.", detail)
        if call.path != f"{self.BASE_PATH}/chat/completions":
            return Reply(status=404)
        if message := self._validate_request(call.json):
            return make_gemini_error(400, "INVALID_ARGUMENT", message)
        tier = self.types.ServiceTier(call.json.get("service_tier", "standard"))
        if tier == self.types.ServiceTier.FLEX and not self.has_flex_capacity:
            return make_gemini_error(503, "UNAVAILABLE", "This model is currently experiencing high demand.")
        finish_reason = {"STOP": "stop", "MAX_TOKENS": "length"}.get(self.finish_reason.value)
        response = chat_completion(
            "hello",
            model=call.json["model"],
            finish_reason=finish_reason or f"function_call_filter: {self.finish_reason.value}",
        ).body
        response["usage"]["total_tokens"] += self.REASONING_TOKENS
        return Reply(response, headers={"X-Gemini-Service-Tier": tier.value})

    def _validate_request(self, body):
        if unknown := [name for name in self.UNKNOWN_FIELDS if name in body]:
            return "\n".join(
                f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.'
                for name in unknown
            )
        efforts = {"none", *(level.value.lower() for level in self.types.ThinkingLevel)}
        if body.get("reasoning_effort", "none") not in efforts:
            return f"Invalid reasoning_effort: {body['reasoning_effort']}."
        if any(part["type"] == "file" for part in list_content_parts(body)):
            return "Invalid content part type: file"
        return fault_in(CHAT_PARAMS, body)


class Groq:
    """Groq's chat completions, with its limit on requests a day."""

    BASE_PATH = "/openai/v1"

    def __init__(self, daily_request_limit=14_400):
        self.daily_request_limit = daily_request_limit
        self.remaining_request_count = daily_request_limit
        self.no_capacity_count = 0  # The next so many calls get status 498.
        self._lock = threading.Lock()

    def __call__(self, call):
        if not has_valid_key(call):
            return openai_error(401, "Invalid API Key", "invalid_api_key")
        if call.path != f"{self.BASE_PATH}/chat/completions":
            return openai_error(404, "Unknown request URL", "unknown_url")
        if fault := fault_in(GROQ_PARAMS, call.json):
            return openai_error(400, fault)
        if "reasoning_effort" in call.json and call.json["model"].startswith("llama"):
            return openai_error(400, "`reasoning_effort` is not supported with this model")
        with self._lock:
            reply = self._complete(call.json)
            headers = {
                "x-ratelimit-limit-requests": str(self.daily_request_limit),
                "x-ratelimit-remaining-requests": str(self.remaining_request_count),
            }
        return Reply(reply.body, reply.status, {**reply.headers, **headers})

    def _complete(self, body):
        if self.no_capacity_count > 0:
            self.no_capacity_count -= 1
            return openai_error(498, "Flex tier capacity exceeded.", "capacity_exceeded")
        if self.remaining_request_count == 0:
            message = "Rate limit reached on requests per day (RPD)."
            return openai_error(429, message, "rate_limit_exceeded", retry_after="3600")
        self.remaining_request_count -= 1
        response = chat_completion("hello", model=body["model"]).body | {"service_tier": "on_demand"}
        return Reply(groq.types.chat.ChatCompletion.model_validate(response).to_dict(mode="json"))


class Ollama:
    """Ollama's native routes. A token is a word, and a longer prompt is truncated unless `truncate` is false."""

    CONTEXT_TOKENS = 100

    def __init__(self, make_message=lambda request: {"content": "hello"}, supports_thinking=False):
        self.make_message = make_message
        self.supports_thinking = supports_thinking

    def __call__(self, call):
        handlers = {"/api/chat": self._chat, "/api/embed": self._embed}
        if call.path not in handlers:
            return Reply(b"404 page not found", 404)
        try:
            return handlers[call.path](call.json)
        except ValidationError as error:
            return Reply({"error": str(error)}, 400)
        except ollama.ResponseError as error:
            return Reply({"error": error.error}, error.status_code)

    def _count_tokens(self, text, body):
        context_tokens = body.get("options", {}).get("num_ctx", self.CONTEXT_TOKENS)
        if len(text.split()) > context_tokens and body.get("truncate") is False:
            raise ollama.ResponseError("the input length exceeds the context length", 400)
        return min(len(text.split()), context_tokens)

    def _chat(self, body):
        request = ChatRequest.model_validate(body)
        ollama.Options.model_validate(body.get("options", {}))
        messages = [
            ollama.Message.model_validate(
                message | {"images": [{"value": image} for image in message.get("images", [])]}
            )
            for message in body["messages"]
        ]
        if request.stream is not False:
            raise ollama.ResponseError("this mock does not stream", 400)
        if request.think and not self.supports_thinking:
            raise ollama.ResponseError(f"{json.dumps(request.model)} does not support thinking", 400)
        token = {"token": "hello", "logprob": -0.25}
        response = ollama.ChatResponse(
            model=request.model,
            created_at="2027-01-08T00:00:00.5Z",
            message=ollama.Message(role="assistant", **self.make_message(request)),
            done=True,
            done_reason="stop",
            prompt_eval_count=self._count_tokens(
                " ".join(message.content or "" for message in messages), body
            ),
            eval_count=10,
            logprobs=[token | {"top_logprobs": [token]}] if request.logprobs else None,
        )
        return Reply(response.model_dump(exclude_none=True))

    def _embed(self, body):
        request = EmbedRequest.model_validate(body)
        texts = [request.input] if isinstance(request.input, str) else request.input
        token_counts = [self._count_tokens(text, body) for text in texts]
        response = ollama.EmbedResponse(
            model=request.model,
            embeddings=[[count, 0.5] for count in token_counts],
            prompt_eval_count=sum(token_counts),
        )
        return Reply(response.model_dump(exclude_none=True))
