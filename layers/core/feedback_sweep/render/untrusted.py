"""Makes a stranger's text inert in Markdown."""

import re
import unicodedata
from urllib.parse import quote

# Invisible characters can hide instructions from a person and show them to a model.
_INVISIBLE = {"Cc", "Cf", "Cs", "Co"}
# Some scripts, and emoji, need joiners and selectors. After ASCII they can only hide something.
_JOINERS = "\u200c\u200d"
_NEEDLESS = re.compile("(?<![^ -~])[\u200c\u200d\ufe0f]+|[\ufe00-\ufe0e\U000e0100-\U000e01ef]")
# A code span already stops all of these from rendering. They are changed as well because an agent,
# or a tool that looks for our markers, reads the source.
_DEFUSED = (
    (re.compile("`"), "'"),
    (re.compile(r"<(?=[A-Za-z/!?@#])"), "‹"),
    (re.compile("-->"), "--›"),
    (re.compile(r"\]\("), "] ("),
    (re.compile(r"""(?<![^\s(\["'*>,;])@(?=\w)"""), "＠"),
)


def visible(text: str) -> str:
    """One line, holding nothing that a reader cannot see or that a terminal would act on."""
    line = " ".join(text.split())
    shown = "".join(each for each in line if each in _JOINERS or unicodedata.category(each) not in _INVISIBLE)
    return _NEEDLESS.sub("", shown)


def inert(text: str, limit: int = 300) -> str:
    """One bounded code span, in which nothing can form a marker, heading, link, image, mention or HTML."""
    line = visible(text).strip()
    line = line if len(line) <= limit else line[: limit - 1].rstrip() + "…"
    for pattern, replacement in _DEFUSED:
        line = pattern.sub(replacement, line)
    return f"`{line or '(empty)'}`"


def link(label: str, url: str | None) -> str | None:
    """A link to an origin. The state file may have been edited, so its addresses are checked too."""
    if url is None or len(url) > 600 or not re.match(r"https?://|mid:", url):
        return None
    return f"[{label}]({quote(url, safe=':/?&=#%@+,;~')})"
