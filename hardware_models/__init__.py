"""The machine's parts, one to a file. Only the emulator wires them together."""
