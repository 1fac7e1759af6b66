"""Drives the built programs on loopback, for the end-to-end tests and the benchmarks."""

from .api import Api, Response, workflow_lines
from .mock import Call, MockServer, Reply, chat_completion, openai_error
from .postgres import Postgres
from .programs import ROOT, SHARED, free_port, otiumctl, program
from .server import Server, backend_config
from .waiting import SANITIZED, eventually

__all__ = [
    "ROOT",
    "SANITIZED",
    "SHARED",
    "Api",
    "Call",
    "MockServer",
    "Postgres",
    "Reply",
    "Response",
    "Server",
    "backend_config",
    "chat_completion",
    "eventually",
    "free_port",
    "openai_error",
    "otiumctl",
    "program",
    "workflow_lines",
]
