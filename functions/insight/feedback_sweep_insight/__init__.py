"""Watches and listens to what customers attach. It opens strangers' files, so it is given nothing else."""
