"""Learning rules besides reward-punishment. Each takes 0 cycles on a frame that it leaves alone."""
