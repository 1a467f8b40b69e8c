"""Exports for hardware engineers: golden vectors, and Verilog with its test bench."""
