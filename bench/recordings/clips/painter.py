"""Paints a scene's state with Pillow, which is far cheaper than a browser."""

from PIL import Image

from bench.recordings.clips.canvas import Canvas
from bench.recordings.clips.scene import Message, Scene, State
from bench.recordings.clips.wording import DECOY_STATUSES

HEADER = 56
SIDEBAR = 210
LINE_HEIGHT = 1.4


def paint(scene: Scene, state: State) -> Image.Image:
    return _Painter(scene, state).paint()


class _Painter:
    def __init__(self, scene: Scene, state: State) -> None:
        self.scene, self.state = scene, state
        self.screen, self.theme = scene.screen, scene.theme
        self.canvas = Canvas(scene)
        self.left = 16 if self.screen.is_phone else SIDEBAR + 32
        self.width = self.screen.width - self.left - 16

    def paint(self) -> Image.Image:
        top = HEADER + 24 - self.state.scroll
        self.canvas.text(self.left, top, self.state.page.title, self.theme.text, 24)
        {"dashboard": self.dashboard, "table": self.table, "form": self.form}[self.state.page.layout](top + 52)
        self.navigation()
        message = self.state.message
        if message and message.style != "inline":
            {"toast": self.toast, "banner": self.banner, "modal": self.modal}[message.style](message)
        return self.canvas.image

    def navigation(self) -> None:
        canvas, theme = self.canvas, self.theme
        canvas.box(0, 0, self.screen.width, HEADER, theme.panel, theme.line)
        canvas.text(20, 17, self.scene.product, theme.accent, 19)
        if self.screen.is_phone:
            return
        address = f"app.{self.scene.product}.example/{self.state.page.title}".lower()
        canvas.box(self.left, 13, 480, 30, theme.page, radius=15)
        canvas.text(self.left + 16, 20, address, theme.muted)
        canvas.box(0, HEADER, SIDEBAR, self.screen.height, theme.panel, theme.line)
        for index, entry in enumerate(self.scene.menu):
            ink = theme.accent if entry == self.state.page.title else theme.muted
            canvas.text(24, HEADER + 26 + index * 40, entry, ink)

    def dashboard(self, top: float) -> None:
        canvas, theme, page = self.canvas, self.theme, self.state.page
        metrics = page.metrics[:2] if self.screen.is_phone else page.metrics
        pitch = (self.width + 16) / len(metrics)
        for index, (label, value) in enumerate(metrics):
            x = self.left + index * pitch
            canvas.box(x, top, pitch - 16, 90, theme.panel, theme.line, 8)
            canvas.text(x + 16, top + 16, label, theme.muted, 13)
            canvas.text(x + 16, top + 42, value, theme.text, 26)
        canvas.box(self.left, top + 106, self.width, 190, theme.panel, theme.line, 8)
        pitch = (self.width - 32) / len(page.bars)
        for index, height in enumerate(page.bars):
            canvas.box(self.left + 20 + index * pitch, top + 280 - height, pitch * 0.65, height, theme.accent)
        self.table(top + 312)

    def table(self, top: float) -> None:
        theme = self.theme
        for index, row in enumerate([("Number", "Customer", "Amount", "Status"), *self.state.page.rows]):
            y = top + index * 42
            self.canvas.box(self.left, y, self.width, 42, theme.panel, theme.line)
            cells = row[1:] if self.screen.is_phone else row
            for column, cell in enumerate(cells):
                ink = theme.bad if cell in DECOY_STATUSES else theme.text if index else theme.muted
                self.canvas.text(self.left + 12 + column * self.width / len(cells), y + 13, cell, ink, 13)

    def form(self, y: float) -> None:
        canvas, theme, message = self.canvas, self.theme, self.state.message
        width = min(self.width, 520)
        for index, (label, value) in enumerate(self.state.fields):
            error = message if index == 1 and message and message.style == "inline" else None
            canvas.text(self.left, y, label, theme.muted, 13)
            canvas.box(self.left, y + 22, width, 38, theme.panel, theme.bad if error else theme.line, 6)
            canvas.text(self.left + 12, y + 33, value, theme.text)
            if error:
                self.write(error, canvas.wrap(error.text, error.size, width), self.left, y + 66)
            y += 106
        canvas.box(self.left, y, 110, 38, theme.accent, radius=6)
        canvas.text(self.left + 36, y + 11, "Save", "#ffffff")

    def toast(self, message: Message) -> None:
        lines = self.canvas.wrap(message.text, message.size, min(self.screen.width - 100, 420))
        width = max(self.canvas.measure(line, message.size) for line in lines) + 62
        height = len(lines) * message.size * LINE_HEIGHT + 26
        spare = self.screen.width - width
        x = {"left": 16, "center": spare / 2, "right": spare - 16}[message.horizontal]
        y = HEADER + 14 if message.vertical == "top" else self.screen.height - height - 28
        self.canvas.box(x + 1, y + 3, width, height, "#00000030", radius=8)
        self.canvas.box(x, y, width, height, message.fill, radius=8)
        self.canvas.box(x + 16, y + height / 2 - 7, 14, 14, message.ink, radius=7)
        self.write(message, lines, x + 44, y + 15)

    def banner(self, message: Message) -> None:
        lines = self.canvas.wrap(message.text, message.size, self.screen.width - self.left - 24)
        height = len(lines) * message.size * LINE_HEIGHT + 24
        y = HEADER if message.vertical == "top" else self.screen.height - height
        self.canvas.box(0, y, self.screen.width, height, message.fill)
        self.write(message, lines, self.left, y + 14)

    def modal(self, message: Message) -> None:
        width = min(self.screen.width - 48, 440)
        lines = self.canvas.wrap(message.text, message.size, width - 48)
        height = len(lines) * message.size * LINE_HEIGHT + 110
        x, y = (self.screen.width - width) / 2, (self.screen.height - height) / 2
        self.canvas.box(0, 0, self.screen.width, self.screen.height, "#00000080")
        self.canvas.box(x, y, width, height, message.fill, self.theme.line, 10)
        self.write(message, lines, x + 24, y + 28)
        self.canvas.box(x + width - 104, y + height - 56, 80, 36, self.theme.accent, radius=6)
        self.canvas.text(x + width - 74, y + height - 46, "OK", "#ffffff")

    def write(self, message: Message, lines: list[str], x: float, y: float) -> None:
        for index, line in enumerate(lines):
            self.canvas.text(x, y + index * message.size * LINE_HEIGHT, line, message.ink, message.size)
