"""A job that a user runs from a folder again and again, and a model whose every answer can be told apart."""

import csv
import itertools
import json
import subprocess
import threading

from flows import step
from harness import backend_config, eventually, openai_error, otiumctl, program
from harness.programs import environment


def sampling():
    """A mock's `respond` that never gives the same answer twice, so that a swapped or repeated one shows."""
    serials = itertools.count()
    return lambda call: f"{call.last_message} #{next(serials)}"


def sampled(prompt, temperature=1, **fields):
    """`step`, with a temperature."""
    plain = step(prompt, **fields)
    return plain | {"body": plain["body"] | {"temperature": temperature}}


def take_prompts(mock):
    """The prompts that the mock has had since this was last called, sorted."""
    prompts = sorted(call.last_message for call in mock.calls)
    mock.calls.clear()
    return prompts


def bodies(lines, key):
    """A step's output by custom id, for the output lines in which it succeeded."""
    nodes = {line["custom_id"]: line["nodes"].get(key, {}) for line in lines}
    return {name: node["body"] for name, node in nodes.items() if node.get("status") == "succeeded"}


class Stall:
    """Within the block the mock answers `after` calls. Later ones wait for `refuse` or the block's end, and get a 503."""

    def __init__(self, mock, after):
        self.has_begun = False
        self._mock, self._respond, self._after = mock, mock.respond, after
        self._numbers = itertools.count()
        self._refusing = threading.Event()

    def __enter__(self):
        self._mock.respond = self._respond_or_stall
        return self

    def __exit__(self, *_):
        self._mock.respond = self._respond
        self.refuse()

    def refuse(self):
        self._refusing.set()

    def _respond_or_stall(self, call):
        if next(self._numbers) < self._after:
            return self._respond(call)
        self.has_begun = True
        self._refusing.wait()
        return openai_error(503)


class Job:
    """`otiumctl exec` on `workflow` and `rows`, which a test edits between runs.

    `rows` is a list of texts, which have no ids, or a mapping of id to text.
    """

    def __init__(self, folder, backend):
        self.folder = folder
        self.backend = backend
        self.config = backend_config(backend.url)
        self.options = ["--config", "config.json"]
        self.workflow = None
        self.rows = []
        self.prompts = []  # of the last run, sorted
        backend.respond = sampling()

    def run(self, *options, status=0):
        """Gives the output lines."""
        self.backend.calls.clear()
        self.process = self._invoke(self._prepare(options), status)
        self.prompts = sorted(call.last_message for call in self.backend.calls if "messages" in call.json)
        out = self.folder / "out.jsonl"
        return list(map(json.loads, out.read_text().splitlines())) if out.exists() else []

    def interrupt(self, signal_number, after, until=lambda: True):
        """Makes one call at a time, and sends the signal once `after` are answered, unless it ends first.

        The signal also waits for `until()` to be true.
        """
        self.backend.calls.clear()
        command = [program("otiumctl"), *self._prepare(["--max-in-flight", "1"])]
        with (
            Stall(self.backend, after) as stall,
            subprocess.Popen(command, cwd=self.folder, env=environment()) as process,
        ):
            try:
                eventually(lambda: stall.has_begun or process.poll() is not None, "a call to stall")
                eventually(until, "the condition `until`")
                process.send_signal(signal_number)
                stall.refuse()
                return process.wait()
            finally:
                process.kill()

    @property
    def state_bytes(self):
        return sum(path.stat().st_size for path in (self.folder / ".otium").rglob("*") if path.is_file())

    def _prepare(self, options):
        (self.folder / "out.jsonl").unlink(missing_ok=True)
        with (self.folder / "in.csv").open("w", newline="") as table:
            if isinstance(self.rows, dict):
                csv.writer(table).writerows([("custom_id", "text"), *self.rows.items()])
            else:
                csv.writer(table).writerows([text] for text in ("text", *self.rows))
        return [*self._command(), "--out", "out.jsonl", *options]

    def _command(self):
        (self.folder / "flow.json").write_text(json.dumps(self.workflow))
        (self.folder / "config.json").write_text(json.dumps(self.config))
        return ["exec", "flow.json", "in.csv", *self.options]

    def _invoke(self, words, status):
        return otiumctl(*words, cwd=self.folder, status=status)


class ServerJob(Job):
    """The same through `otiumctl batch submit --wait`."""

    def __init__(self, folder, backend, api):
        super().__init__(folder, backend)
        self.api = api
        self.options = []

    def _command(self):
        name = self.api.publish(self.workflow)["name"]
        return ["batch", "submit", "in.csv", "--workflow", name, "--wait", *self.options]

    def _invoke(self, words, status):
        return self.api.ctl(*words, cwd=self.folder, status=status)
