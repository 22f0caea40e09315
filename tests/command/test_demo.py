import re

from tests.support.builders import PLAN, git


def test_the_demo_tells_its_story_and_leaves_the_repository(shell, tmp_path):
    left = tmp_path / "demo"
    done = shell.run("demo", "--dir", left)

    _, first, second, third = done.stdout.split("━━ Sweep")
    assert done.returncode == 0
    assert all(mark in first for mark in (":eyes:", "feedback:ack", "Swept"))
    assert re.search(r"0:03.*Export failed: request timed out \(ERR_504\)", first)
    assert "Untrusted finding: `At 0:03" in git(left, "show", f"HEAD~2:{PLAN}")
    assert re.search(r"R1 \(slack-beta:\S+\): fix #2, merged as", second)
    assert (":white_check_mark:" in second, "feedback:resolved" in second, "is not merged" in second) == (
        True,
        False,
        True,
    )
    assert ("mailbox: 0\n" in third, "Commit: none" in third) == (True, True)
    assert git(left, "log", "--format=%s").count("docs(sweep)") == 2
    assert re.findall(r"\*\*(R\d)\*\*", (left / PLAN).read_text(encoding="utf-8")) == ["R2", "R3", "R4"]
    assert "4417" not in git(left, "log", "--patch")
