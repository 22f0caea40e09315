"""Runs a command, then prints its peak resident memory in bytes as the last line.

A child starts with its parent's peak, so the parent has to be this small process and not the benchmark.
"""

import resource
import subprocess
import sys

if __name__ == "__main__":
    status = subprocess.run(sys.argv[1:], check=False).returncode
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    print(f"\n{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * bytes_per_unit}")
    sys.exit(status)
