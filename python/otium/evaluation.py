"""`otium.evaluate`."""

import json
from collections.abc import Sequence
from typing import Unpack

from .errors import Stopped
from .job import open_job
from .options import Document, EvaluateOptions, given
from .report import Report
from .running import Items


def evaluate(
    workflows: Document | Sequence[Document], items: Items, **options: Unpack[EvaluateOptions]
) -> Report:
    """Scores each workflow with each model on the same items, and compares each with the first.

    The workflows and the items are as for `run`, and the keywords are the flags of `otiumctl eval`.
    `expect={"intent": "category"}` holds the output of the step `intent` to the column `category`. `model`, `price`
    and `score` take a list too.

    Below `min_accuracy` it raises Stopped, whose `results` is the report. Any other limit raises Error, as the
    variants would have been scored on different rows.
    """
    if isinstance(workflows, str) or not isinstance(workflows, Sequence):
        workflows = [workflows]
    with open_job(items, given(options, EvaluateOptions.__annotations__)) as job:
        files = [job.file_of(workflow, f"workflow {number}") for number, workflow in enumerate(workflows, 1)]
        finished = job.run(["eval", "--json"], files)
    fields = json.loads(finished.output or finished.checked_output())
    for variant in fields["variants"]:
        variant["workflow"] = variant["workflow"].removeprefix(f"{job.scratch}/")
    report = Report(fields["variants"], fields["comparisons"], fields["example_prices"], fields["simulated"])
    if finished.status != 0:
        raise Stopped(finished.message, finished.status, report)
    return report
