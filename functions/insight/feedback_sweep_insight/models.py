"""The speech model: where it is kept, and its one download. The OCR model comes inside `rapidocr`."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

WHISPER = "openai/whisper-base"
WHISPER_FILES = ["config.json", "generation_config.json", "model.safetensors", "tokenizer.json"]


def whisper_directory() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("FEEDBACK_SWEEP_MODELS") or cache / "feedback-sweep" / "models") / "whisper-base-int8"


def models_present() -> bool:
    return (whisper_directory() / "model.bin").is_file()


def fetch_models(progress: Callable[[str], None]) -> None:
    if models_present():
        return
    from filelock import FileLock
    from huggingface_hub import snapshot_download

    from feedback_sweep_insight.conversion import convert_whisper

    target = whisper_directory()
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if models_present():  # Another process fetched it while this one waited for the lock.
            return
        download, converted = Path(scratch, "download"), Path(scratch, "converted")
        progress(f"Downloading {WHISPER} (290 MB, once)")
        snapshot_download(WHISPER, allow_patterns=WHISPER_FILES, local_dir=download)
        progress(f"Converting {WHISPER}")
        convert_whisper(download, converted)
        converted.rename(target)
    progress(f"Saved the speech model in {target}")


if __name__ == "__main__":
    fetch_models(lambda message: print(message, file=sys.stderr))
