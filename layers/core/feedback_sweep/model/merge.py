"""How records combine: a patch with a stored item, and a state file's copy with ours."""

from feedback_sweep.model.cursor import is_later
from feedback_sweep.model.item import EVIDENCE, Ack, Item, Record, Status


def apply_patch(record: Record, patch: Record) -> Record:
    """Replace only the keys in the patch. None removes one."""
    return {name: value for name, value in (record | patch).items() if value is not None or name not in patch}


def merge_item_copy(key: str, ours: Record | None, theirs: Record) -> Record:
    """Take in a state file's copy of an item, which may be older or newer than ours."""
    if ours is None:
        return theirs
    mine, other = Item.of(key, ours), Item.of(key, theirs)
    if other.revision >= mine.revision:
        merged = ours | theirs
    else:
        # An older copy adds only fields that we know nothing about. Those we removed stay removed.
        merged = {name: value for name, value in theirs.items() if name not in Item.model_fields} | ours

    # Whichever is newer, these facts only ever move one way.
    if proven := ours if mine.is_closed else theirs if other.is_closed else None:
        merged |= {name: proven[name] for name in EVIDENCE} | {"status": Status.CLOSED.value}
    if mine.sensitive or other.sensitive:
        merged["sensitive"] = True
    if mine.requirement:
        merged["requirement"] = mine.requirement
    if mine.ack == Ack.DONE:
        merged = apply_patch(merged, Item.of(key, merged).patch(ack=Ack.DONE, ack_failure=None))
    return merged


def merge_source_copy(ours: Record, theirs: Record) -> Record:
    """Take in a state file's copy of a source. The later cursor wins."""
    merged = theirs | ours
    if theirs.get("cursor") is not None and is_later(str(theirs["cursor"]), _text(ours.get("cursor"))):
        merged["cursor"] = theirs["cursor"]
    return merged


def _text(value: object) -> str | None:
    return None if value is None else str(value)
