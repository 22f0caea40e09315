"""The reporter's voice."""

import shutil
import subprocess
import wave
from pathlib import Path

# (the second at which it starts, what is said)
NARRATION = (
    (2, "Hi, I want to show you a problem that we have had since Monday."),
    (14, "I open this page and check the details, the same as always."),
    (33, "Now I click the button, and a message flashes up and disappears."),
    (46, "Nothing is saved, so I cannot finish my work. Please take a look."),
)


def write_narration(path: Path, seconds: int) -> None:
    espeak = shutil.which("espeak-ng")
    if not espeak:
        raise SystemExit("The generated sample needs espeak-ng on PATH. Install it, or pass --sample FILE.")
    track = b""
    for start, sentence in NARRATION:
        subprocess.run([espeak, "-v", "en-us", "-s", "150", "-w", str(path), sentence], check=True)
        with wave.open(str(path)) as spoken:
            params = spoken.getparams()
            bytes_per_second = params.framerate * params.sampwidth * params.nchannels
            track = track.ljust(start * bytes_per_second, b"\0") + spoken.readframes(params.nframes)
    with wave.open(str(path), "wb") as output:
        output.setparams(params)
        output.writeframes(track.ljust(seconds * bytes_per_second, b"\0"))
