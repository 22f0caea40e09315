"""The one place where adapters are chosen: a stack's, or a checkout's."""
