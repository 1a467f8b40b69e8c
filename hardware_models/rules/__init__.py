"""Learning rules for fixed-point layers. Each takes 0 cycles on a frame that it leaves alone."""
