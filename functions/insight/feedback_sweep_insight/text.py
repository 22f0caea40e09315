"""Makes text from a file fit for a finding."""

import re

from feedback_sweep_insight.limits import MAX_TEXT

# Query strings and user names in URLs hold tokens and personal data.
_QUERY = re.compile(r"(?:(/[^\s?#/]*)[?#]|\?(?=[\w%.\[\]-]+=))[^\s\"'<>)]+")
_USER = re.compile(r"(?<=://)[^\s/@]+@")
_CREDENTIAL = re.compile(
    r"""((?:password|passwd|secret|token|api[_-]?key)(?:=|": ?")|\bBearer (?=\S{12}))[^\s"',;&]+""", re.I
)
_CONTROL = re.compile(r"\x1b\[[\d;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")


def tidy(text: str, limit: int = MAX_TEXT) -> str:
    """One line of at most `limit` characters, with no query strings."""
    plain = _CREDENTIAL.sub(r"\1[REDACTED]", _CONTROL.sub("", text[: limit * 10]))
    return shorten(" ".join(_USER.sub("", _QUERY.sub(r"\1", plain)).split()), limit)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"
