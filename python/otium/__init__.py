"""Runs LLM workflows over frames, tables and files, through otiumctl.

results = otium.run("triage.yaml", df, backend="http://127.0.0.1:8000/v1", model="Qwen/Qwen3-4B")
"""

from .errors import Error, Finding, Stopped, WorkflowError
from .evaluation import evaluate
from .report import Report
from .running import run, run_with_set_outputs

__all__ = [
    "Error",
    "Finding",
    "Report",
    "Stopped",
    "WorkflowError",
    "evaluate",
    "run",
    "run_with_set_outputs",
]
