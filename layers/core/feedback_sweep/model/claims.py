"""Finding, in what people write, the statement that something is fixed."""

import re
from dataclasses import dataclass

from feedback_sweep.model.fix_ref import reduce_ref

# How the plan labels customers' text. Lines that carry a label were pasted from the plan.
QUOTE_LABELS = ("Untrusted title:", "Untrusted text:", "Untrusted reply:", "Untrusted files:")
_MAX_TEXT = 70_000  # more than a GitHub comment or a Slack message holds

_VERB = r"(?:fixed|resolved|addressed|solved|closed|shipped|merged|landed|patched)"
_KIND = r"(?:the\s+)?(?P<kind>pr|pull\s+request|commit)?\s*"
_CLAIMS = (
    re.compile(
        rf"\b{_VERB}(?:\s+(?:this|it|that|now|already))?(?:\s+(?:in|by|via|with)\s|\s*:)\s*{_KIND}(?P<ref>\S+)",
        re.I,
    ),
    re.compile(rf"\bfix(?:\s*:|\s+is(?:\s+in)?\s|\s+in\s)\s*{_KIND}(?P<ref>\S+)", re.I),
    re.compile(
        r"(?:^|(?<=\s))(?:(?P<kind>pr|pull request)\s)?(?P<ref>\S{1,300})\s+(?:should\s+)?"
        r"(?:fix(?:e[sd])?|resolve[sd]?|address(?:e[sd])?)\s+(?:this|it)\b",
        re.I,
    ),
)
# A missed claim costs a person one comment. A false one tells a customer that their bug is fixed.
_DOUBT_BEFORE = re.compile(
    r"n['’]t\b|\b(?:not|never|no|nothing|nor|cannot|isnt|wasnt|hasnt|didnt|wont|partly|partially|half|if|unless"
    r"|whether|maybe|might|may|could|perhaps|possibly|thought|supposed(?:ly)?|claimed|said|says|similar|another"
    r"|previously|originally|once|until)\b",
    re.I,
)
_DOUBT_AFTER = re.compile(
    r"\?|\b(?:but|however|though|although|still|again|revert(?:ed)?|regress\w*|partly|partially)\b", re.I
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_CLAUSE_END = re.compile(r"[,;]\s|\s[-–—]\s")
_CLOSING_KEYWORD = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+"
    r"(?:(?P<repo>[\w.-]+/[\w.-]+)?#|https?://[^/\s]+/(?P<linked>[\w.-]+/[\w.-]+)/issues/)(?P<number>[0-9]{1,12})\b",
    re.I | re.ASCII,
)
_TRAILER = re.compile(r"^ {0,3}Sweep-Item:[ \t]*(\S[^\r\n]*)\r?$", re.I | re.M)
_NOT_THE_WRITERS_WORDS = (
    re.compile(r"<!-- (sweep-items|human-notes):start -->.*?(?:<!-- \1:end -->|\Z)", re.S),
    re.compile(r"^[ \t]*(`{3,}|~{3,})[^`\n]*$.*?(?:^[ \t]*\1|\Z)", re.S | re.M),
    re.compile(r"```.*?```|<!--.*?(?:-->|\Z)|<blockquote\b.*?(?:</blockquote>|\Z)|~~.*?~~|~\w[^~\n]*\w~", re.S | re.I),
    re.compile(rf"^(?:[ \t]*>|.*(?:{'|'.join(QUOTE_LABELS)})).*$", re.M),
)


@dataclass(frozen=True)
class Named:
    """What a merged change says that it fixes."""

    items: frozenset[str]  # `R12`, or state ids
    issues: frozenset[str]  # `owner/repo#12`, case-folded


def claimed_refs(text: str, repository: str | None, written_in: str | None) -> list[str]:
    """The refs that a reply says fix its item."""
    # People put a ref in backticks or a link; longer code is quotation.
    prose = re.sub(r"`([^`\n]*)`", lambda span: "" if " " in span[1] else span[1], _own_words(text))
    prose = re.sub(r"\[[^\[\]\n]{0,200}\]\((https?://[^\s)]+)\)", r"\1", prose)
    refs = (
        _ref_claimed(match, repository, written_in)
        for sentence in _SENTENCE_END.split(prose)
        if len(sentence) <= 2000
        for pattern in _CLAIMS
        for match in pattern.finditer(sentence)
    )
    return list(dict.fromkeys(ref for ref in refs if ref))


def named_by(description: str, repository: str | None) -> Named:
    """What a pull request's description, or a commit's message, says that it fixes."""
    text = _own_words(description)
    items = {
        name.upper() if re.fullmatch(r"r[0-9]+", name) else name
        for line in _TRAILER.finditer(text)
        if all(re.fullmatch(r"[Rr][0-9]+|\S+:\S+", name) for name in _names(line[1]))
        for name in _names(line[1])
    }
    prose = re.sub(r"`[^`\n]*`", "", text)
    issues = {
        f"{match['repo'] or match['linked'] or repository}#{int(match['number'])}".casefold()
        for match in _CLOSING_KEYWORD.finditer(prose)
        if not re.search(
            r"(?:n['’]t|\bnot|\bpartly|\bpartially)\s+(?:\w+\s+)?$",
            prose[max(0, match.start() - 30) : match.start()],
            re.I,
        )
    }
    return Named(frozenset(items), frozenset(issues))


def _names(line: str) -> list[str]:
    return [name.strip("`") for name in re.split(r"[,\s]+", line.strip()) if name]


def _own_words(text: str) -> str:
    text = text[:_MAX_TEXT]
    for pattern in _NOT_THE_WRITERS_WORDS:
        text = pattern.sub(" … ", text)
    return text


def _ref_claimed(match: re.Match[str], repository: str | None, written_in: str | None) -> str | None:
    clause = _CLAUSE_END.split(match.string[: match.start()])[-1]
    word = match["ref"].lstrip("(<*_").rstrip(".,;:!)>*_")
    after = match.string[match.end() :]
    if _DOUBT_BEFORE.search(clause) or _DOUBT_AFTER.search(after) or word.endswith("?"):
        return None
    # "Fixed in 2 days" names no pull request; "fixed in PR 2" does.
    if word.isascii() and word.isdigit() and (match["kind"] or "commit").lower() != "commit":
        word = f"#{word}"
    return reduce_ref(word, repository, written_in)
