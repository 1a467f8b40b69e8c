"""Trial changes of single weights, each kept only if the frame's squared error falls.

Rule     the weakest weight not yet tried on this frame is raised by rate * |error|; failing that,
         lowered by as much; failing that, put back. It goes on for `trials` weights, or until the
         frame is within tolerance
Timing   for each weight, a pass over the banks to find it; for each try, a write and a forward
         pass; a write to put it back
"""

from typing import NamedTuple

import numpy as np

from hardware_models.activations import ERROR_BITS
from hardware_models.annealing import Annealing, rate_now
from hardware_models.fixed_point_bank import BY_RULE, GAIN_BITS, UNDO, FixedPointBank, nudge
from hardware_models.kernels import Part, inlined, step_each
from hardware_models.vectors import Array


class Trials(NamedTuple):
    """`again` works out `errors` and `wrong` anew. `tried` has a place for every register."""

    banks: tuple[FixedPointBank, ...]
    annealing: Annealing
    again: tuple[Part, ...]
    errors: Array
    wrong: Array
    tried: Array
    trials: int
    fraction_bits: int
    search_cycles: int

    def step(self, frame: int, cycle: int) -> int:
        rate, best, now = rate_now(self.annealing), _squared_error(self), cycle
        is_wrong = rate > 0 and _is_wrong(self)
        for unit in range(len(self.tried) if is_wrong else 0):
            for address in range(self.tried.shape[1]):
                self.tried[unit, address] = 0
        for _ in range(self.trials):
            if not is_wrong:
                break
            layer, unit, address = _weakest(self)
            bank, now = self.banks[layer], now + self.search_cycles
            self.tried[bank.first_unit + unit, address] = 1
            shift = GAIN_BITS + self.fraction_bits - bank.word.fraction_bits
            size, old = max(1, rate * int(np.sqrt(best)) >> shift), bank.registers[unit, address]
            is_kept = False
            for sign in (1, -1):
                asked = old + sign * size - bank.registers[unit, address]
                nudge(bank, unit, address, asked, now, BY_RULE)
                now += 1 + step_each(self.again, frame, now + 1)
                is_kept = _squared_error(self) < best
                if is_kept:
                    best, is_wrong = _squared_error(self), _is_wrong(self)
                    break
            if not is_kept:
                nudge(bank, unit, address, old - bank.registers[unit, address], now, UNDO)
                now += 1
        return now - cycle


@inlined
def _squared_error(part: Trials) -> int:
    total = 0
    for error in part.errors:
        total += (error >> ERROR_BITS - part.fraction_bits) ** 2
    return total


@inlined
def _is_wrong(part: Trials) -> bool:
    found = 0
    for flag in part.wrong:
        found |= flag
    return found != 0


@inlined
def _weakest(part: Trials) -> tuple[int, int, int]:
    found, least = (0, 0, 0), 2**63 - 1
    for layer in range(len(part.banks)):
        bank = part.banks[layer]
        for unit in range(len(bank.connected)):
            for address in range(bank.inputs):
                is_open = (
                    bank.connected[unit, address] > part.tried[bank.first_unit + unit, address]
                )
                size = abs(np.int64(bank.registers[unit, address])) << 31 - bank.word.fraction_bits
                if is_open and size < least:
                    found, least = (layer, unit, address), size  # type: ignore[assignment]
    return found
