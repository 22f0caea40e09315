"""Errors in videos and screenshots."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from feedback_sweep_insight.analyzer import analyze_file
from feedback_sweep_insight.job import Job
from tests.insight.media import ERROR, opened, page, video


@pytest.fixture
def file(tmp_path):
    return tmp_path / "attachment"


def flash():
    return [(2, page()), (1, page(ERROR)), (1, page())]


def assert_found(finding, at):
    assert [error.text for error in finding.errors] == [ERROR]
    assert finding.errors[0].at == pytest.approx(at, abs=0.5)


@pytest.mark.parametrize("container", ["mp4", "mov", "webm", "gif"])
def test_an_error_shown_for_a_second_is_found(file, container, capfd):
    finding = analyze_file(video(file, flash(), container))

    assert_found(finding, at=2)
    assert finding.summary == f'At 0:02 on /files, "{ERROR}".'
    assert (finding.kind, finding.partial) == ("video", False)
    assert capfd.readouterr() == ("", "")


def test_a_webm_with_no_duration(file):
    finding = analyze_file(video(file, flash(), "webm", options={"live": "1"}))

    assert_found(finding, at=2)
    assert finding.duration == pytest.approx(4, abs=0.2)


def test_a_recorder_that_writes_only_changes(file):
    assert_found(analyze_file(video(file, flash(), sparse=True)), at=2)


def test_a_rotated_phone_video(file):
    sideways = [(seconds, image.rotate(-90, expand=True)) for seconds, image in flash()]

    assert_found(analyze_file(video(file, sideways, rotation=90)), at=2)


def test_an_error_from_the_first_frame(file):
    assert_found(analyze_file(video(file, [(1, page(ERROR)), (1, page())])), at=0)


def test_an_error_during_a_page_change(file):
    moving = [(0.1, page(ERROR, path="/shared", dark=True, scroll=2 * step)) for step in range(10)]
    finding = analyze_file(video(file, [(1, page()), *moving, (1, page())]))

    assert_found(finding, at=1)
    assert finding.surface == "/shared"


def test_a_truncated_recording_gives_what_can_be_read(file):
    scenes = [*flash(), *((0.2, page(dark=step % 2)) for step in range(20))]
    whole = video(file, scenes, options={"movflags": "faststart"}).read_bytes()
    file.write_bytes(whole[: len(whole) // 2])

    finding = analyze_file(file)

    assert_found(finding, at=2)
    assert finding.partial
    assert finding.summary.endswith("the file is cut off or damaged.")


def test_a_failed_cell_and_an_error_menu_are_no_errors(file):
    frames = []
    finding = analyze_file(video(file, [(2, page())]), key_frames=frames)

    assert finding.errors == []
    assert finding.summary == "No error found on screen (/files)."
    assert 1 <= len(frames) <= 4


@pytest.mark.parametrize(
    ("image_format", "look"),
    [("PNG", {}), ("JPEG", {"dark": True}), ("WEBP", {"scale": 2}), ("PNG", {"size": (390, 844), "scale": 3})],
)
def test_screenshots(file, image_format, look):
    page(ERROR, **look).save(file, image_format)
    frames = []
    finding = analyze_file(file, key_frames=frames)

    assert finding.summary == f'In the screenshot on /files, "{ERROR}".'
    assert [max(opened(frame).size) <= 1568 for frame in frames] == [True]


def test_a_wrapped_message_is_one_error(file):
    lines = ["We could not save your changes because", "the server is busy."]
    page(*lines).save(file, "PNG")

    assert [error.text for error in analyze_file(file).errors] == [" ".join(lines)]


def test_the_heading_names_a_page_with_no_address(file):
    page(ERROR).crop((0, 40, 800, 480)).save(file, "PNG")

    assert analyze_file(file).surface == "Documents"


def test_a_deadline_that_has_passed(file):
    finding = analyze_file(video(file, flash()), deadline=time.monotonic())

    assert finding.partial
    assert "Partial" in finding.summary


def test_a_partial_finding_keeps_what_was_found(file, monkeypatch):
    monkeypatch.setattr(Job, "_seconds_left", lambda job: 0 if job.errors else None)
    finding = analyze_file(video(file, [*flash(), (1, page("Could not reach the server"))]))

    assert_found(finding, at=2)
    assert finding.partial


def test_two_threads_at_once(file):
    video(file, flash())
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(analyze_file, [file, file])

    assert_found(first, at=2)
    assert first == second
