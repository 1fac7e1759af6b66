"""Small workflows that the tests share, and ways to run and follow them."""

from harness import eventually
from harness.api import run_set_path

# What the mock's answer costs on otium-small: 100 tokens in and 10 out. Steps are estimated at the same.
CALL = 0.00012


def model_step(prompt="${input.text}", **more):
    messages = [{"role": "user", "content": prompt}]
    return {"target": {"product": "otium-small"}, "body": {"messages": messages}, **more}


def step(prompt, **fields):
    """A model step that costs CALL, as estimated."""
    estimate = {"tokens_in": 100, "tokens_out": 10, "p50": "1ms", "p95": "2ms"}
    return model_step(prompt, estimate=estimate) | fields


def must_match(pattern, **on_invalid):
    return {"validators": [{"type": "regex", "pattern": pattern}], "on_invalid": {"retry": 0} | on_invalid}


def flow(**nodes):
    schema = {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}
    return {"name": "flow", "input": {"schema": schema}, "nodes": nodes}


def texts(*names):
    """Inputs whose custom ids are their texts."""
    return {str(name): {"text": str(name)} for name in names}


ECHO = {"name": "echo", "nodes": {"say": model_step()}}
ASK = {
    "name": "ask",
    "nodes": {"approve": {"external": {"request": {"q": "${input.text}"}, "timeout": "1h"}}},
}
LOOKUP = {
    "name": "lookup",
    "tools": {"endpoint": "crm"},
    "nodes": {"find": {"tool": {"name": "find_customer", "args": {"text": "${input.text}"}}}},
}
TONED = {
    "name": "toned",
    "assets": {"tone": {}},
    "nodes": {"say": model_step("${assets.tone} ${input.text}")},
}
HELLO = [{"text": "hello"}]

ONE_STEP = flow(say=step("${input.text}"))
# Its estimate of 2 * CALL covers its worst case, so under a limit N calls need (N + 1) * CALL.
BOUNDED_STEP = flow(say=step("${input.text}"))
BOUNDED_STEP["nodes"]["say"]["body"]["max_tokens"] = 10
BOUNDED_STEP["nodes"]["say"]["estimate"]["tokens_in"] = 220
TWO_STEPS = flow(
    draft=step("draft ${input.text}"), polish=step("polish ${nodes.draft.output}", output=must_match("^echo"))
)
APPROVAL = flow(
    draft=step("draft ${input.text}"),
    approve={
        "external": {"request": {"draft": "${nodes.draft.output}"}, "timeout": "1h"},
        "estimate": {"p50": "1ms", "p95": "2ms"},
        "output": {
            "validators": [
                {
                    "type": "json_schema",
                    "schema": {
                        "type": "object",
                        "required": ["ok"],
                        "properties": {"ok": {"type": "boolean"}},
                    },
                }
            ]
        },
    },
    send=step("send ${nodes.draft.output}", when="nodes.approve.output.ok"),
)


def one_step(content="${input.n}", **fields):
    """One call is expected to take a second, and at p95 two."""
    ask = model_step(content, estimate={"p50": "1s", "p95": "2s"})
    return {"name": "ask", "nodes": {"ask": ask | fields}}


def spoil(*endings):
    """Echoes, except that `polish` gets an answer that is rejected where its prompt has one of these endings."""

    def respond(call):
        spoiled = call.last_message.startswith("polish") and call.last_message.endswith(endings)
        return "no" if spoiled else f"echo: {call.last_message}"

    return respond


def with_window(config, window):
    """The configuration with one more window, at the prices of 24h."""
    for product in config["products"].values():
        product["prices"][window] = product["prices"]["24h"]
    windows = {"24h": {"tier": "standard"}, "7d": {"tier": "remnant"}, window: {"tier": "standard"}}
    return config | {"windows": windows}


def start(api, document, inputs, window="24h"):
    return api.submit(api.publish(document)["name"], inputs, window)


def submit(api, count, window="24h", document=None):
    """Starts `one_step`, or a variant of it, on the numbers below `count`."""
    return start(api, document or one_step(), [{"n": n} for n in range(count)], window)


def answers(api, batch):
    assert api.wait(batch)["status"] == "succeeded"
    return [line["nodes"]["ask"]["body"] for line in api.output(batch)]


def await_hold(api, batch, reason):
    def hold():
        return next((hold for hold in api.run_set(batch)["holds"] if hold["reason"] == reason), None)

    return eventually(hold, lambda: f"a hold for {reason} in {api.run_set(batch)}")


def await_counts(api, subject, **counts):
    """Gives the run set once its runs stand like this."""

    def reached():
        run_set = api.run_set(subject)
        return run_set if run_set["counts"] == counts else None

    return eventually(reached, lambda: f"{counts} in {api.run_set(subject)}")


def said(line):
    """What the step `say` gave, from a run's output line."""
    return line["nodes"]["say"]["body"]


def nodes_of(run):
    return {node["node_key"]: node for node in run["nodes"]}


def set_path(subject, rest=""):
    return run_set_path(subject) + rest
