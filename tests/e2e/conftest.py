"""Fixtures for the end-to-end tests. `pytest --postgres` runs them on PostgreSQL."""

import functools
import gc
import itertools
import os
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("harness")

import otium  # noqa: E402
from harness import ROOT, MockServer, Postgres, Server, backend_config, program  # noqa: E402
from harness.programs import is_inherited  # noqa: E402


def pytest_addoption(parser):
    parser.addoption(
        "--postgres", action="store_true", help="run the tests that start a server, on PostgreSQL"
    )


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keeps the garbage collector from repeatedly scanning the large libraries that every worker imports."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def uses_postgres(test):
    if test.get_closest_marker("postgres_only"):
        return True
    runs_on_both = "start_server" in test.fixturenames and not test.get_closest_marker("sqlite_only")
    return runs_on_both and test.config.getoption("postgres")


def pytest_collection_modifyitems(config, items):
    if config.getoption("postgres"):
        config.hook.pytest_deselected(items=[item for item in items if not uses_postgres(item)])
        items[:] = filter(uses_postgres, items)


@pytest.fixture(autouse=True)
def timers(request, monkeypatch):
    """Sets OTIUM_TIMERS for every program that the test starts. `@pytest.mark.timers(NAME=DURATION)` adds to it."""
    durations = {"poll_interval": "100ms"}
    if not request.node.get_closest_marker("postgres_only"):
        # Such a test has no replicas. Only another live engine can fence an engine whose lease has expired.
        durations["lease"] = "500ms"
    for marker in reversed(list(request.node.iter_markers("timers"))):  # The closest marker wins.
        durations |= marker.kwargs
    monkeypatch.setenv("OTIUM_TIMERS", ",".join(f"{name}={value}" for name, value in durations.items()))


@pytest.fixture(scope="session")
def cluster():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def postgres(cluster):
    """This test process's own cluster, which a test may stop or restart."""
    cluster.start()
    return cluster


@pytest.fixture
def start_mock():
    """start_mock([respond]) gives a running MockServer."""
    with ExitStack() as mocks:
        yield lambda *respond: mocks.enter_context(MockServer(*respond))


@pytest.fixture
def backend(start_mock):
    return start_mock()


@pytest.fixture
def receiver(start_mock):
    """A second mock, for tool calls and webhooks."""
    return start_mock()


@pytest.fixture
def start_server(request, tmp_path, start_mock):  # the mocks must outlive the servers
    """start_server(config, database=, arguments=, env=, launcher=, start=) gives a Server on a new store.

    `database=other.database` makes it a replica of `other`.
    """
    postgres = request.getfixturevalue("postgres") if uses_postgres(request.node) else None
    numbers = itertools.count()

    def start_server(config=None, *, database=None, start=True, **options):
        if postgres and not database:
            database = postgres.new_database()
        server = Server(tmp_path / f"server-{next(numbers)}", config, database=database, **options)
        servers.callback(lambda: server.process and print(server.log[-8000:]))  # shown if the test failed
        servers.callback(server.close)
        return server.start() if start else server

    with ExitStack() as servers:
        yield start_server


@pytest.fixture
def server(start_server, backend):
    """A server with `backend_config`'s products on the `backend` mock."""
    return start_server(backend_config(backend.url))


@pytest.fixture
def python_package(monkeypatch, tmp_path):
    """Has `otium`, here and in child processes, use the built programs and work in `tmp_path`."""
    programs = program("otiumctl").parent
    for name in [name for name in os.environ if not is_inherited(name)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OTIUM_BIN", str(programs))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(python_package, backend):
    """`otium.run` on the `backend` mock."""
    return functools.partial(otium.run, backend=backend.url, model="small")
