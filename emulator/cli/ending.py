"""How a command ends: on bad input, a signal, a full disk or a closed pipe."""

import _thread
import contextlib
import errno
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import NoReturn

from emulator.cli import terminal
from emulator.errors import InputError
from emulator.files import explained

_RETRY_SECONDS = 0.01
_NO_ROOM = errno.ENOSPC, errno.EFBIG, errno.EDQUOT
_KILLS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def kills_handled(*, as_interrupts: bool) -> Iterator[None]:
    """Whether `kill` and a closed terminal act as Ctrl-C does. What nohup ignores stays ignored."""
    before = {each: signal.getsignal(each) for each in _KILLS}
    for each in _KILLS:
        if before[each] in (signal.SIG_DFL, signal.default_int_handler):
            signal.signal(each, signal.default_int_handler if as_interrupts else signal.SIG_DFL)
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


@contextlib.contextmanager
def _no_interrupt_lost() -> Iterator[None]:
    """Python drops one that lands in a finaliser, or in a callback of the compiler's."""

    def send_again(dropped: "sys.UnraisableHookArgs") -> None:
        if not issubclass(dropped.exc_type, KeyboardInterrupt):
            before(dropped)
            return
        ours = [each for each in (signal.SIGINT, *_KILLS) if callable(signal.getsignal(each))]
        threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, ours[:1]).start()

    before, sys.unraisablehook = sys.unraisablehook, send_again
    try:
        yield
    finally:
        sys.unraisablehook = before


@contextlib.contextmanager
def with_no_traceback() -> Iterator[None]:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed before the start
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    try:
        try:
            with kills_handled(as_interrupts=True), _no_interrupt_lost():
                yield
        finally:
            _flush_results()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # the reader has had enough; Typer ends in the same way
        sys.exit(1)
    except (InputError, OSError) as error:
        is_full = isinstance(error, OSError) and error.errno in _NO_ROOM and not error.filename
        _refuse("standard output: " * is_full + explained(error))  # other files name themselves
    except MemoryError:
        _refuse("out of memory: use a smaller machine or less data")


def _flush_results() -> None:
    """Now, as a failure while Python shuts down would print a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        terminal.silence(sys.stdout)
        raise


def _refuse(message: str) -> NoReturn:
    terminal.say(message)
    sys.exit(2)
