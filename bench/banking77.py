"""Real customer queries through a classify-then-reply workflow on a real model.

--csv is test.csv of BANKING77 (Casanueva et al., 2020; PolyAI; CC BY 4.0), with the columns text and category.
"""

import itertools
import json
import signal
import subprocess
from collections import Counter, defaultdict
from csv import DictReader
from pathlib import Path
from typing import Any

import local_model
from harness import Api, Call, MockServer, Reply, Server, eventually, free_port, program, workflow_lines

from .backends import serving
from .measure import NO_LIMIT, metered
from .report import Row, print_table
from .workload import user

NAME = "banking77"


def queries_by_intent(path: Path) -> dict[str, list[str]]:
    queries = defaultdict(list)
    with path.open(newline="") as table:
        for row in DictReader(table):
            queries[row["category"]].append(row["text"])
    return queries


def spread(queries: dict[str, list[str]], count: int) -> list[tuple[str, str]]:
    """The first query of every intent, then the second of each, and so on."""
    labelled = ([(intent, text) for text in texts] for intent, texts in queries.items())
    return [pair for turn in itertools.zip_longest(*labelled) for pair in turn if pair][:count]


def document(intents: list[str], length: str = "one short sentence") -> dict[str, Any]:
    def step(system: str, max_tokens: int, **output: Any) -> dict[str, Any]:
        messages = [{"role": "system", "content": system}, user("${input.text}")]
        body = {"temperature": 0, "max_tokens": max_tokens, "messages": messages}
        return {"target": {"product": "otium-small"}, "body": body, "output": output}

    schema = {"type": "object", "required": ["intent"], "properties": {"intent": {"enum": intents}}}
    classify = f"Choose the intent of a bank customer's message, from: {', '.join(intents)}. Answer in JSON."
    reply = f"You work at a bank's help desk. Reply in {length}. ${{assets.guidance[nodes.classify.output.intent]}}"
    return {
        "name": NAME,
        "input": {
            "schema": {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}
        },
        "assets": {"guidance": {"key": "intent", "on_missing": "fail"}},
        "nodes": {
            "classify": step(
                classify, 40, validators=[{"type": "json_schema", "schema": schema}], on_invalid={"retry": 1}
            ),
            "reply": step(reply, 32, allow_truncated=True),
        },
    }


def assets(intents: list[str]) -> dict[str, Any]:
    return {
        "guidance": {
            intent: f"The customer is asking about: {intent.replace('_', ' ')}." for intent in intents
        }
    }


def through_the_sdk(api: Api, texts: list[str]) -> tuple[Any, list[Any]]:
    lines = "".join(
        f"{json.dumps(line)}\n" for line in workflow_lines(NAME, [{"text": text} for text in texts])
    )
    file = api.sdk.files.create(file=("queries.jsonl", lines.encode()), purpose="batch")
    batch = api.sdk.batches.create(
        input_file_id=file.id, endpoint="/v1/chat/completions", completion_window="24h"
    )
    output_id = eventually(
        lambda: api.sdk.batches.retrieve(batch.id).output_file_id, "the batch", NO_LIMIT, 1
    )
    output = api.sdk.files.content(output_id).text
    return api.run_set(batch.to_dict()), [json.loads(line) for line in output.splitlines()]


def banking77(scratch: Path, csv: Path, items: int = 200) -> None:
    """Queries spread over BANKING77's intents, on a local model, by way of the OpenAI SDK."""
    model, queries = local_model.obtain(), queries_by_intent(csv)
    intents, texts = zip(*spread(queries, items), strict=True)
    with Server(scratch, model.config(free_port())) as server:
        server.publish_assets(NAME, assets(list(queries)))
        server.publish(document(list(queries)))
        with metered() as usage:
            run_set, lines = through_the_sdk(server, list(texts))

    answers = (line["nodes"]["classify"].get("body") for line in lines)
    right = sum(answer == {"intent": intent} for answer, intent in zip(answers, intents, strict=True))
    outcomes = Counter(f"{line['status']} ({line['outcome']})" for line in lines)
    prompt, cached = (
        sum(node[key] for node in run_set["nodes"]) for key in ("input_tokens", "cached_tokens")
    )
    figures = {
        "Model": model.name,
        "Queries": f"{len(lines)}, over {len(set(intents))} intents",
        "Outcomes": ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()),
        "Attempts": ", ".join(f"{node['attempts']} {node['node_key']}" for node in run_set["nodes"]),
        "Cached share": f"{cached / prompt:.1%} of {prompt:,} prompt tokens",
        "Right intent": f"{right / len(lines):.1%}; guessing gives {1 / len(queries):.1%}",
        "Seconds": f"{usage.seconds:.0f}",
    }
    print_table([{"": name, "Result": value} for name, value in figures.items()])


def banking77_exec(scratch: Path, csv: Path, items: int = 12) -> None:
    """The first rows of the same file through `otiumctl exec`: interrupted, resumed, repeated and edited."""
    model, port, intents = local_model.obtain(), free_port(), list(queries_by_intent(csv))
    (scratch / "assets.json").write_text(json.dumps(assets(intents)))
    options = ["--assets", "assets.json", "--state", "state", "--out", "out.csv", "--limit", str(items)]

    def forward(call: Call) -> Reply:
        response = Api(url, None).request("POST", call.path, call.json, timeout=NO_LIMIT)
        return Reply(response.body, response.status)

    def run(title: str, workflow: dict[str, Any], interrupt_at: int | None = None) -> Row:
        (scratch / "workflow.json").write_text(json.dumps(workflow))
        counter.calls.clear()
        command = [str(program("otiumctl")), "exec", "workflow.json", str(csv.resolve()), *options]
        with subprocess.Popen(
            [*command, "--backend", counter.url, "--model", model.name], cwd=scratch, stdout=2
        ) as process:
            if interrupt_at:
                eventually(
                    lambda: len(counter.calls) - counter.in_flight >= interrupt_at, "answers", NO_LIMIT
                )
                process.send_signal(signal.SIGINT)
        classify = sum("response_format" in call.json for call in counter.calls)
        return {
            model.name: title,
            "Exit": process.returncode,
            "Classify calls": classify,
            "Reply calls": len(counter.calls) - classify,
        }

    with (
        serving(model.command(port, slots=2), port, scratch / "llama.log") as url,
        MockServer(forward) as counter,
    ):
        print_table(
            [
                run(f"{items} rows, Ctrl-C after {items} answers", document(intents), interrupt_at=items),
                run("the same command", document(intents)),
                run("once more", document(intents)),
                run("after an edit to the reply's prompt", document(intents, length="ten words")),
            ]
        )
