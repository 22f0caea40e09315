"""What must hold after every sweep, however it went, and what must hold once everything is healed."""

from collections import Counter

from tests.support.builders import PLAN

NOTES_START, NOTES_END = "<!-- human-notes:start -->\n", "<!-- human-notes:end -->"


def notes_in(plan):
    return plan.partition(NOTES_START)[2].partition(NOTES_END)[0]


def check_marks(model, places, sources, *, in_flight=0):
    """Replays the sources' request logs on the model. Returns how many requests repeated a mark.

    A writer deposed between its fence and its request still sends that one: `in_flight` for each source.
    """
    repeats = Counter()
    for name, place in places.items():
        config = sources.get(name)
        for handle, mark, adds in place.new_requests():
            report = model.report(name, handle)
            assert config, f"{report.key} was written to, though its source is not configured"
            assert config["approved"], f"{report.key} was written to, though its source is not approved"
            if adds and mark == config["closeout_action"]:
                assert report.may_close_at, f"{report.key} was marked fixed with no merged fix claimed with standing"
            elif adds:
                assert mark == config["ack_action"], f"{report.key} was marked {mark}, which is not configured"
            repeats[name] += adds and mark in report.marks
            assert repeats[name] <= in_flight, f"{report.key} was marked {mark} twice"
            if place.takes_writes and not report.is_deleted:
                (report.marks.add if adds else report.marks.discard)(mark)
        for report in model.live(name):
            assert place.marks(report) == report.marks, f"{report.key} has marks that no request explains"
    return repeats.total()


def check_nothing_lost(model, items):
    invented = items.keys() - {report.key for report in model.reports}
    assert not invented, f"nobody posted {invented}"
    for report in model.reports:
        if (item := items.get(report.key)) is None:
            assert not report.is_owed, f"{report.key} is lost"
            continue
        report.is_owed = True
        assert item["status"] != "source_gone" or report.is_deleted, f"{report.key} is still there, but taken as gone"
        assert item["status"] != "dismissed" or report.was_dismissed, f"nobody dismissed {report.key}"


def check_cursors(model, places, items, cursors):
    for name, place in places.items():
        if cursors.get(name) is None:
            assert name not in model.cursors, f"the cursor of {name} is lost"
            continue
        position = place.position(cursors[name])
        assert position >= model.cursors.get(name, position), f"the cursor of {name} went back"
        model.cursors[name] = position
        for report in model.live(name):
            is_passed = place.is_behind(report, position) and not report.is_optional
            assert report.key in items or not is_passed, f"the cursor is past {report.key}, which is not stored"


def check_closes(model, items):
    for report in model.reports:
        item = items.get(report.key, {})
        evidence = (item["verified_merge_sha"], item["verified_at"]) if item.get("status") == "closed" else None
        if evidence and evidence != report.evidence:
            assert evidence[0] in report.may_close_at, f"{report.key} closed with no merged fix claimed with standing"
            report.snoozed_until = None
        report.is_reopening &= evidence == report.evidence
        report.evidence = evidence


def check_numbers(model, items, requirements):
    stored = [(item["requirement"], key) for key, item in items.items() if item.get("requirement")]
    for number, key in [*stored, *((int(name[1:]), key) for name, key in requirements.items())]:
        assert model.numbers.setdefault(number, key) == key, f"R{number} was {model.numbers[number]}, and is now {key}"
    assert len(set(model.numbers.values())) == len(model.numbers), f"an item has had two numbers: {model.numbers}"


def check_notes(model, world):
    if model.notes is not None:
        assert notes_in(world.plan) == model.notes, f"the notes in {PLAN} were changed"


def check_settled(model, places, world):
    items, listed = world.items, set(world.requirements.values())
    assert world.state_file["items"] == items, "the state file is behind the store"
    for report in model.reports:
        if (item := items.get(report.key)) is None:
            continue
        config, is_closed = places[report.source].config, item["status"] == "closed"
        if report.is_deleted:
            assert report.key not in listed or report.may_have_aged_out, f"{report.key} is deleted, but in the plan"
            continue
        assert is_closed or not report.must_close, f"{report.key} is fixed, but {item['status']}"
        if is_closed or report.is_put_off:
            assert report.key not in listed, f"{report.key} is {item['status']} or snoozed, but in the plan"
        else:
            assert report.key in listed, f"{report.key} is open, but not in the plan"
        if not is_closed and item["status"] != "dismissed":
            assert config["ack_action"] in report.marks, f"{report.key} was never acknowledged"
            assert report.text in (None, item.get("body")), f"an edit of {report.key} was missed"
        if report.key in listed and not any(claim.is_firm for claim in report.claims):
            assert config["closeout_action"] not in report.marks, f"{report.key} is open, but marked fixed"
