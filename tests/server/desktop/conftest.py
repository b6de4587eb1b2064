import pytest

from tests.cli.driver import ffmpeg

from . import contract
from .driver import Desktop, files_in


@pytest.fixture(scope="package")
def desktop(tmp_path_factory):
    """One running backend, with a models folder as the application leaves it. It must leave that folder so too."""
    with Desktop(tmp_path_factory.mktemp("desktop")) as shared:
        shared.add_model("ltx-2.3").add_model("z-image-turbo", "Z-Image-Turbo").add_model("loras", "loras")
        before = files_in(shared.data)
        yield shared.start()
        shared.stop()
        assert files_in(shared.data) == before


@pytest.fixture
def fresh(tmp_path):
    """One with no models, for the test to start."""
    with Desktop(tmp_path) as own:
        yield own


@pytest.fixture(scope="package")
def source(tmp_path_factory):
    """Three seconds at 8 frames a second, with sound, under a name that a shell or a URL would spoil."""
    path = tmp_path_factory.mktemp("source") / "my clip #1 (é).mp4"
    sources = ["-f", "lavfi", "-i", "testsrc=s=128x64:r=8:d=3", "-f", "lavfi", "-i", "sine=440:d=3"]
    ffmpeg(*sources, "-pix_fmt", "yuv420p", path)
    return path


@pytest.fixture(scope="package", autouse=True)
def tally():
    """With `pytest -s`, says how much was held to the application's own files."""
    yield
    for name, document in contract.THEIR_FILES.items():
        counts = [count for (file, _), count in contract.checked.items() if file == name]
        operations = sum(len(methods) for methods in document["paths"].values())
        print(f"\n{name}: {sum(counts)} valid answers, to {len(counts)} of its {operations} operations")
