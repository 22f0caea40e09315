"""The speed baseline: decodes every video frame of a file, and prints the seconds that took."""

import sys
import time

import av

if __name__ == "__main__":
    started = time.perf_counter()
    with av.open(sys.argv[1]) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        for _ in container.decode(stream):
            pass
    print(time.perf_counter() - started)
