"""Fuzzing: tests/test_fuzzing.py runs it briefly, and `python -m tests.fuzz` at length."""
