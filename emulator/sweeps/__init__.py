"""Experiments: a grid of programs and seeds, run on many workers."""
