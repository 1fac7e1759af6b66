"""What only a real server shows of the language: the requests that it sends, and the answers that it rejects."""

import json

from harness import ROOT, Reply, chat_completion, otiumctl

FINDINGS = ROOT / "src/compiler/testdata/findings"
INVOICE = (ROOT / "examples/invoice/invoice.yaml").read_text()
RIGHT = {"number": "A-17", "due": "2027-03-03", "currency": "EUR", "net": 100, "total": 119}


def test_findings_are_the_same_offline_and_over_http(server):
    for name in ["syntax", "unknown_field", "unknown_product", "duplicate_key"]:
        file = FINDINGS / f"{name}.yaml"
        offline = json.loads(otiumctl("workflow", "validate", "--json", file, status=1).stdout)
        refused = server.post("/v1/workflows", {"document": file.read_text()}, status=422)
        assert refused["diagnostics"] == offline["diagnostics"] != []


def test_a_repair_shows_the_last_verdict_and_ends_on_the_fallback(server, backend):
    backend.script(RIGHT | {"due": "soon"}, RIGHT | {"net": 200}, RIGHT)
    [line] = server.run(INVOICE, [{"text": "Invoice A-17"}])

    assert line["nodes"]["read"]["body"] == RIGHT
    first, second, third = (call.json for call in backend.calls)
    assert [first["model"], second["model"], third["model"]] == ["small", "small", "large"]
    assert list(first["response_format"]["json_schema"]["schema"]["properties"]) == list(RIGHT)
    answer, complaint = second["messages"][len(first["messages"]) :]
    assert json.loads(answer["content"])["due"] == "soon"
    assert "/due" in complaint["content"]
    assert "no larger than the total" in third["messages"][-1]["content"]
    assert len(third["messages"]) == len(second["messages"])


def test_truncated_refused_and_empty_answers_get_their_own_verdicts(server, backend):
    refusal = chat_completion(None).body
    refusal["choices"][0]["message"]["refusal"] = "I cannot help."
    backend.script(chat_completion(RIGHT, finish_reason="length"), Reply(refusal), chat_completion(None))
    [line] = server.run(INVOICE, [{"text": "Invoice A-17"}])

    assert line["nodes"]["read"]["reason"] == "invalid_output"
    attempts = server.get(f"/v1/runs/{line['run_id']}/nodes/read/attempts")["attempts"]
    assert [attempt["verdicts"][0]["code"] for attempt in attempts] == ["truncated", "refused", "empty"]
    assert "max_tokens" in attempts[0]["verdicts"][0]["expected"]


def test_a_cut_off_answer_is_kept_where_that_is_allowed(server, backend):
    step = {
        "target": {"product": "otium-small"},
        "body": {"messages": [{"role": "user", "content": "Go on."}]},
        "output": {"allow_truncated": True},
    }
    backend.script(chat_completion("<think>A story.</think>\nOnce upon", finish_reason="length"))
    [line] = server.run({"name": "story", "nodes": {"tell": step}}, [{}])
    assert line["nodes"]["tell"]["body"] == "Once upon"
