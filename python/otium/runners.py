"""The two places where a job can run: in otiumctl itself, and on a server."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

lazy import yaml  # the console scripts import this module, and do not need it

from .client import Finished
from .job import Job
from .options import Document

PUBLISHED_NAME = re.compile(r"\w[\w-]*(@\w+)?")


class Runner(Protocol):
    def run(self, *flags: str) -> Finished:
        """Runs the job with its options and these flags."""

    def document(self) -> Mapping[str, Any]:
        """The workflow's keys, with every scalar as text. Call it only once otiumctl has accepted the workflow."""


def parse_workflow(text: str | bytes) -> Mapping[str, Any]:
    document: Mapping[str, Any] = yaml.load(text, yaml.CBaseLoader)
    return document


class LocalRunner:
    def __init__(self, job: Job, workflow: Document) -> None:
        self._job = job
        self._file = job.file_of(workflow, "workflow")
        # Read now, as the user may edit the file while the job runs. A missing one is for otiumctl to report.
        self._text = Path(self._file).read_bytes() if os.path.isfile(self._file) else b"{}"

    def run(self, *flags: str) -> Finished:
        return self._job.run(["exec", *flags], [self._file])

    def document(self) -> Mapping[str, Any]:
        return parse_workflow(self._text)


class ServerRunner:
    """Publishes the workflow and the job's assets, where they have changed.

    A plain name that is not a file, with or without `@VERSION`, is a workflow that the server has already.
    """

    def __init__(self, job: Job, workflow: Document) -> None:
        self._job = job
        job.options["no_reuse"] = not job.options.pop("reuse", True)
        if (
            not isinstance(workflow, str)
            or not PUBLISHED_NAME.fullmatch(workflow)
            or os.path.isfile(workflow)
        ):
            workflow = self._publish(job.file_of(workflow, "workflow"))
        self._version = json.loads(job.client.run(["workflow", "get", workflow, "--json"]).checked_output())
        if assets := job.options.pop("assets", None):
            bundle = self.document().get("asset_bundle", self._version["name"])
            job.client.run(["assets", "publish", f"--bundle={bundle}", assets]).checked_output()

    def run(self, *flags: str) -> Finished:
        return self._job.run(["batch", "submit", f"--workflow={reference_to(self._version)}", *flags])

    def document(self) -> Mapping[str, Any]:
        return parse_workflow(self._version["document"])

    def _publish(self, file: str) -> str:
        finished = self._job.client.run(["workflow", "apply", f"--file={file}", "--json"])
        self._job.raise_findings(finished, [file])
        return reference_to(json.loads(finished.checked_output())["workflows"][0]["version"])


def reference_to(version: Mapping[str, Any]) -> str:
    return f"{version['name']}@{version['version']}"
