import pytest

from tests.cli.driver import MODELS, VOICE_DESIGN
from tests.server.driver import SERVED, Server


@pytest.fixture(scope="package")
def starter(tmp_path_factory):
    """A server as it is after an install: no flags, and only the starter voice."""
    with Server(tmp_path_factory.mktemp("starter"), models={}) as server:
        server.cli.install_starter_voice()
        yield server.start()


@pytest.fixture(scope="package")
def talker(tmp_path_factory):
    """A server with every kind of model, and a reference folder."""
    root = tmp_path_factory.mktemp("talker")
    (root / "references").mkdir()
    with Server(root, SERVED | {"vibe": MODELS / "vibevoice", "design": VOICE_DESIGN}) as server:
        yield server.start("--reference-folder", root / "references")
