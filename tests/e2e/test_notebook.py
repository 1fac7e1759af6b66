"""Runs the notebook of docs/notebook.md in a Jupyter kernel, on a mock model."""

import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from harness import ROOT, chat_completion

EXAMPLE = ROOT / "examples/topics"
GUIDE = (ROOT / "docs/notebook.md").read_text()


def read_notebook():
    notebook = nbformat.read(EXAMPLE / "topics.ipynb", as_version=4)
    return notebook, [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_the_guide_shows_the_notebook_s_cells_and_what_they_gave():
    _, cells = read_notebook()

    assert len(cells) > 1
    assert re.findall(r"```python\n(.*?)\n```", GUIDE, re.S)[: len(cells)] == [cell.source for cell in cells]
    assert all(cell.outputs[-1].data["text/plain"] in GUIDE for cell in cells[1:])


@pytest.mark.usefixtures("python_package")
def test_the_notebook_runs_and_shows_its_progress(backend, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".otium"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    backend.respond = lambda call: chat_completion("login", delay=0.05)
    notebook, cells = read_notebook()
    cells[0].source = cells[0].source.replace("http://127.0.0.1:8000/v1", backend.url)
    shown = []

    class WatchingClient(NotebookClient):
        def process_message(self, message, *place):
            shown.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *place)

    WatchingClient(notebook).execute()

    summary, counts = (output.data["text/plain"] for output in cells[-1].outputs)
    assert "by reusing 30 answers" in summary and "80 items: 80 succeeded" in summary
    assert re.search(r"login +80", counts)
    assert any('max="80"></progress>' in markup for markup in shown)
