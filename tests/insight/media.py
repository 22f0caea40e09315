"""Draws and encodes the files that the analyzer's tests read."""

import io
import json
import shutil
import subprocess
import zipfile
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from feedback_sweep_insight.models import models_present
from tests.support.requirements import missing

ERROR = "Upload failed: the disk is full (E_507)"
CODECS = {
    "mp4": ("libx264", "yuv420p", {"preset": "ultrafast"}),
    "mov": ("libx264", "yuv420p", {"preset": "ultrafast"}),
    "webm": ("libvpx", "yuv420p", {"deadline": "realtime", "b": "2M"}),
    "gif": ("gif", "rgb8", {}),
}


def page(*error_lines, path="/files", size=(800, 480), scale=1, dark=False, scroll=0):
    """An app with a menu entry and table cells that mention errors, and perhaps a real one."""
    paper, ink = ("#15171c", "#d8dae0") if dark else ("white", "#222222")
    image = Image.new("RGB", (size[0] * scale, size[1] * scale), paper)
    draw = ImageDraw.Draw(image)

    def write(x, y, text, points=15, colour=ink):
        draw.text((x * scale, y * scale), text, colour, ImageFont.load_default(points * scale))

    write(20, 8, f"app.example.test{path}?token=secret")
    write(20, 50, "Documents", 26)
    write(20, 110, "Error logs")
    for row in range(5):
        for column, cell in enumerate((f"DOC-{row + scroll}", "Quarterly report", "Failed")):
            write(160 + 170 * column, 110 + 40 * row - scroll, cell)
    if error_lines:
        draw.rectangle([edge * scale for edge in (20, 370, 370, 392 + 21 * len(error_lines))], "#c62828")
    for index, line in enumerate(error_lines):
        write(36, 381 + 21 * index, line, colour="white")
    return image


def video(path, scenes, container="mp4", *, rate=10, options=None, sparse=False, speech=None, rotation=0):
    """Scenes are (seconds, image). A sparse video has one frame for each, as screen recorders write."""
    codec, pixel_format, codec_options = CODECS[container]
    with av.open(str(path), "w", format=container, options=options or {}) as output:
        stream = output.add_stream(codec, rate=rate, options=codec_options)
        stream.width, stream.height = scenes[0][1].size
        stream.pix_fmt = pixel_format
        if rotation:
            stream.set_display_rotation(rotation)
        if speech is not None:
            _write_sound(output, "aac", speech)
        tick = 0
        for seconds, image in scenes:
            frame = av.VideoFrame.from_image(image).reformat(format=pixel_format)
            for step in range(1 if sparse else round(seconds * rate)):
                frame.pts, frame.time_base = tick + step, Fraction(1, rate)
                output.mux(stream.encode(frame))
            tick += round(seconds * rate)
        output.mux(stream.encode())
    return path


def audio(path, samples, container):
    with av.open(str(path), "w", format=container) as output:
        codec = {"ipod": "aac", "mp3": "libmp3lame", "wav": "pcm_s16le", "webm": "libopus", "ogg": "libopus"}[container]
        _write_sound(output, codec, samples)
    return path


def silence(seconds):
    return np.zeros(22_050 * seconds, np.int16)


def spoken(text, voice="en-us"):
    if not shutil.which("espeak-ng"):
        missing("espeak-ng")
    command = ["espeak-ng", "--stdout", "-s", "145", "-v", voice, text]
    wav = subprocess.run(command, check=True, capture_output=True).stdout
    return np.concatenate([np.frombuffer(wav[44:], np.int16), silence(1)])


def need_whisper():
    if not models_present():
        missing("Whisper: python -m feedback_sweep_insight.models")


def archive(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as output:
        for name, content in members.items():
            output.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return path


def opened(jpeg):
    return Image.open(io.BytesIO(jpeg), formats=["JPEG"])


def _write_sound(output, codec, samples):
    stream = output.add_stream(codec, rate=48_000, layout="mono")
    frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts = 22_050, 0
    output.mux([*stream.encode(frame), *stream.encode()])
