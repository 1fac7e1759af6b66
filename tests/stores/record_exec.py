"""Writes the state directory of several `otiumctl exec` commands, and what they gave, for later versions to open.

    OTIUM_BIN=build/bin PYTHONPATH=tests/e2e python tests/stores/record_exec.py tests/stores/v3-exec

Record one when a release changes the format. Never record over an old one.
"""

import json
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from pathlib import Path

from exec_jobs import record_jobs

from harness import eventually, openai_error, program
from harness.programs import environment
from recorded_exec import mock_at_the_recorded_port, prepare, request_of, run

WORKFLOW = """\
name: study
input:
  schema: { type: object, properties: { text: { type: string }, parts: { type: array, items: { type: string } } } }
nodes:
  label:
    target: { product: otium-small }
    body: { temperature: 0, messages: [{ role: user, content: "label ${input.text}" }] }
  sample:
    target: { product: otium-small }
    body: { temperature: 1, messages: [{ role: user, content: "sample ${input.text}" }] }
  parts:
    for_each: { in: input.parts, max: 3 }
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "part ${each.value} of ${input.text}" }] }
  check:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "check ${input.text}" }] }
    output:
      validators: [{ type: regex, pattern: ^ok }]
      on_invalid: { retry: 2, feedback: true }
  stock:
    tool: { endpoint: shop, name: stock, args: { text: "${input.text}" } }
  reply:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "reply to ${nodes.sample.output}" }] }
  total:
    scope: set
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "total ${set.nodes.reply.outputs}" }] }
"""
EDITED = WORKFLOW.replace("reply to", "answer")

NAMED = """\
custom_id,text,parts
plain,plain,"[""nut"",""nut"",""bolt""]"
fussy,fussy,[]
hopeless,hopeless,[]
twin-1,twin,"[""nut""]"
twin-2,twin,"[""nut""]"
twin-3,twin,"[""nut""]"
"""
UNNAMED = "text,parts\nsame,[]\nother,[]\nsame,[]\nsame,[]\n"
GROWN = NAMED + 'late,late,"[""nut"",""washer""]"\nlate-fussy,late fussy,[]\n'

# In the order in which they run. The last is interrupted.
COMMANDS = {
    "another_model": (WORKFLOW, NAMED, "--model", "old"),
    "no_model": (WORKFLOW, NAMED),
    "sample": (WORKFLOW, NAMED, "--model", "small", "--limit", "2"),
    "whole": (WORKFLOW, NAMED, "--model", "small"),
    "rows_without_ids": (WORKFLOW, UNNAMED, "--model", "small"),
    "edited": (EDITED, NAMED, "--model", "small"),
    "interrupted": (EDITED, GROWN, "--model", "small"),
}


def goes_unanswered(request):
    """One step with a step after it, one element of a list, and the retry that follows a rejected answer."""
    unanswered = ("small: sample late", "small: part washer of late")
    return request in unanswered or request.startswith("small: check late fussy\n")


def interrupt(command, folder, mock):
    """Presses Ctrl-C when every call but three has its answer, and gives those three."""
    respond, stopped, unanswered = mock.respond, threading.Event(), []

    def respond_or_wait(call):
        if not goes_unanswered(request_of(call)):
            return respond(call)
        unanswered.append(request_of(call))
        stopped.wait()
        return openai_error(503)

    mock.respond = respond_or_wait
    words = [program("otiumctl"), *prepare(command, folder)]
    with subprocess.Popen(words, cwd=folder, env=environment()) as process:
        eventually(lambda: len(unanswered) == 3)
        time.sleep(3)  # for the other calls
        process.send_signal(signal.SIGINT)
        time.sleep(0.5)
        stopped.set()
        assert process.wait() == 130
    return sorted(unanswered)


def record(destination):
    destination.mkdir()
    commands, answered = {}, []
    with tempfile.TemporaryDirectory() as scratch, mock_at_the_recorded_port("old-") as mock:
        folder, respond = Path(scratch), mock.respond

        def respond_and_note(call):
            answer = respond(call)
            answered.append([request_of(call), answer])
            return answer

        mock.respond = respond_and_note
        for name, (workflow, items, *options) in COMMANDS.items():
            command = commands[name] = {"workflow": workflow, "items": items, "options": options}
            if name == "interrupted":
                command["unanswered"] = interrupt(command, folder, mock)
            else:
                command["status"], command["results"] = run(command, folder)
        jobs = record_jobs(folder, mock)
        with tarfile.open(destination / "jobs.tar.xz", "w:xz") as archive:
            archive.add(folder / "states", "states")
        (destination / "jobs.json").write_text(json.dumps(jobs, indent=1) + "\n")
        with tarfile.open(destination / "state.tar.xz", "w:xz") as archive:
            archive.add(folder / "state", "state")
    history = {"commands": commands, "answered": answered}
    (destination / "history.json").write_text(json.dumps(history, indent=1) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
