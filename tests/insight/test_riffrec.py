"""Riffrec sessions."""

import pytest

from feedback_sweep.model.errors import ModelMissing
from feedback_sweep_insight.analyzer import analyze_file
from tests.insight.media import ERROR, archive, audio, page, spoken, video

SESSION = {"url": "https://app.example.test/home?token=secret"}
EVENTS = [
    {"t": 1, "type": "navigation", "from": "/home", "to": "https://app.example.test/files?token=secret"},
    {"t": 2, "type": "click", "component": "Toolbar", "element": {"tag": "button", "text": "Upload"}},
    {"t": 2.1, "type": "network_request", "method": "GET", "url": "/api/me", "status": 200},
    {"t": 2.5, "type": "network_request", "method": "POST", "url": "/api/files?token=secret", "status": 507},
    {"t": 2.6, "type": "network_request", "method": "GET", "url": "/api/quota", "status": -1},
    {"t": 3, "type": "console_error", "message": "TypeError: quota is undefined", "stack": "at upload"},
]


def texts(moments):
    return [moment.text for moment in moments]


@pytest.mark.parametrize("events", [EVENTS, {"events": EVENTS}])
def test_events(tmp_path, events):
    finding = analyze_file(archive(tmp_path / "file", {"session.json": SESSION, "events.json": events}))

    assert finding.summary.startswith('At 0:02 on /files, "POST /api/files returned 507"')
    assert texts(finding.clicks) == ["Upload in Toolbar"]
    assert texts(finding.failed_requests) == ["POST /api/files returned 507", "GET /api/quota failed on the network"]
    assert texts(finding.console_errors) == ["TypeError: quota is undefined"]
    assert "secret" not in finding.model_dump_json()


def test_recordings_follow_one_another_and_names_are_no_paths(tmp_path):
    first, second = (
        video(tmp_path / "part", [(2, image)], "webm", options={"live": "1"}).read_bytes()
        for image in (page(), page(ERROR))
    )
    members = {"session.json": SESSION, f"{tmp_path}/recording-002.webm": second, "recording.webm": first}
    finding = analyze_file(archive(tmp_path / "file", members))

    assert texts(finding.errors) == [ERROR]
    assert finding.errors[0].at == pytest.approx(2, abs=0.3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "part"]


def test_the_voice_track_is_listened_to(tmp_path, monkeypatch):
    monkeypatch.setenv("FEEDBACK_SWEEP_MODELS", str(tmp_path))
    voice = audio(tmp_path / "voice", spoken("The upload never finishes."), "webm").read_bytes()
    with pytest.raises(ModelMissing):
        analyze_file(archive(tmp_path / "file", {"session.json": SESSION, "voice.webm": voice}))


def test_odd_events_find_nothing(tmp_path):
    events = [None, {"type": "click", "t": "soon", "element": 7}, {"type": "network_request", "status": "500"}]
    finding = analyze_file(archive(tmp_path / "file", {"session.json": SESSION, "events.json": events}))

    assert finding.summary == "No error, failed request or console error found (/home)."


def test_lists_and_texts_are_bounded(tmp_path):
    events = [{"t": second, "type": "console_error", "message": "long " * 500} for second in range(100)]
    finding = analyze_file(archive(tmp_path / "file", {"events.json": events}))

    assert len(finding.console_errors) == 20
    assert len(finding.console_errors[0].text) <= 300
    assert len(finding.summary) <= 400


def test_a_damaged_track_costs_no_event_and_a_favicon_is_no_headline(tmp_path):
    favicon = {"t": 0, "type": "network_request", "url": "/favicon.ico", "status": 404}
    members = {"events.json": [favicon, *EVENTS], "voice.webm": b"\x1a\x45\xdf\xa3" + bytes(200)}
    finding = analyze_file(archive(tmp_path / "file", members))

    assert (finding.symptom, finding.partial) == ("POST /api/files returned 507", True)
