"""Separates what someone says from what they quote. Every pattern here must stay linear: strangers write the input."""

import re

# How the plan labels customers' text. A line that carries a label was pasted from the plan.
QUOTE_LABELS = ("Untrusted title:", "Untrusted text:", "Untrusted reply:", "Untrusted files:", "Untrusted finding:")

_QUOTATION = (
    re.compile(r"<!-- (sweep-items|human-notes):start -->.*?(?:<!-- \1:end -->|\Z)", re.S),
    re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)[^`\n]*+$.*?(?:^[ \t]*+\1|\Z)", re.S | re.M),
    re.compile(r"```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)|<blockquote\b.*?(?:</blockquote>|\Z)", re.S | re.I),
    re.compile(r"~~?\w[^~\n]{0,300}+(?<=\S)~~?"),  # struck out
    re.compile(rf"^(?:[ \t]*+>|.*(?:{'|'.join(QUOTE_LABELS)})).*$", re.M),
)


def own_words(text: str) -> str:
    for pattern in _QUOTATION:
        text = pattern.sub(" … ", text)
    return text
