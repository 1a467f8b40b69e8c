"""Run files. docs/formats.md describes them."""
