"""Breaker: decides, before any mark is made, which items are due one."""

from feedback_sweep.model.breaker import awaits_breaker, is_due, standing_deferral
from feedback_sweep.model.config import SourceConfig
from feedback_sweep.model.cursor import is_later
from feedback_sweep.model.frontier import Frontier
from feedback_sweep.model.item import Ack, Item
from feedback_sweep.model.payloads import Step, Sweep
from feedback_sweep.model.run import Note
from feedback_sweep.ports import Home
from feedback_sweep.render.words import plural


def apply_breaker(sweep: Sweep, home: Home) -> Sweep:
    with_work = []
    for fetched in sweep.fetched:
        source = sweep.run.config.sources[fetched.source]
        items = _sort_out(source, sweep.run.config.sweep_ack_cap, home)
        passable = Frontier(items).last_passable()
        cursor_lags = passable is not None and is_later(passable.cursor, home.store.source(source.id).cursor)
        if fetched.reach != "skipped" and (cursor_lags or any(map(is_due, items))):
            with_work.append(fetched)
    return sweep.model_copy(update={"to_acknowledge": with_work, "step": Step()})


def _sort_out(source: SourceConfig, cap: int, home: Home) -> list[Item]:
    """Returns the source's watched items as they stand afterwards."""
    items = {item.key: item for item in home.store.watched(source.id)}
    unmarked = [item for item in items.values() if item.is_open and item.ack != Ack.DONE]

    def assign(chosen: list[Item], ack: Ack, **memos: bool | None) -> None:
        patches = {item.key: patch for item in chosen if (patch := item.patch(ack=ack, ack_failure=None))}
        if patches or memos:
            items.update(home.store.upsert(source.id, patches, memos=memos))

    if (deferral := standing_deferral(source)) is not None:
        assign(unmarked, deferral)
        return list(items.values())

    for receipt, keys in home.inbox.approvals(source.id).items():
        assign([items[key] for key in keys if key in items and items[key].ack == Ack.HELD], Ack.DUE)
        home.inbox.done(receipt)

    batch = [item for item in unmarked if awaits_breaker(item, source)]
    tripped = f"tripped#{source.id}"
    if len(batch) > cap or home.store.memo(tripped):
        # Setting a large batch aside takes several writes. If they are cut short, what is left must
        # not slip under the cap.
        home.store.remember({tripped: True})
        assign(batch, Ack.HELD, **{tripped: None})
    else:
        assign(batch, Ack.DUE)
    if held := sum(item.is_open and item.ack == Ack.HELD for item in items.values()):
        where = f" --stack {home.stack}" if home.stack else ""
        text = (
            f"Circuit breaker: {plural(held, 'item')} in {source.id} arrived in a batch larger than sweep_ack_cap "
            f"({cap}), and none is acknowledged. To acknowledge them: `feedback-sweep approve {source.id}{where}`"
        )
        home.log.note(Note(text=text))
    return list(items.values())
