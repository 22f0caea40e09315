"""Watches and listens to what customers attach. It opens strangers' files, so it is given nothing else."""

import os

# onnxruntime reports usage over the network unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
