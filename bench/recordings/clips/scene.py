"""The description of one clip, from which both renderers and the scorer work."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Layout = Literal["dashboard", "table", "form"]
Style = Literal["toast", "banner", "modal", "inline"]

MESSAGE_SECONDS = 1
MOTION_STEPS = 4
STEP_SECONDS = 0.15
SCROLL_PER_STEP = 35


class Screen(NamedTuple):
    """Width and height are in CSS pixels; the video is `scale` times larger."""

    name: str
    width: int
    height: int
    scale: float

    @property
    def pixels(self) -> tuple[int, int]:
        return round(self.width * self.scale), round(self.height * self.scale)

    @property
    def is_phone(self) -> bool:
        return self.height > self.width


class Theme(NamedTuple):
    name: str
    page: str
    panel: str
    line: str
    text: str
    muted: str
    accent: str
    bad: str
    good: str


class Encoding(NamedTuple):
    codec: str
    container: str
    fps: int


@dataclass(frozen=True)
class Page:
    layout: Layout
    title: str
    metrics: tuple[tuple[str, str], ...]
    bars: tuple[int, ...]
    rows: tuple[tuple[str, str, str, str], ...]  # number, customer, amount, status
    fields: tuple[tuple[str, str], ...]  # the second is typed into, and carries an inline error


@dataclass(frozen=True)
class Message:
    text: str
    is_error: bool
    at: float
    style: Style
    vertical: Literal["top", "bottom"]
    horizontal: Literal["left", "center", "right"]
    fill: str
    ink: str
    size: int


class State(NamedTuple):
    """Everything that a renderer draws differently from one frame to the next."""

    page: Page
    step: int  # how far the scrolling or typing has got
    message: Message | None

    @property
    def scroll(self) -> int:
        return 0 if self.page.layout == "form" else self.step * SCROLL_PER_STEP

    @property
    def fields(self) -> list[tuple[str, str]]:
        first, (label, value), *rest = self.page.fields
        return [first, (label, value[: len(value) * self.step // MOTION_STEPS]), *rest]


@dataclass(frozen=True)
class Scene:
    name: str
    seconds: int
    in_browser: bool
    screen: Screen
    theme: Theme
    font: str
    encoding: Encoding
    product: str
    menu: tuple[str, ...]
    page: Page
    next_page: Page | None  # replaces `page` at the moment the message appears
    message: Message
    motion_at: float
    has_spinner: bool

    def state_at(self, frame: int) -> State:
        # Counted in frames, so that rounding never makes the message a frame longer or shorter.
        fps = self.encoding.fps
        since_message = frame - round(self.message.at * fps)
        message = self.message if 0 <= since_message < MESSAGE_SECONDS * fps else None
        if self.next_page and since_message >= 0:
            return State(self.next_page, MOTION_STEPS if self.next_page.layout == "form" else 0, message)
        step = int((frame / fps - self.motion_at) / STEP_SECONDS)
        return State(self.page, min(max(step, 0), MOTION_STEPS), message)
