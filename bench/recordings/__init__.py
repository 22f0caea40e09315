"""How accurately, how fast and in how much memory the analyzer reads screen recordings."""
