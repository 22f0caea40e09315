import json

import pytest

from feedback_sweep_cli.main import main
from feedback_sweep_cli.sandbox.recording import record_screen

ERROR = "Export failed: request timed out (ERR_504)"


def test_json_has_the_finding_and_progress_goes_to_stderr(shell):
    (shell.root / "clip").write_bytes(record_screen(ERROR, at=2))
    done = shell.run("analyze", "clip", "--json")
    finding = json.loads(done.stdout)
    assert (done.returncode, finding["transcript"], ERROR in finding["summary"]) == (0, "", True)
    assert [(round(error["at"]), error["text"]) for error in finding["errors"]] == [(2, ERROR)]
    assert ("invoices" in finding["surface"].lower(), done.stderr.startswith("·")) == (True, True)


def test_sensitive_quotes_nothing(tmp_path, capsys):
    (tmp_path / "a.log").write_text("ERROR card MARKER was declined\n", encoding="utf-8")
    assert main(["analyze", str(tmp_path / "a.log"), "--sensitive", "--json"]) == 0
    printed = capsys.readouterr().out
    assert (json.loads(printed)["summary"], "MARKER" in printed) == ("text: 1 error", False)


@pytest.mark.parametrize("content", [None, b"", b"%PDF-1.7\n\0"])
def test_a_file_that_cannot_be_analysed_is_status_2(tmp_path, capsys, content):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    assert main(["analyze", str(tmp_path / "a.mp4")]) == 2
    assert "a.mp4" in capsys.readouterr().err
