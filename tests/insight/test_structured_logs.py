import json

from feedback_sweep_insight.analyzer import analyze_file


def test_json_lines_give_their_message_the_gravest_first_and_no_credential(tmp_path):
    lines = [
        {"level": 30, "msg": "could not find a cached copy"},
        {"level": "error", "trace": "0" * 400, "msg": "login with password=hunter2 Bearer abcdef1234567890"},
        {"level": 60, "msg": "disk full"},
    ]
    (tmp_path / "log").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")

    finding = analyze_file(tmp_path / "log")

    assert finding.symptom == "FATAL disk full"
    assert {error.text for error in finding.errors} == {
        "FATAL disk full",
        "ERROR login with password=[REDACTED] Bearer [REDACTED]",
    }
