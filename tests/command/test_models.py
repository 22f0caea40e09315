"""A model that cannot be downloaded."""

from unittest.mock import patch

import pytest

from feedback_sweep_cli.main import main


@pytest.mark.parametrize(("command", "missing"), [("models", ["embedding", "speech"]), ("triage", ["embedding"])])
def test_a_failed_download_is_named_and_is_status_1(tmp_path, monkeypatch, capsys, command, missing):
    monkeypatch.setenv("FEEDBACK_SWEEP_MODELS", str(tmp_path / "models"))
    (export := tmp_path / "reports.csv").write_text("id,text\n1,Export fails\n")

    with patch("feedback_sweep_insight.models._make_once", side_effect=OSError("no route")):
        status = main([command, str(export)] if command == "triage" else [command])

    errors = "".join(f"feedback-sweep: the {name} model could not be downloaded: no route\n" for name in missing)
    assert (status, *capsys.readouterr()) == (1, "", errors)
