import httpx2
import openai
import pytest

from tests.cli.driver import ffmpeg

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


@pytest.fixture
def client(server):
    """OpenAI's, for the shared server."""
    with openai.OpenAI(
        base_url=f"{server.url}/v1", api_key="unused", max_retries=0, http_client=httpx2.Client(trust_env=False)
    ) as connected:
        yield connected


@pytest.fixture(scope="session")
def photo():
    return ffmpeg("-f", "lavfi", "-i", "testsrc=s=160x90", "-frames:v", "1", "-c:v", "png", "-f", "image2pipe", "-")


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    """A second at 20 frames a second, with sound, in a size that is off the model's grid."""
    path = tmp_path_factory.mktemp("footage") / "clip.mp4"
    sources = ["-f", "lavfi", "-i", "testsrc=s=100x60:r=20:d=1", "-f", "lavfi", "-i", "sine=440:d=1"]
    ffmpeg(*sources, "-pix_fmt", "yuv420p", path)
    return path.read_bytes()
