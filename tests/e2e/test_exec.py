"""`otiumctl exec`: from a table to results with no server, paying once for each step."""

import csv
import json
import signal
import subprocess
import threading
from contextlib import contextmanager

import pytest

from harness import SHARED, backend_config, eventually, openai_error, otiumctl, program
from harness.programs import environment

WORKFLOW = """\
name: triage
input:
  schema: { type: object, required: [text], properties: { text: { type: string }, stars: { type: integer } } }
assets: { tone: {} }
nodes:
  sort:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "Sort: ${input.text}" }] }
    output:
      validators:
        - { type: json_schema, schema: { type: object, required: [topic], properties: { topic: { type: string } } } }
  reply:
    target: { product: otium-small }
    body:
      messages:
        - { role: system, content: "${assets.tone}" }
        - { role: user, content: "Reply about ${nodes.sort.output.topic}: ${input.text}" }
"""


def answer(call):
    return {"topic": "cards"} if call.last_message.startswith("Sort") else f"Re: {call.last_message[19:]}"


class Job:
    def __init__(self, folder, backend):
        self.folder = folder
        self.backend = backend
        self.options = ["--backend", backend.url, "--model", "small"]
        backend.respond = answer
        self.write("triage.yaml", WORKFLOW)
        self.write("assets.yaml", "tone: Be warm.\n")
        self.rows("a", "b", "c")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def rows(self, *texts):
        self.write("in.csv", "".join(f"{text}\n" for text in ("text", *texts)))

    def words(self, *more):
        return ["exec", "triage.yaml", "in.csv", "--assets", "assets.yaml", *self.options, *more]

    def run(self, *more, status=0):
        """Gives what it said. The backend then holds the calls of this run alone."""
        self.backend.calls.clear()
        return otiumctl(*self.words("--out", "out.csv", *more), cwd=self.folder, status=status).stderr

    @contextmanager
    def running(self, *more):
        command = [program("otiumctl"), *self.words("--out", "out.csv", *more)]
        with (
            (self.folder / "said").open("w") as said,
            subprocess.Popen(command, cwd=self.folder, stderr=said, env=environment()) as process,
        ):
            try:
                yield process
            finally:
                process.kill()

    def stop_after(self, answers, number=signal.SIGINT):
        """Stops a run that has had this many answers, and gives its exit status."""
        stopped = threading.Event()

        def respond(call):
            if len(self.backend.calls) > answers:
                stopped.wait()
                return openai_error(503)
            return answer(call)

        self.backend.respond = respond
        with self.running("--max-in-flight", "1") as process:
            self.backend.await_calls(answers + 1)
            process.send_signal(number)
            stopped.set()
            status = process.wait()
        self.backend.respond = answer
        return status

    @property
    def prompts(self):
        return sorted(call.last_message for call in self.backend.calls)

    @property
    def results(self):
        with (self.folder / "out.csv").open(newline="") as table:
            return list(csv.DictReader(table))


@pytest.fixture
def job(tmp_path, backend):
    return Job(tmp_path, backend)


def test_a_table_goes_in_and_a_row_for_each_item_comes_out(job):
    job.write("in.csv", 'March\n\nText;Stars;Code\n"two\nlines";5;007\n;;\nb;many;008\n=1+1;;009\n')
    said = job.run(status=1)

    assert [list(row.values()) for row in job.results] == [
        ["1", "two\nlines", "5", "007", "cards", "Re: two\nlines", "succeeded", ""],
        ["2", "b", "many", "008", "", "", "failed", 'row 6, column "Stars": "many" is not a number'],
        ["3", "'=1+1", "", "009", "cards", "Re: =1+1", "succeeded", ""],
    ]
    assert list(job.results[0])[4:] == ["sort.topic", "reply", "status", "error"]
    assert "3 items: 2 succeeded, 1 failed" in said
    assert "400 in (0% cached), 40 out" in said
    assert len(job.backend.calls) == 4


def test_results_go_to_standard_output_as_lines(job):
    lines = otiumctl(*job.words(), cwd=job.folder).stdout.splitlines()
    assert [json.loads(line)["nodes"]["reply"]["body"] for line in lines] == ["Re: a", "Re: b", "Re: c"]


def test_the_same_command_again_spends_nothing(job):
    job.run()
    first = job.results
    assert "nothing has changed" in job.run()
    assert (job.prompts, job.results) == ([], first)


def test_only_what_changed_is_paid_for(job):
    job.run()
    replies = [f"Reply about cards: {text}" for text in "abc"]

    job.write("assets.yaml", "tone: Be brief.\n")
    assert "3 steps carried over" in job.run()
    assert job.prompts == replies

    job.write("triage.yaml", WORKFLOW.replace("Reply about", "Write about"))
    job.run()
    assert job.prompts == [reply.replace("Reply", "Write") for reply in replies]

    job.rows("new", "a", "c")  # every row's number moves
    job.run()
    assert job.prompts == ["Sort: new", "Write about cards: new"]
    assert [row["reply"] for row in job.results] == ["Re: new", "Re: a", "Re: c"]


def test_a_sample_counts_towards_the_whole(job):
    job.run("--limit", "1")
    assert [row["text"] for row in job.results] == ["a"]
    job.run()
    assert len(job.prompts) == 4


def test_another_models_answers_are_never_reused(job):
    real = job.options
    job.options = ["--backend", "simulated"]
    assert "placeholders" in job.run()
    job.options = real
    assert "another model" in job.run()
    assert [row["reply"] for row in job.results] == ["Re: a", "Re: b", "Re: c"]


def test_ctrl_c_keeps_everything_and_the_same_command_resumes(job):
    job.rows(*range(20))
    assert job.stop_after(15) == 130
    assert "the same command resumes" in (job.folder / "said").read_text()
    assert not (job.folder / "out.csv").exists()

    assert "resuming" in job.run()
    assert len(job.prompts) == 40 - 15
    assert [row["reply"] for row in job.results] == [f"Re: {n}" for n in range(20)]


def test_it_resumes_after_a_kill(job):
    job.rows(*range(20))
    job.stop_after(15, signal.SIGKILL)
    job.run()
    assert len(job.prompts) < 40
    assert [row["reply"] for row in job.results] == [f"Re: {n}" for n in range(20)]


def test_an_edit_after_ctrl_c_pays_for_nothing_that_was_abandoned(job):
    job.rows(*range(20))
    job.stop_after(15)
    sorted_before = sum(call.last_message.startswith("Sort") for call in job.backend.calls[:15])

    job.write("triage.yaml", WORKFLOW.replace("Reply about", "Write about"))
    job.run()
    assert [prompt[:4] for prompt in job.prompts] == ["Sort"] * (20 - sorted_before) + ["Writ"] * 20


def test_a_refused_call_is_tried_again_and_a_rejected_answer_is_not(job):
    faults = {"Sort: a": "no JSON", "Reply about cards: b": openai_error(400, "not today")}
    job.backend.respond = lambda call: faults.get(call.last_message) or answer(call)
    said = job.run(status=1)
    assert "1 at sort: invalid_output; for example item 1" in said
    assert "1 at reply: backend_refused; for example item 2" in said
    assert "not today" in job.results[1]["error"]

    faults.clear()
    job.run(status=1)
    assert job.prompts == ["Reply about cards: b"]
    assert [row["status"] for row in job.results] == ["failed", "succeeded", "succeeded"]


def test_a_dry_run_prices_the_real_rows_and_leaves_nothing(job):
    def estimate(status=0):
        return json.loads(otiumctl(*job.words("--dry-run", "--json"), cwd=job.folder, status=status).stdout)

    job.write("config.json", json.dumps(backend_config(job.backend.url)))
    job.options = ["--config", "config.json"]
    short = estimate()
    job.rows(*(letter * 4001 for letter in "abc"))
    assert estimate()["est_cost_p50_usd"] == pytest.approx(short["est_cost_p50_usd"] + 6 * 0.001, rel=0.2)
    assert job.backend.calls == []
    assert not (job.folder / ".otium").exists()

    job.run()
    job.write("assets.yaml", "tone: Be brief.\n")
    assert [step["calls"] for step in estimate()["nodes"]] == [0, 3]
    job.write("in.csv", "text,stars\na,1\nb,many\n")
    assert estimate(status=1)["invalid_inputs"] == 1


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (openai_error(401, "Incorrect API key"), "wants an API key"),
        (openai_error(404, code="model_not_found"), "has no model named"),
    ],
    ids=["key", "model"],
)
def test_a_wrong_key_or_model_stops_it_and_the_same_command_goes_on(job, refusal, cause):
    job.backend.respond = lambda call: refusal
    assert cause in job.run(status=1)
    job.backend.respond = answer
    job.run()
    assert [row["reply"] for row in job.results] == ["Re: a", "Re: b", "Re: c"]


def test_a_key_that_stops_working_shows_as_a_hold_and_a_second_exec_is_refused(job):
    job.backend.respond = lambda call: answer(call) if call is job.backend.calls[0] else openai_error(401)
    with job.running():
        eventually(lambda: "wants an API key" in (job.folder / "said").read_text(), "the hold")
        assert "another `otiumctl exec` is using .otium/triage" in job.run(status=1)


def test_lists_tools_and_set_steps(job, receiver):
    workflow = """\
name: stock
input: { schema: { type: object, properties: { parts: { type: array, items: { type: string } } } } }
nodes:
  look:
    for_each: { in: input.parts, max: 3 }
    tool: { endpoint: shop, name: stock, args: { part: "${each.value}" } }
  total:
    scope: set
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${set.nodes.look.outputs}" }] }
"""
    job.write("triage.yaml", workflow)
    job.write("in.csv", '{"parts": ["nut", "bolt"]}\n')
    receiver.respond = lambda call: len(call.json["args"]["part"])
    job.backend.respond = lambda call: "seven"
    assert "--tool shop=URL" in job.run(status=2)

    done = otiumctl(*job.words("--tool", f"shop={receiver.origin}", "--out", "out.csv"), cwd=job.folder)
    assert job.results[0]["look"] == "[3,4]"
    assert job.prompts == ['[{"custom_id":"1","output":[3,4]}]']
    assert json.loads(done.stdout)["nodes"]["total"]["body"] == "seven"


def test_a_set_step_reads_exactly_the_present_rows(job):
    def summed(*more):
        job.run(*more)
        totals = [json.loads(prompt) for prompt in job.prompts if prompt.startswith("[")]
        return [[item["output"] for item in total] for total in totals]

    total = """\
  total:
    scope: set
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${set.nodes.reply.outputs}" }] }
"""
    job.write("triage.yaml", WORKFLOW + total)
    assert summed() == [["Re: a", "Re: b", "Re: c"]]
    assert summed("--limit", "1") == [["Re: a"]]
    job.rows("c", "d")
    assert summed() == [["Re: c", "Re: d"]]
    job.write("triage.yaml", WORKFLOW + total + "description: Nothing that a step reads.\n")
    assert summed() == []


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"out.csv": "in.csv"}, 2, "would overwrite the items"),
        ({"out.csv": "missing/out.csv"}, 1, "cannot write missing/out.csv"),
        ({"in.csv": "absent.csv"}, 1, "cannot read absent.csv"),
        ({"assets.yaml": "other.yaml"}, 1, "tone"),
        ({"triage.yaml": "parks.yaml"}, 1, "only a server can take"),
    ],
)
def test_mistakes_are_refused_before_anything_is_spent(job, change, status, cause):
    job.write("other.yaml", "voice: Be warm.\n")
    job.write("parks.yaml", "name: parks\nnodes: { ask: { external: { request: { a: 1 }, timeout: 1h } } }\n")
    words = [change.get(word, word) for word in job.words("--out", "out.csv")]
    assert cause in otiumctl(*words, cwd=job.folder, status=status).stderr
    assert job.backend.calls == []


def test_banking77_goes_through_as_it_is(job):
    queries = SHARED / "data/banking77/test.csv"
    if not queries.exists():
        pytest.skip("the Banking77 data set is not here")
    (job.folder / "in.csv").write_bytes(queries.read_bytes())
    job.options = ["--backend", "simulated"]
    job.run()
    with queries.open(newline="") as table:
        assert [row["text"] for row in job.results] == [row["text"] for row in csv.DictReader(table)]
    assert {row["status"] for row in job.results} == {"succeeded"}
