"""What the tests of the Python package share."""

from harness import openai_error
from harness.mock import echo


def asking(prompt, **keys):
    """A workflow, with no schema, of the one step `say`."""
    step = {"target": {"product": "otium-small"}, "body": {"messages": [{"role": "user", "content": prompt}]}}
    return {"name": "shout", "nodes": {"say": step | keys}}


TEXT_INPUT = {"schema": {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}}
SHOUT = asking("${input.text}") | {"input": TEXT_INPUT}


def refusing(text, respond=echo):
    """For a mock that always refuses that one prompt."""
    return lambda call: openai_error(400) if call.last_message == text else respond(call)
