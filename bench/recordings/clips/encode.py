"""Writes frames, and optionally speech, to a video file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import av
from PIL import Image

from bench.recordings.clips.scene import Scene

# Real-time settings, as screen recorders use.
ENCODERS = {
    "h264": ("libx264", {"preset": "superfast", "crf": "25"}),
    "vp8": ("libvpx", {"deadline": "realtime", "cpu-used": "8", "crf": "12", "b": "2500k"}),
    "vp9": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "32", "b": "0", "row-mt": "1"}),
}


def write_clip(path: Path, scene: Scene, frames: Iterable[Image.Image], speech: Path | None = None) -> None:
    # An interrupted run must not leave half a clip in the cache.
    unfinished = path.with_stem(f"{path.stem}.unfinished")
    if scene.encoding.codec == "gif":
        first, *rest = (frame.quantize(method=Image.Quantize.FASTOCTREE) for frame in frames)
        first.save(unfinished, save_all=True, append_images=rest, duration=1000 // scene.encoding.fps, optimize=False)
    else:
        _write_video(unfinished, scene, frames, speech)
    unfinished.replace(path)


def _write_video(path: Path, scene: Scene, frames: Iterable[Image.Image], speech: Path | None) -> None:
    encoder, options = ENCODERS[scene.encoding.codec]
    with av.open(str(path), "w") as output:
        video: Any = output.add_stream(encoder, rate=scene.encoding.fps, options=options)
        video.width, video.height = scene.screen.pixels
        video.pix_fmt = "yuv420p"
        if speech:
            _write_speech(output, speech)
        for index, image in enumerate(frames):
            frame = av.VideoFrame.from_bytes(image.tobytes("raw", "RGBX"), *image.size, format="rgba")
            frame.pts = index
            output.mux(video.encode(frame))
        output.mux(video.encode())


def _write_speech(output: Any, speech: Path) -> None:
    audio = output.add_stream("aac", rate=44100, layout="mono")
    with av.open(str(speech)) as source:
        for frame in source.decode(audio=0):
            output.mux(audio.encode(frame))
    output.mux(audio.encode())
