"""Makes a recording longer without re-encoding it."""

from fractions import Fraction
from pathlib import Path

import av


def write_repeated(source: Path, target: Path, times: int) -> None:
    period = _period(source)
    with av.open(str(source)) as template, av.open(str(target), "w") as output:
        streams = {
            stream.index: output.add_stream_from_template(stream)
            for stream in (*template.streams.video, *template.streams.audio)
        }
        for repetition in range(times):
            with av.open(str(source)) as container:
                for packet in container.demux():
                    if packet.pts is None or packet.stream.index not in streams:
                        continue
                    shift = round(repetition * period / packet.time_base)
                    packet.pts += shift
                    if packet.dts is not None:
                        packet.dts += shift
                    packet.stream = streams[packet.stream.index]
                    output.mux(packet)


def _period(source: Path) -> Fraction:
    """Measured on the packets: the header may have no duration, and omits the audio encoder's lead-in."""
    with av.open(str(source)) as container:
        spans = [
            (packet.pts * packet.time_base, (packet.pts + (packet.duration or 1)) * packet.time_base)
            for packet in container.demux()
            if packet.pts is not None
        ]
    return Fraction(max(end for _, end in spans) - min(start for start, _ in spans))
