"""Claims, verification and close-out."""

from datetime import timedelta

import pytest

from feedback_sweep_cli.sandbox.github.records import Author
from tests.support.builders import (
    CHANNEL,
    CUSTOMER,
    EMAIL,
    GITHUB,
    PLAN,
    SLACK,
    TEAMMATE,
    answer,
    git,
    mail,
    named,
    slack_error,
)


def statuses(world):
    return [item["status"] for _, item in sorted(world.items.items())]


def claimed(world, text, user=TEAMMATE):
    ts = world.post()
    world.post(text, user, thread_ts=ts)
    return ts


def test_only_a_fix_that_reached_the_default_branch_closes(world):
    world.configure(SLACK)
    abandoned, _ = world.merge(base="abandoned")
    still_open = world.repo.open_pull("Open, with a test merge")
    squashed, merge_sha = world.merge()
    posts = [claimed(world, f"Fixed in #{number}") for number in (abandoned, still_open, squashed)]

    report = world.sweep()

    assert statuses(world) == ["fix_pending", "fix_pending", "closed"]
    assert [world.reactions(ts) for ts in posts] == [{"eyes"}, {"eyes"}, {"eyes", "white_check_mark"}]
    closed = world.state_file["items"][f"slack:{posts[2]}"]
    assert (closed["fix_ref"], closed["verified_merge_sha"]) == (f"#{squashed}", merge_sha)
    assert (report.closed[0].verified_at, len(world.requirements)) == (closed["verified_at"], 2)
    world.assert_idle()

    world.repo.merge_pull(still_open, method="merge")
    world.sweep()
    assert statuses(world) == ["fix_pending", "closed", "closed"]


def test_commits_are_proven_by_ancestry(world):
    world.configure(SLACK)
    merged = world.repo.commit({"a.py": "a"}, "Fix")
    on_a_branch = world.repo.commit({"b.py": "b"}, "Fix", branch="feature")
    git(world.repo.path, "tag", "abc1234", merged)
    if hasattr(world, "root"):
        git(world.root, "fetch", "--tags")
    for ref in (merged[:9], f"<https://github.com/acme/app/commit/{merged}>", on_a_branch, "abc1234"):
        claimed(world, f"Fixed in {ref}")
    world.sweep()
    assert statuses(world) == ["closed", "closed", "fix_pending", "fix_pending"]
    assert {item.get("verified_merge_sha") for item in world.items.values()} == {merged, None}


def test_a_claim_without_standing_is_recorded_and_asked_about(stack):
    stack.configure(SLACK, GITHUB, EMAIL | {"teammates": ["dev@example.com"]})
    number, _ = stack.merge()
    stack.slack.add_user("UOUTSIDER", team="TOTHER")
    for user in (CUSTOMER, "UOUTSIDER"):
        claimed(stack, f"Fixed in #{number}", user)
    stack.repo.comment(stack.repo.open_issue("Wrong total"), f"Fixed in #{number}", association="CONTRIBUTOR")
    stack.mailbox.deliver(mail(id="a@x.org"))
    stack.mailbox.deliver(mail("Re", f"Fixed in #{number}", From="dev@example.com", In_Reply_To="<a@x.org>"))

    stack.sweep()

    assert statuses(stack) == ["in_plan"] * 4
    assert stack.questions.count(f"without standing names `#{number}`") == 4
    assert not any(f"/pulls/{number}" in call.name for call in stack.github.calls)


def test_teammates_narrows_who_has_standing_in_slack(stack):
    stack.configure(SLACK | {"teammates": ["ULEAD"]})
    number, _ = stack.merge()
    claimed(stack, f"Fixed in #{number}", TEAMMATE), claimed(stack, f"Fixed in #{number}", "ULEAD")
    stack.sweep()
    assert statuses(stack) == ["in_plan", "closed"]


def test_a_report_cannot_close_itself_and_a_deleted_claim_is_withdrawn(stack):
    stack.configure(SLACK)
    merged, _ = stack.merge()
    pending = stack.repo.open_pull("Not yet")
    stack.post(f"Fixed in #{merged}\nSweep-Item: R1", TEAMMATE)
    claim = stack.post(f"Fixed in #{pending}", TEAMMATE, thread_ts=stack.post())
    stack.sweep()
    stack.slack.delete(CHANNEL, claim)
    stack.repo.merge_pull(pending)
    stack.sweep()
    assert statuses(stack) == ["in_plan", "in_plan"]


@pytest.mark.parametrize("how", ["keyword", "link", "commit", "trailer", "state id", "commit trailer", "comment"])
def test_the_ways_in_which_a_merge_closes_an_issue(world, how):
    world.configure(GITHUB)
    number, bystander = world.repo.open_issue("Wrong total"), world.repo.open_issue("Other")
    world.sweep()
    match how:
        case "keyword":
            world.merge(f"Closes #{number}. See also #{bystander}.")
        case "link":
            world.merge(links=[number])
        case "commit":
            world.repo.commit({"a.py": "a"}, f"Fix #{number}")
        case "trailer":
            world.merge("Totals.\r\n\r\nSweep-Item: R1\r\n> Sweep-Item: R2")
        case "state id":
            world.merge(f"Sweep-Item: gh:acme/app#{number}")
        case "commit trailer":
            world.repo.commit({"a.py": "a"}, "Totals\n\nSweep-Item: R1")
        case "comment":
            world.repo.comment(number, f"Fixed by #{world.merge()[0]}", association="COLLABORATOR")

    world.sweep()

    assert statuses(world) == ["closed", "in_plan"]
    assert (world.repo.labels(number), world.repo.labels(bystander)) == (["ack", "resolved"], ["ack"])


def test_an_issue_reopened_after_its_fix_merged_stays_open(stack):
    stack.configure(GITHUB)
    number = stack.repo.open_issue("Wrong total")
    stack.sweep()
    stack.merge(f"Fixes #{number}")
    stack.repo.reopen_issue(number)
    stack.sweep()
    assert statuses(stack) == ["in_plan"]


def test_our_own_pull_request_and_a_pasted_plan_close_nothing(stack):
    stack.configure(SLACK, GITHUB)
    ts = stack.post("Broken.\nSweep-Item: R1\nFixes #1")
    stack.repo.open_issue("Fixes #1", "Sweep-Item: R2")
    stack.sweep()
    plan = stack.plan.replace("<!-- human-notes:end", "Sweep-Item: R1\n<!-- human-notes:end")
    ours, _ = stack.merge("Sweep-Item: R1", files={PLAN: plan})
    stack.merge(plan)

    stack.sweep()
    assert statuses(stack) == ["in_plan", "in_plan"]

    stack.post(f"Fixed in #{ours}", TEAMMATE, thread_ts=ts)
    assert "only the sweep's own files" in stack.sweep().needs_attention[0].reason


def test_a_number_in_another_repositorys_issue_is_not_our_pull_request(stack):
    feedback = stack.github.add_repo("acme/feedback")
    stack.configure(GITHUB | {"target": "acme/feedback"})
    number, _ = stack.merge()
    for text in (f"Fixed in #{number}", f"Fixed in acme/app#{number}"):
        feedback.comment(feedback.open_issue("Wrong total"), text, association="OWNER")
    stack.sweep()
    assert statuses(stack) == ["fix_pending", "closed"]


@pytest.mark.parametrize("change", [{"approved": False}, {"closeout_action": None, "ack_action": None}])
def test_without_approval_or_an_action_an_item_closes_in_state_only(stack, change):
    stack.configure(SLACK | change)
    claimed(stack, f"Fixed in #{stack.merge()[0]}")
    assert stack.sweep().outcome == "completed"
    assert (statuses(stack), stack.slack.writes) == (["closed"], [])


def test_an_item_closes_only_once_its_close_out_is_confirmed(stack):
    stack.configure(SLACK)
    ts = claimed(stack, f"Fixed in #{stack.merge()[0]}")
    stack.slack.intercept(lambda call: call.params.get("name") == "white_check_mark", answer(200, ok=True))

    assert (stack.sweep().outcome, statuses(stack)) == ("partial", ["fix_pending"])
    assert "Nothing to build" in stack.plan

    assert (stack.sweep().outcome, statuses(stack)) == ("completed", ["closed"])
    assert stack.reactions(ts) == {"eyes", "white_check_mark"}


def test_a_proven_fix_closes_an_item_that_will_never_take_the_mark(stack):
    stack.configure(SLACK)
    claimed(stack, f"Fixed in #{stack.merge()[0]}")
    stack.slack.intercept(
        lambda call: call.params.get("name") == "white_check_mark", slack_error("too_many_emoji"), times=None
    )
    stack.sweep(), stack.sweep()
    assert "close-out mark failed" in stack.sweep().needs_attention[0].reason
    assert statuses(stack) == ["closed"]


def test_a_customers_reply_after_the_close_is_a_question_and_reopens_nothing(stack, clock):
    stack.configure(SLACK)
    ts = claimed(stack, f"Fixed in #{stack.merge()[0]}")
    stack.sweep()
    stack.post("Glad to help", TEAMMATE, thread_ts=ts)
    stack.sweep()
    assert "- None." in stack.questions

    stack.post("It still fails", thread_ts=ts)
    stack.sweep()
    assert "after it closed. Is it fixed? Untrusted reply: `It still fails`" in stack.questions
    assert (statuses(stack), stack.requirements, len(stack.slack.writes)) == (["closed"], {}, 2)

    clock.shift(timedelta(days=31))
    stack.sweep()
    assert (stack.store.watched(), "- None." in stack.questions) == ([], True)


def test_a_claim_that_cannot_be_checked_stays_open_with_a_note(checkout):
    checkout.configure(SLACK)
    claimed(checkout, f"Fixed in #{checkout.merge()[0]}")
    checkout.set_credentials(GITHUB_TOKEN="")
    report = checkout.sweep()
    assert (report.outcome, statuses(checkout), checkout.github.calls) == ("completed", ["fix_pending"], [])
    assert "without access to GitHub" in report.needs_attention[0].reason

    checkout.set_credentials(GITHUB_TOKEN=checkout.github.token)
    checkout.github.intercept(named("/pulls/"), answer(500))
    assert "could not be checked" in checkout.sweep().notes[0]
    checkout.sweep()
    assert statuses(checkout) == ["closed"]


def test_in_a_checkout_an_unpushed_commit_is_not_merged(checkout):
    checkout.configure(SLACK)
    claimed(checkout, f"Fixed in {checkout.commit({'a.py': 'a'})}")
    checkout.sweep()
    assert statuses(checkout) == ["fix_pending"]
    git(checkout.root, "push")
    checkout.sweep()
    assert statuses(checkout) == ["closed"]


@pytest.mark.parametrize("default", ["main", "master"])
def test_with_no_remote_the_default_branch_is_main_or_master(checkout, default):
    checkout.configure(SLACK)
    git(checkout.root, "remote", "remove", "origin")
    git(checkout.root, "branch", "--move", default)
    merged = checkout.commit({"a.py": "a"})
    git(checkout.root, "switch", "--create", "feature")
    claimed(checkout, f"Fixed in {merged}"), claimed(checkout, f"Fixed in {checkout.commit({'b.py': 'b'})}")
    checkout.sweep()
    assert statuses(checkout) == ["closed", "fix_pending"]


def test_the_remotes_default_branch_outranks_main(checkout):
    checkout.configure(SLACK)
    on_trunk = checkout.repo.commit({"a.py": "a"}, "Fix", branch="trunk")
    on_main = checkout.repo.commit({"b.py": "b"}, "Fix")
    git(checkout.repo.path, "symbolic-ref", "HEAD", "refs/heads/trunk")
    git(checkout.root, "fetch")
    claimed(checkout, f"Fixed in {on_trunk}"), claimed(checkout, f"Fixed in {on_main}")
    checkout.sweep()
    assert statuses(checkout) == ["closed", "fix_pending"]


def test_a_teammate_can_take_a_claim_back(stack):
    stack.configure(SLACK)
    ts = claimed(stack, f"Fixed in #{stack.merge()[0]}")
    stack.post("Sorry, that didn't fix it.", TEAMMATE, thread_ts=ts)
    stack.sweep()
    assert statuses(stack) == ["in_plan"]


def test_no_claim_from_before_a_reopening_closes_the_issue_but_a_later_one_does(stack, clock):
    stack.configure(GITHUB)
    number = stack.repo.open_issue("Wrong total")
    stack.sweep()
    failed = stack.repo.commit({"a.py": "a"}, f"Fix #{number}\n\nSweep-Item: R1")
    stack.repo.comment(number, f"Fixed in {failed}", association="OWNER")
    clock.shift(timedelta(minutes=1))
    stack.repo.reopen_issue(number)
    stack.sweep()
    stack.repo.close_issue(number)
    stack.sweep()
    assert statuses(stack) == ["in_plan"]

    clock.shift(timedelta(minutes=1))
    stack.repo.comment(number, f"Fixed in #{stack.merge()[0]}", association="OWNER")
    stack.sweep()
    assert statuses(stack) == ["closed"]

    clock.shift(timedelta(minutes=1))
    stack.repo.reopen_issue(number)
    stack.sweep()
    assert (statuses(stack), "was reopened after it closed" in stack.questions) == (["closed"], True)


def test_an_outsider_cannot_close_an_item_by_editing_a_pull_request_long_after_its_merge(stack, clock):
    stack.configure(SLACK)
    stack.post()
    number, _ = stack.merge("A typo")
    stack.repo.pulls()[number].author = Author("stranger", "CONTRIBUTOR")
    stack.sweep()
    clock.shift(timedelta(days=3))
    stack.sweep()
    stack.repo.edit_issue(number, body="Sweep-Item: R1")
    stack.sweep()
    assert (statuses(stack), "without standing" in stack.questions) == (["in_plan"], True)


def test_a_sweep_item_line_that_is_not_whole_is_pointed_out(stack):
    stack.configure(SLACK)
    stack.post()
    stack.sweep()
    number, _ = stack.merge("* Sweep-Item: R1 (the export bug)")
    assert stack.sweep().notes[0].startswith(f"#{number} has a Sweep-Item that closes nothing")
    assert statuses(stack) == ["in_plan"]
