"""A mock backend that keeps its own bill, as a provider does."""

import threading

from harness import Reply, chat_completion, openai_error

INPUT_PRICE = 2  # Dollars per million tokens.
OUTPUT_PRICE = 10
PRICE_FLAG = f"{INPUT_PRICE},{OUTPUT_PRICE}"


class BillingResponder:
    """`get_length(call)` is the token count of the untruncated answer.

    `get_fault(call)` is None, an HTTP status, which is free, or "timeout", "hang_up" or "garbage", which are billed.
    """

    def __init__(self, get_length, get_fault=lambda call: None, *, bytes_per_token=4, honours_limit=True):
        self.get_length = get_length
        self.get_fault = get_fault
        self.bytes_per_token = bytes_per_token
        self.honours_limit = honours_limit
        self.bill = 0.0
        self.lock = threading.Lock()

    def __call__(self, call):
        with self.lock:
            fault, length = self.get_fault(call), self.get_length(call)
        if isinstance(fault, int):
            return openai_error(fault)
        stated_limit = call.json.get("max_tokens") or call.json.get("max_completion_tokens")
        limit = stated_limit if stated_limit and self.honours_limit else length
        prompt_tokens = len(call.prompt.encode()) // self.bytes_per_token + 8
        output_tokens = min(length, limit) * call.json.get("n", 1)
        with self.lock:
            self.bill += (prompt_tokens * INPUT_PRICE + output_tokens * OUTPUT_PRICE) / 1e6
        if fault == "hang_up":
            return Reply(hang_up=True)
        if fault == "garbage":
            return Reply(b"<html>")
        return chat_completion(
            "partial" if length > limit else "complete",
            prompt_tokens=prompt_tokens,
            completion_tokens=output_tokens,
            finish_reason="length" if length > limit else "stop",
            delay=3 if fault == "timeout" else 0,
        )
