import pytest

from .driver import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One running server for all the tests that leave it as usable as they found it. Its workers stay warm."""
    with Server(tmp_path_factory.mktemp("server")) as shared:
        shared.cli.install_starter_voice()
        yield shared.start()


@pytest.fixture
def own_server(tmp_path):
    """A server for the test to start, with options of its own."""
    with Server(tmp_path) as own:
        yield own
