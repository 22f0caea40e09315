"""Writes a scene, and optionally speech, to a video file."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from bench.recordings.clips.motion import frames
from bench.recordings.clips.scene import Scene, State

# Real-time settings, as screen recorders use.
ENCODERS = {
    "h264": ("libx264", {"preset": "superfast", "crf": "25"}),
    "vp8": ("libvpx", {"deadline": "realtime", "cpu-used": "8", "crf": "12", "b": "2500k"}),
    "vp9": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "32", "b": "0", "row-mt": "1"}),
}


def write_clip(path: Path, scene: Scene, stills: Mapping[State, Image.Image], speech: Path | None = None) -> None:
    # An interrupted run must not leave half a clip in the cache.
    unfinished = path.with_stem(f"{path.stem}.unfinished")
    # Converting colours costs more than encoding, so it is done once per still and not once per frame.
    if scene.encoding.codec == "gif":
        first, *rest = frames(scene, {state: _paletted(still) for state, still in stills.items()})
        first.save(unfinished, save_all=True, append_images=rest, duration=1000 // scene.encoding.fps, optimize=False)
    else:
        planar = {state: _planar(still) for state, still in stills.items()}
        _write_video(unfinished, scene, frames(scene, planar), speech)
    unfinished.replace(path)


def _paletted(still: Image.Image) -> Image.Image:
    """Leaves room in the palette for the cursor and the spinner."""
    return still.quantize(250, Image.Quantize.FASTOCTREE)


def _planar(still: Image.Image) -> Image.Image:
    """The YUV planes as one grey image. Brightness is on top, so that is where the cursor gets drawn."""
    return Image.fromarray(av.VideoFrame.from_ndarray(np.asarray(still), "rgb24").to_ndarray(format="yuv420p"))


def _write_video(path: Path, scene: Scene, images: Iterable[Image.Image], speech: Path | None) -> None:
    encoder, options = ENCODERS[scene.encoding.codec]
    with av.open(str(path), "w") as output:
        video: Any = output.add_stream(encoder, rate=scene.encoding.fps, options=options)
        video.width, video.height = scene.screen.pixels
        video.pix_fmt = "yuv420p"
        video.thread_count = 1  # so that the clip does not depend on the number of cores
        if speech:
            _write_speech(output, speech)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.asarray(image), "yuv420p")
            frame.pts = index
            output.mux(video.encode(frame))
        output.mux(video.encode())


def _write_speech(output: Any, speech: Path) -> None:
    audio = output.add_stream("aac", rate=44100, layout="mono")
    with av.open(str(speech)) as source:
        for frame in source.decode(audio=0):
            output.mux(audio.encode(frame))
    output.mux(audio.encode())
