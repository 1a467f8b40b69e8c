"""Streams: frames that arrive in emulated time, whether or not the machine is ready."""
