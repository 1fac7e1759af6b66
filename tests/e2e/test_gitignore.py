"""A store and its keys stay out of a git repository that contains them."""

import subprocess

import pytest

from flows import ONE_STEP
from harness import program
from jobs import Job


@pytest.fixture
def repository(tmp_path):
    directory = tmp_path / "repository"
    subprocess.run(["git", "init", "--quiet", directory], check=True)
    return directory


def list_untracked_files(repository):
    command = ["git", "ls-files", "--others", "--exclude-standard"]
    return subprocess.run(command, cwd=repository, check=True, capture_output=True, text=True).stdout.split()


@pytest.mark.sqlite_only
def test_data_and_backup_directories_ignore_themselves(repository, start_server):
    server = start_server({"data_dir": str(repository / "data")})
    subprocess.run(
        [program("otiumd"), "backup", repository / "backup", "--data-dir", server.data_dir], check=True
    )
    assert len(list(repository.glob("*/master.key"))) == 2
    assert list_untracked_files(repository) == []


@pytest.mark.sqlite_only
def test_a_data_directory_with_the_users_files_ignores_only_the_store(repository, start_server):
    (repository / ".gitignore").write_text("*.log")
    (repository / "notes.txt").touch()
    (repository / "debug.log").touch()
    server = start_server({"data_dir": str(repository)})
    gitignore = (repository / ".gitignore").read_text()
    assert list_untracked_files(repository) == [".gitignore", "notes.txt"]

    server.kill()
    server.start()
    assert (repository / ".gitignore").read_text() == gitignore


def test_the_state_directory_of_exec_ignores_itself(repository, backend):
    job = Job(repository, backend)
    job.workflow, job.rows = ONE_STEP, ["a"]
    job.run()
    assert list_untracked_files(repository) == ["config.json", "flow.json", "in.csv", "out.jsonl"]
