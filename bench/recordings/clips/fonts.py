"""The typefaces of the clips."""

from functools import cache

from PIL import ImageFont

FONT_FILES = {
    "Liberation Sans": "LiberationSans-Regular.ttf",
    "DejaVu Sans": "DejaVuSans.ttf",
    "DejaVu Sans Condensed": "DejaVuSansCondensed.ttf",
    "Liberation Serif": "LiberationSerif-Regular.ttf",
    "Liberation Mono": "LiberationMono-Regular.ttf",
}


@cache
def load_font(family: str, pixels: float) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.truetype(FONT_FILES[family], pixels)
    except OSError:
        raise SystemExit(f"The benchmark needs the font {family}: install the DejaVu and Liberation fonts.") from None
