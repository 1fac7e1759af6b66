"""Fetches llama.cpp and a small open model into the user's cache, once."""

import asyncio
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
import rattler

import convert

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "otium"


class Unavailable(Exception):
    """There is no real model to be had on this machine."""


@dataclass
class LocalModel:
    name: str
    weights: Path
    server: Path

    def command(self, port: int, slots: int, tokens_per_slot: int = 2048) -> list[str]:
        flags = {
            "--model": self.weights,
            "--alias": self.name,
            "--host": "127.0.0.1",
            "--port": port,
            "--parallel": slots,
            "--ctx-size": slots * tokens_per_slot,
            "--threads": min(8, len(os.sched_getaffinity(0))),  # more only wait for memory
        }
        return [str(self.server), *(str(word) for flag in flags.items() for word in flag)]

    def config(self, port: int, slots: int = 4) -> dict[str, Any]:
        """Otium starts llama-server when there is work, and stops it when there is none."""
        start = self.command(port, slots)
        pool = {
            "url": f"http://127.0.0.1:{port}/v1",
            "kind": "llama.cpp",
            "max_in_flight": slots,
            "capacity": {"driver": "process", "start": start, "startup": "60s", "idle_stop": "5s"},
        }
        made_up_prices = {"24h": {"input": 0.05, "output": 0.2}, "7d": {"input": 0.025, "output": 0.1}}
        # A model this small may repeat itself until its context is full.
        request = {"set": {"max_tokens": 120}}
        product = {"pool": "local", "model": self.name, "prices": made_up_prices, "request": request}
        return {"pools": {"local": pool}, "products": {"otium-small": product}}


def obtain() -> LocalModel:
    CACHE.mkdir(parents=True, exist_ok=True)
    try:
        server = llama_server()
        return LocalModel(*weights(), server)
    except Exception as error:  # each download library has a family of its own
        raise Unavailable(f"{type(error).__name__}: {error}") from error


def llama_server() -> Path:
    if on_path := shutil.which("llama-server"):
        return Path(on_path)
    prefix = CACHE / "llama.cpp"
    if not (prefix / "complete").exists():
        print("Installing llama.cpp from conda-forge", file=sys.stderr)
        asyncio.run(install("llama.cpp * cpu*", prefix))
        (prefix / "complete").touch()
    return prefix / "bin/llama-server"


async def install(package: str, prefix: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def weights() -> tuple[str, Path]:
    """Qwen2.5 answers better. SmolLM2 is for mirrors of the hub that carry no GGUF files."""
    name = "SmolLM2-360M-Instruct"
    converted = CACHE / f"{name}-Q8_0.gguf"
    if converted.exists():
        return name, converted
    try:
        ready_made = huggingface_hub.hf_hub_download(
            "Qwen/Qwen2.5-0.5B-Instruct-GGUF", "qwen2.5-0.5b-instruct-q8_0.gguf"
        )
        return "Qwen2.5-0.5B-Instruct", Path(ready_made)
    except OSError:
        print(f"Qwen2.5-0.5B-Instruct did not download; converting {name} instead", file=sys.stderr)
    sources = [
        huggingface_hub.hf_hub_download(f"HuggingFaceTB/{name}", file) for file in convert.SOURCE_FILES
    ]
    unfinished = converted.with_suffix(".partial")
    convert.convert(Path(sources[0]).parent, unfinished)
    return name, unfinished.rename(converted)
