"""Drawing in CSS pixels on an image of any density."""

from PIL import Image, ImageDraw

from bench.recordings.clips.fonts import load_font
from bench.recordings.clips.scene import Scene


class Canvas:
    def __init__(self, scene: Scene) -> None:
        self.image = Image.new("RGB", scene.screen.pixels, scene.theme.page)
        self._draw = ImageDraw.Draw(self.image, "RGBA")
        self._scale = scene.screen.scale
        self._font = scene.font

    def box(
        self, x: float, y: float, width: float, height: float, fill: str, line: str | None = None, radius: int = 0
    ) -> None:
        corners = [round(value * self._scale) for value in (x, y, x + width, y + height)]
        self._draw.rounded_rectangle(corners, round(radius * self._scale), fill, line, round(self._scale))

    def text(self, x: float, y: float, text: str, ink: str, size: int = 14) -> None:
        self._draw.text((x * self._scale, y * self._scale), text, ink, load_font(self._font, size * self._scale))

    def measure(self, text: str, size: int) -> float:
        return load_font(self._font, size * self._scale).getlength(text) / self._scale

    def wrap(self, text: str, size: int, width: float) -> list[str]:
        lines: list[str] = []
        for word in text.split():
            if lines and self.measure(f"{lines[-1]} {word}", size) <= width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return lines
