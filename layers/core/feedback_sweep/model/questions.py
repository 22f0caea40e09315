"""What a sweep cannot decide alone, and so asks in the plan."""

from dataclasses import dataclass
from typing import Literal

from feedback_sweep.model.item import Claim, Item


@dataclass(frozen=True)
class Question:
    kind: Literal["reply_after_close", "reopened_after_close", "claim_without_standing", "closed_without_fix"]
    item: Item
    claim: Claim | None = None


def questions_about(item: Item) -> list[Question]:
    if item.is_closed:
        if item.reply_after_close:
            return [Question("reply_after_close", item)]
        reopened = item.upstream == "reopened" and item.was_reopened_since(item.verified_at)
        return [Question("reopened_after_close", item)] if reopened else []
    if not item.is_open:
        return []
    asked = [Question("claim_without_standing", item, claim) for claim in item.claims if not claim.standing][-3:]
    if item.upstream == "closed" and not item.standing_claims:
        asked.append(Question("closed_without_fix", item))
    return asked
