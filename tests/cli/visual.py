"""Running the verbs that make clips and images, and looking at what they make."""

import json
import subprocess

from driver import ffmpeg


def make(kinevox, *arguments, status=0, **options):
    """The report, with the command's stderr under "stderr"."""
    result = kinevox.run(*arguments, "--json", "--seed", "1", status=status, **options)
    return json.loads(result.stdout) | {"stderr": result.stderr}


def contents(kinevox):
    return {path.name: path.read_bytes() for path in kinevox.folder.iterdir() if path.is_file()}


def refused(kinevox, *arguments, **options):
    """The error of a command that must leave every file as it was."""
    before = contents(kinevox)
    error = make(kinevox, *arguments, status=2, **options)["error"]
    assert contents(kinevox) == before
    return error


def pixels(kinevox, report):
    return ffmpeg("-i", kinevox.folder / report["output"], "-f", "rawvideo", "-pix_fmt", "rgb24", "-")


def probe(path):
    command = ["ffprobe", "-v", "error", "-of", "json", "-count_frames", "-show_streams", "-show_format", path]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def photo(kinevox, name, size, source="testsrc"):
    ffmpeg("-f", "lavfi", "-i", f"{source}=s={size}", "-frames:v", "1", kinevox.root / name)
    return kinevox.root / name


def clip(path):
    """One second of 64x64, with sound."""
    ffmpeg(
        "-f", "lavfi", "-i", "testsrc=s=64x64:r=24:d=1", "-f", "lavfi", "-i", "sine=d=1", "-pix_fmt", "yuv420p", path
    )
    return path
