"""The main job on servers that others wrote: Dovecot, and `emulate`'s Slack and GitHub."""

import yaml

from feedback_sweep_cli.sandbox.recording import record_screen
from tests.support.builders import EMAIL, GITHUB, PLAN, SLACK, STATE, git, mail
from tests.support.emulate import Emulate


def test_reports_are_marked_planned_and_closed(shell, dovecot):
    with Emulate() as emulate:
        shell.env |= emulate.env | {"IMAP_URL": dovecot.url, "IMAP_PASSWORD": dovecot.password}
        shell.configure(SLACK | {"target": emulate.channel}, GITHUB, EMAIL)
        git(shell.root, "add", ".odin")
        git(shell.root, "commit", "--message", "Configure the sweep")
        ts = emulate.slack("customer").chat_postMessage(channel=emulate.channel, text="Export spins for ever")["ts"]
        for title in ("Wrong total", "Search is slow"):
            emulate.github("customer", "POST", "/repos/acme/app/issues", {"title": title, "body": "Since Monday."})
        uid = dovecot.deliver(
            mail(
                "Anmeldung schlägt fehl",
                None,
                id="a@example.org",
                html="<p>Seit heute.</p>",
                attach=[("clip.mp4", "video/mp4", record_screen("Sign-in failed: invalid session"))],
            )
        )

        def marks():
            message = emulate.slack("bot").reactions_get(channel=emulate.channel, timestamp=ts)["message"]
            issues = [emulate.github("owner", "GET", f"/repos/acme/app/issues/{number}") for number in (1, 2)]
            named = [message["reactions"], *(issue["labels"] for issue in issues)]
            return [*({each["name"] for each in found} for found in named), dovecot.flags(uid)]

        first = shell.run("run")
        print(first.stdout)
        assert (first.returncode, "Sign-in failed: invalid session" in first.stdout) == (0, True)
        assert marks() == [{"eyes"}, {"ack"}, {"ack"}, {"Swept"}]
        assert git(shell.root, "show", "--format=", "--name-only").split() == [STATE, PLAN]

        (shell.root / "fix.py").write_text("fixed = True\n", encoding="utf-8")
        git(shell.root, "add", "fix.py")
        git(shell.root, "commit", "--message", "Fix exports, totals and sign-in\n\nSweep-Item: R4")
        fix = git(shell.root, "rev-parse", "HEAD")
        emulate.slack("teammate").chat_postMessage(channel=emulate.channel, thread_ts=ts, text=f"Fixed in {fix[:8]}")
        for who, number in (("owner", 1), ("customer", 2)):
            emulate.github(who, "POST", f"/repos/acme/app/issues/{number}/comments", {"body": f"Fixed in {fix}"})

        second = shell.run("run")
        print(second.stdout)
        assert second.returncode == 0
        assert marks() == [{"eyes", "white_check_mark"}, {"ack", "resolved"}, {"ack"}, {"Swept", "Resolved"}]
        items = yaml.safe_load(git(shell.root, "show", f"HEAD:{STATE}"))["items"].values()
        assert sorted(str(item.get("verified_merge_sha")) for item in items) == sorted([fix] * 3 + ["None"])

        assert "Commit: none" in shell.run("run").stdout
