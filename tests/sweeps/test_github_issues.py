import pytest

from tests.support.builders import GITHUB, ago, meanwhile, named


@pytest.fixture(autouse=True)
def _configured(checkout):
    checkout.configure(GITHUB)


def status(world, number):
    return world.items[f"gh:acme/app#{number}"]["status"]


def test_250_issues_in_one_second_are_acked_once_while_people_work(checkout):
    checkout.configure(GITHUB, sweep_ack_cap=300)
    second = ago(minutes=1)
    numbers = [checkout.repo.open_issue(f"Issue {n}", at=second) for n in range(250)]

    def between_pages():
        checkout.repo.edit_issue(200, title="Edited")
        checkout.repo.close_issue(1)  # Every later issue moves up a place, and one slips behind the page.

    checkout.github.intercept(lambda call: str(call.params.get("page")) == "2", meanwhile(between_pages))
    assert checkout.sweep().counts["gh"].new == 249
    checkout.sweep()

    assert sorted(int(call.name.split("/")[-2]) for call in checkout.label_writes) == numbers
    checkout.assert_idle()


def test_pull_requests_and_bots_count_against_no_cap(checkout):
    checkout.configure(GITHUB, sweep_ack_cap=1)
    for n in range(120):
        checkout.repo.open_pull("Bump") if n % 10 == 0 else checkout.repo.open_issue(
            "Dashboard", user="renovate", bot=True
        )
    number = checkout.repo.open_issue("Wrong total")
    checkout.sweep()
    assert (list(checkout.items), checkout.repo.labels(number)) == ([f"gh:acme/app#{number}"], ["ack"])


def test_include_bots_takes_their_issues(checkout):
    checkout.configure(GITHUB | {"include_bots": True})
    checkout.repo.open_issue("From the form", user="forms", bot=True)
    assert checkout.sweep().counts["gh"].new == 1


@pytest.mark.parametrize(("since", "expected"), [(None, [1, 3]), (ago(days=30).date().isoformat(), [3])])
def test_the_first_sweep_takes_all_open_issues_unless_since_says_otherwise(checkout, since, expected):
    checkout.configure(GITHUB | {"since": since})
    checkout.repo.open_issue("Old and open", at=ago(days=900))
    checkout.repo.close_issue(checkout.repo.open_issue("Closed", at=ago(days=2)))
    checkout.repo.open_issue("New")
    checkout.sweep()
    assert list(checkout.items) == [f"gh:acme/app#{number}" for number in expected]


def test_a_label_added_between_our_read_and_our_write_remains(checkout):
    number = checkout.repo.open_issue("Wrong total")
    checkout.github.intercept(named("POST"), meanwhile(lambda: checkout.repo.add_label(number, "urgent")))
    checkout.sweep()
    assert sorted(checkout.repo.labels(number)) == ["ack", "urgent"]


def test_a_transferred_issue_is_gone_and_neither_namesake_is_written_to(checkout):
    elsewhere = checkout.github.add_repo("acme/other")
    elsewhere.open_issue("Already there")
    moving, namesake = checkout.repo.open_issue("Moves"), checkout.repo.open_issue("Ours")
    checkout.sweep()
    checkout.repo.comment(moving, f"Fixed in {checkout.repo.commit({'a': 'a'}, 'Fix')}", association="OWNER")
    assert checkout.repo.transfer_issue(moving, elsewhere) == namesake

    report = checkout.sweep()

    assert (status(checkout, moving), status(checkout, namesake)) == ("source_gone", "in_plan")
    assert report.needs_attention[0].reason == "gone from its source: transferred to acme/other#2"
    assert len(checkout.label_writes) == 2


def test_an_issue_transferred_just_before_its_mark_is_gone(checkout):
    elsewhere = checkout.github.add_repo("acme/other")
    number = checkout.repo.open_issue("Moves")
    checkout.github.intercept(named("POST"), meanwhile(lambda: checkout.repo.transfer_issue(number, elsewhere)))
    checkout.sweep()
    assert (status(checkout, number), elsewhere.labels(1)) == ("source_gone", [])


def test_a_deleted_issue_is_gone(checkout):
    number = checkout.repo.open_issue("Spam")
    checkout.sweep()
    checkout.repo.delete_issue(number)
    checkout.sweep()
    assert (status(checkout, number), checkout.requirements) == ("source_gone", {})


def test_lost_access_skips_the_source_and_makes_nothing_gone(checkout):
    number = checkout.repo.open_issue("Wrong total")
    checkout.sweep()
    checkout.repo.accessible = False
    report = checkout.sweep()
    assert (report.outcome, status(checkout, number)) == ("partial", "in_plan")
    assert report.notes[0] == "gh was skipped: GitHub answered 404 for acme/app (Not Found)."


def test_a_404_for_one_issue_is_no_deletion(checkout):
    hidden = checkout.github.add_repo("acme/secret")
    hidden.accessible = False
    number = checkout.repo.open_issue("Wrong total")
    checkout.sweep()
    checkout.repo.transfer_issue(number, hidden)
    assert "so it stays open" in checkout.sweep().notes[0]
    assert status(checkout, number) == "in_plan"


def test_a_read_only_token_defers_the_acks(checkout):
    checkout.repo.can_write = False
    number = checkout.repo.open_issue("Wrong total")
    assert "write access to issues" in checkout.sweep().ack_deferred[0].reason
    assert (status(checkout, number), checkout.cursor("gh")) == ("ack_deferred", None)


def test_not_planned_dismisses_an_issue_until_it_is_reopened(checkout):
    number = checkout.repo.open_issue("Add a pony")
    checkout.sweep()
    checkout.repo.close_issue(number, reason="not_planned")
    assert (checkout.sweep().counts["gh"].dismissed, checkout.requirements) == (1, {})
    checkout.repo.reopen_issue(number)
    checkout.sweep()
    assert (list(checkout.requirements), checkout.repo.labels(number)) == (["R1"], ["ack"])


def test_an_issue_closed_with_no_fix_stays_open_and_is_asked_about(checkout):
    checkout.sweep()
    number = checkout.repo.open_issue("Opened and closed between two sweeps")
    checkout.repo.close_issue(number)
    checkout.sweep()
    assert (status(checkout, number), checkout.repo.labels(number)) == ("in_plan", ["ack"])
    assert "no merged fix is known" in checkout.questions
    checkout.assert_idle()


def test_comments_join_their_issue_and_edits_to_them_are_noticed(checkout):
    number = checkout.repo.open_issue("Wrong total")
    checkout.repo.comment(number, "This issue is stale", user="stale", bot=True)
    comment = checkout.repo.comment(number, "In Firefox")
    checkout.sweep()
    checkout.repo.edit_comment(comment, "In Safari")
    checkout.sweep()
    assert [reply["body"] for reply in checkout.items["gh:acme/app#1"]["replies"]] == ["In Safari"]
