"""Learning rules besides reward-punishment. Each takes 0 cycles on a frame that it leaves alone."""

from typing import Any

Layer = Any  # a layer's keys, bank and buffers, as `emulator.machine.layers.Wired` has them
