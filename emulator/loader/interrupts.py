"""Holding Ctrl-C back until the machine is between frames."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C, or a signal that is set to act like it, sets the event in place of raising."""
    pressed, raising = threading.Event(), signal.default_int_handler
    in_main_thread = threading.current_thread() is threading.main_thread()
    held = [each for each in _SIGNALS if in_main_thread and signal.getsignal(each) is raising]
    for each in held:
        signal.signal(each, lambda *_: pressed.set())
    try:
        yield pressed
    finally:
        for each in held:
            signal.signal(each, raising)


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C takes effect at the end."""
    with deferred_interrupt() as pressed:
        yield
    if pressed.is_set():
        raise KeyboardInterrupt
