import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.cli.driver import ON_MAC, ffmpeg
from tests.server.driver import Server

from .driver import HOSTILE_NAME, SERVED, Studio


@pytest.fixture(scope="package")
def browser():
    """Debian's Chromium, or on a Mac Playwright's own. Its microphone beeps."""
    with sync_playwright() as playwright:
        program = None if ON_MAC else shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program, args=["--use-fake-device-for-media-stream"])


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """For all the tests that leave it as usable as they found it. Its workers stay warm."""
    with Server(tmp_path_factory.mktemp("studio"), SERVED) as shared:
        shared.cli.install_starter_voice()
        yield shared.start()


@pytest.fixture
def studio(browser, server):
    with Studio(browser, server) as profile:
        yield profile


@pytest.fixture
def own_studio(browser, tmp_path):
    """With a server that the test starts."""
    with Server(tmp_path, SERVED) as own, Studio(browser, own) as profile:
        yield profile


@pytest.fixture(scope="package")
def files(tmp_path_factory):
    """A square photo, a clip of 16 frames in two seconds, one that no browser plays, and a second of sound."""
    folder = tmp_path_factory.mktemp("files")
    made = {
        "photo": folder / f"{HOSTILE_NAME}.png",
        "clip": folder / f"{HOSTILE_NAME}.mp4",
        "odd clip": folder / "odd.avi",
        "sound": folder / "sound.wav",
    }
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=200x200", "-frames:v", 1, "-update", 1, made["photo"])
    sources = ("-f", "lavfi", "-i", "testsrc2=s=64x64:r=8:d=2", "-f", "lavfi", "-i", "sine=d=2")
    ffmpeg(*sources, made["clip"])
    ffmpeg(*sources, "-c:v", "mpeg4", made["odd clip"])
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", made["sound"])
    return made
