"""The bundled programs, as TOML files, and their small data."""
