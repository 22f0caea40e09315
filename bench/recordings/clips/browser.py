"""Screenshots of a scene's states in headless Chromium."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING

from PIL import Image

from bench.recordings.clips.markup import page_html
from bench.recordings.clips.scene import Scene, State

if TYPE_CHECKING:
    from playwright.sync_api import Browser

# Without these, Chromium calls home at every start.
OFFLINE_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@contextmanager
def chromium() -> Iterator["Browser"]:
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        raise SystemExit("The benchmark renders pages with Playwright: run `pip install playwright`.") from None
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        raise SystemExit("The benchmark renders pages in Chromium: install it, with `chromium` on PATH.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable, args=OFFLINE_FLAGS) as browser,
    ):
        yield browser


def screenshots(browser: "Browser", scene: Scene, states: Sequence[State]) -> dict[State, Image.Image]:
    screen = scene.screen
    images = {}
    with browser.new_page(
        viewport={"width": screen.width, "height": screen.height}, device_scale_factor=screen.scale
    ) as page:
        for state in states:
            page.set_content(page_html(scene, state))
            images[state] = Image.open(BytesIO(page.screenshot())).convert("RGB")
    return images
