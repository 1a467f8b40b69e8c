"""The parts wired into a machine: a retina, a list of layers, and their schedule."""
