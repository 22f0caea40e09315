"""Generates a seed's clips on first use and keeps them."""

import hashlib
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.recordings.clips.browser import chromium, screenshots
from bench.recordings.clips.encode import write_clip
from bench.recordings.clips.motion import distinct_states
from bench.recordings.clips.painter import paint
from bench.recordings.clips.plan import accuracy_scenes, sample_scene
from bench.recordings.clips.scene import Scene
from bench.recordings.clips.speech import write_narration

CACHE = Path(__file__).parents[3] / ".bench"


def accuracy_clips(seed: int) -> dict[Path, Scene]:
    clips = {_path(seed, scene): scene for scene in accuracy_scenes(seed)}
    missing = {path: scene for path, scene in clips.items() if not path.exists()}
    if missing:
        print(f"Generating {len(missing)} clips...", file=sys.stderr)
        _generate(missing)
    return clips


def sample_clip(seed: int) -> Path:
    scene = sample_scene(seed)
    path = _path(seed, scene)
    if not path.exists():
        print("Generating the sample...", file=sys.stderr)
        with TemporaryDirectory() as scratch:
            speech = Path(scratch, "speech.wav")
            write_narration(speech, scene.seconds)
            _write_painted(path, scene, speech)
    return path


def _generate(clips: dict[Path, Scene]) -> None:
    # Playwright stays on this thread, while a second one paints the other clips.
    with chromium() as browser:
        pool = ThreadPoolExecutor(1)
        try:
            painted: list[Future[None]] = [
                pool.submit(_write_painted, path, scene) for path, scene in clips.items() if not scene.in_browser
            ]
            for path, scene in clips.items():
                if scene.in_browser:
                    write_clip(path, scene, screenshots(browser, scene, distinct_states(scene)))
            for future in painted:
                future.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _write_painted(path: Path, scene: Scene, speech: Path | None = None) -> None:
    stills = {state: paint(scene, state) for state in distinct_states(scene)}
    write_clip(path, scene, stills, speech)


def _path(seed: int, scene: Scene) -> Path:
    directory = CACHE / str(seed) / _generator_version()
    directory.mkdir(parents=True, exist_ok=True)
    return directory / f"{scene.name}{'-chromium' * scene.in_browser}.{scene.encoding.container}"


@cache
def _generator_version() -> str:
    """Changes with this package, so that an old clip is never scored against a new plan."""
    sources = sorted(path for path in Path(__file__).parent.iterdir() if path.suffix in (".py", ".css"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:6]
