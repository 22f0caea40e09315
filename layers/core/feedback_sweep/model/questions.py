"""What a sweep cannot decide alone, and so asks in the plan."""

from dataclasses import dataclass
from typing import Literal

from feedback_sweep.model.item import Claim, Item


@dataclass(frozen=True)
class Question:
    kind: Literal["reply_after_close", "claim_without_standing", "closed_without_fix"]
    item: Item
    claim: Claim | None = None


def questions_about(item: Item) -> list[Question]:
    if item.is_closed:
        return [Question("reply_after_close", item)] if item.reply_after_close else []
    if not item.is_open:
        return []
    asked = [Question("claim_without_standing", item, claim) for claim in item.claims if not claim.standing][-3:]
    if item.upstream == "closed" and not item.standing_claims:
        asked.append(Question("closed_without_fix", item))
    return asked
