"""Two ways to move frames through the same parts, which agree to the bit and the cycle."""

from emulator.engines.base import Engine
from emulator.engines.burst import BurstEngine
from emulator.engines.event import EventEngine
from emulator.errors import InputError, listed, quoted

ENGINES: dict[str, type[Engine]] = {"burst": BurstEngine, "event": EventEngine}


def engine_named(name: str) -> type[Engine]:
    if name not in ENGINES:
        raise InputError(f"the engine must be one of {listed(ENGINES)}, got {quoted(name)}")
    return ENGINES[name]
