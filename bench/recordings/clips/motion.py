"""Turns a scene's stills into frames, with a moving cursor and a spinner on top."""

import math
from collections.abc import Iterator, Mapping
from random import Random

from PIL import Image, ImageDraw

from bench.recordings.clips.scene import Scene, State

ARROW = ((0, 0), (0, 17), (4, 13), (7, 19), (10, 18), (7, 12), (12, 12))
SECONDS_PER_GESTURE = 1.5


def distinct_states(scene: Scene) -> list[State]:
    return list(dict.fromkeys(scene.state_at(frame) for frame in range(scene.seconds * scene.encoding.fps)))


def frames(scene: Scene, stills: Mapping[State, Image.Image]) -> Iterator[Image.Image]:
    scale = scene.screen.scale
    for frame in range(scene.seconds * scene.encoding.fps):
        seconds = frame / scene.encoding.fps
        image = stills[scene.state_at(frame)].copy()
        draw = ImageDraw.Draw(image)
        if scene.has_spinner:
            corners = (image.width - 48 * scale, 17 * scale, image.width - 26 * scale, 39 * scale)
            angle = seconds * 400 % 360
            draw.arc(corners, angle, angle + 270, scene.theme.accent, round(3 * scale))
        if not scene.screen.is_phone:
            x, y = _cursor_at(scene, seconds)
            draw.polygon([((x + dx) * scale, (y + dy) * scale) for dx, dy in ARROW], "black", "white")
        yield image


def _cursor_at(scene: Scene, seconds: float) -> tuple[float, float]:
    """Like a hand, it eases towards a target and rests there."""
    gesture, progress = divmod(seconds / SECONDS_PER_GESTURE, 1)
    eased = (1 - math.cos(math.pi * min(progress / 0.7, 1))) / 2
    (x0, y0), (x1, y1) = _target(scene, int(gesture)), _target(scene, int(gesture) + 1)
    return x0 + (x1 - x0) * eased, y0 + (y1 - y0) * eased


def _target(scene: Scene, gesture: int) -> tuple[float, float]:
    random = Random(f"{scene.name} {gesture}")
    return random.uniform(0.05, 0.95) * scene.screen.width, random.uniform(0.1, 0.9) * scene.screen.height
