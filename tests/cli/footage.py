"""Makes clips that show their own timing and colour, and reads those back, all through the ffmpeg program.

The top half of a frame is colour bars. Below are the frame's number in binary, and a strip that is white for a flash.
"""

import json
import subprocess
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from driver import TIMEOUT, ffmpeg

BARS = np.array([[191, 191, 191], [191, 191, 0], [0, 191, 191], [0, 191, 0], [191, 0, 191], [191, 0, 0], [0, 0, 191]])
BITS = 12
BEEP_SECONDS = 0.05

X264 = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "12", "-pix_fmt", "yuv420p")
MATRICES = {"bt709": "bt709", "bt601": "smpte170m"}


def draw(number, flash, size):
    width, height = size
    x = np.arange(width)
    frame = np.zeros((height, width, 3), np.uint8)
    frame[: height // 2] = BARS[x * len(BARS) // width]
    frame[height // 2 : height * 3 // 4] = 255 * (number >> (x * BITS // width) & 1)[:, None]
    frame[height * 3 // 4 :] = 255 * flash
    return frame


def frame_time(number, fps, variable):
    """A variable rate waits twice as long after every third frame."""
    return float((number + (number // 3 if variable else 0)) / Fraction(fps))


def make_clip(
    path,
    *,
    frames=48,
    fps=24,
    size=(192, 128),
    flashes=(),
    variable=False,
    rotation=0,
    channels=2,
    sample_rate=48000,
    picture_delay=0.0,
    sound_delay=0.0,
    matrix="bt709",
    full_range=False,
    codec=X264,
):
    """`size` is as shown, after `rotation` (degrees anticlockwise). Each of the frames in `flashes` has a beep.

    With no `channels` there is no sound. A delay makes that stream start late, in sync all the same. `fps` may be
    "30000/1001". `codec` is the output's arguments.
    """
    path = Path(path)
    pictures = np.stack([draw(number, number in flashes, size) for number in range(frames)])
    pictures = np.rot90(pictures, -rotation // 90, axes=(1, 2))
    inputs = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{pictures.shape[2]}x{pictures.shape[1]}"]
    inputs += ["-framerate", fps, "-i", "-"]
    if channels:
        starts = [picture_delay + frame_time(number, fps, variable) - sound_delay for number in flashes]
        gate = "+".join(f"between(t,{start},{start + BEEP_SECONDS})" for start in starts) or "0"
        wave = "|".join([f"0.5*sin(2*PI*1000*t)*({gate})"] * channels)
        seconds = picture_delay + frame_time(frames - 1, fps, variable) + float(1 / Fraction(fps)) - sound_delay
        inputs += ["-itsoffset", sound_delay, "-f", "lavfi", "-i", f"aevalsrc='{wave}':s={sample_rate}:d={seconds}"]
    levels = "pc" if full_range else "tv"
    times = f"N+{'floor(N/3)' if variable else 0}+{round(picture_delay * Fraction(fps))}"
    filters = f"setpts='{times}',scale=out_color_matrix={matrix}:out_range={levels}:flags=accurate_rnd"
    output = ["-vf", filters, "-fps_mode", "passthrough", "-colorspace", MATRICES[matrix], "-color_range", levels]
    upright = path.with_stem(f"{path.stem}-untagged") if rotation else path
    ffmpeg("-y", *inputs, *output, *codec, upright, stdin=pictures.tobytes())
    if rotation:
        if b"-display_rotation" in ffmpeg("-h", "full"):  # From FFmpeg 6 on.
            ffmpeg("-y", "-copyts", "-display_rotation", rotation, "-i", upright, "-c", "copy", path)
        else:
            ffmpeg("-y", "-copyts", "-i", upright, "-c", "copy", "-metadata:s:v", f"rotate={rotation}", path)
        upright.unlink()
    return path


@dataclass
class Clip:
    """As a player shows it. Times are in seconds from the start of the file."""

    duration: float
    picture_stream: dict  # As ffprobe gives them.
    sound_stream: dict | None
    times: list[float]
    frames: np.ndarray  # [count, height, width, 3]
    sound: np.ndarray  # [samples, channels], from the start of the file.

    @property
    def size(self):
        return self.frames.shape[2], self.frames.shape[1]

    def cells(self, row, count):
        """[frames, count, 3]: the colour in the middle of each of some equal cells, `row` of the way down."""
        width, height = self.size
        columns = ((np.arange(count) + 0.5) * width / count).astype(int)
        return self.frames[:, int(row * height), columns].astype(int)

    @property
    def numbers(self):
        """Of each frame. One that a model made has any."""
        return ((self.cells(5 / 8, BITS)[..., 1] > 127) @ (1 << np.arange(BITS))).tolist()

    @property
    def colour_errors(self):
        """For each frame, the most that any value of its bars is off."""
        return np.abs(self.cells(1 / 4, len(BARS)) - BARS).max(axis=(1, 2)).tolist()

    @property
    def flashes(self):
        """The time at which each begins."""
        lit = self.cells(7 / 8, 8).min(axis=(1, 2)) > 230
        return [self.times[i] for i in np.flatnonzero(lit & ~np.concatenate([[False], lit[:-1]]))]

    @property
    def beeps(self):
        """The time at which each loud sound begins."""
        assert self.sound_stream
        rate = int(self.sound_stream["sample_rate"])
        loud = np.flatnonzero(np.abs(self.sound[:, 0]) > 0.2)
        return (loud[np.diff(loud, prepend=-rate) > rate // 100] / rate).tolist()


def read_clip(path):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_format", "-show_streams", "-show_frames", path]
    probe = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=TIMEOUT).stdout)
    streams = {stream["codec_type"]: stream for stream in probe["streams"]}
    start = float(probe["format"]["start_time"])

    def times_of(kind):
        chosen = [frame for frame in probe["frames"] if frame["media_type"] == kind]
        return [float(frame["best_effort_timestamp_time"]) - start for frame in chosen]

    picture = streams["video"]
    width, height = picture["width"], picture["height"]
    if any(data.get("rotation", 0) % 180 for data in picture.get("side_data_list", [])):
        width, height = height, width
    exact = ("-fps_mode", "passthrough", "-enc_time_base", "1/90000", "-sws_flags", "accurate_rnd+full_chroma_int")
    pixels = ffmpeg("-i", path, *exact, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
    sound = np.zeros((0, 1), np.float32)
    if track := streams.get("audio"):
        sound = np.frombuffer(ffmpeg("-i", path, "-f", "f32le", "-"), np.float32).reshape(-1, track["channels"])
        sound = np.pad(sound, ((max(0, round(times_of("audio")[0] * int(track["sample_rate"]))), 0), (0, 0)))
    frames = np.frombuffer(pixels, np.uint8).reshape(-1, height, width, 3)
    return Clip(float(probe["format"]["duration"]), picture, track, times_of("video"), frames, sound)
