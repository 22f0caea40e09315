"""Puts one mark on one item, and believes it only when it can be read back."""

from contextlib import suppress

from feedback_sweep.model.errors import MarkRefused, RateLimited, Unavailable
from feedback_sweep.model.item import MAX_MARK_FAILURES, Item, MarkFailure
from feedback_sweep.ports import Source
from feedback_sweep.storage.lease import Writer


def mark(source: Source, item: Item, name: str, writer: Writer, *, may_be_marked: bool) -> None:
    """`may_be_marked`: an earlier attempt may have landed unrecorded, so look before writing."""
    if may_be_marked and source.has_mark(item, name):
        return
    writer.confirm()
    try:
        source.add_mark(item, name)
    except RateLimited:
        raise
    except Unavailable:
        # The write may have landed and only its reply been lost.
        with suppress(Unavailable):
            if source.has_mark(item, name):
                return
        raise
    if not source.has_mark(item, name):
        reason = f"the mark {name!r} was accepted but is not there; {source.invisible_mark_remedy}"
        raise MarkRefused(reason, scope="source")


def failure_after(earlier: MarkFailure | None, error: Exception, name: str, run_id: str) -> MarkFailure:
    """Only permanent errors count, and only once in a run. At the limit the record stops changing."""
    base = earlier if earlier and earlier.mark == name else MarkFailure(reason="", mark=name)
    if isinstance(error, MarkRefused) and base.last_run != run_id and base.runs < MAX_MARK_FAILURES:
        return MarkFailure(reason=str(error), mark=name, runs=base.runs + 1, last_run=run_id)
    return base.model_copy(update={"reason": str(error)})
