"""Feedback: a layer whose outputs are among its own inputs, stepped until they settle.

Ports    the source's signals in: as the first state, or as inputs beside a state of zeros
Rule     in a synchronous step every unit takes its new output at once; in an asynchronous one they
         take turns, in a seeded order, each seeing the others' latest
Timing   k + 1 cycles for a synchronous step, and as many for each turn; the step that finds no
         change counts too
Source   Hopfield, Neural networks and physical systems with emergent collective computational
         abilities (1982)
"""

from typing import NamedTuple

from hardware_models.activations import ACTIVATE_CYCLES, Activation, activate
from hardware_models.combiners import weighted_sum
from hardware_models.fixed_point_bank import FixedPointBank
from hardware_models.vectors import Array

ORDERS = 16  # which the asynchronous steps use in turn


class Settling(NamedTuple):
    """The state is x[own:], before any bias. `orders` has no rows for synchronous steps."""

    bank: FixedPointBank
    source: Array
    x: Array
    own: int
    activation: Activation
    orders: Array
    steps: int
    until_settled: bool

    def step(self, frame: int, cycle: int) -> int:
        x, sums, y = self.x, self.activation.sums, self.activation.y
        state, units = x[self.own :], len(sums)
        for unit in range(units):
            state[unit] = 0
        for line in range(len(self.source)):
            x[line] = self.source[line]
        for unit in range(units):
            y[unit] = state[unit]
        taken, changed = 0, True
        while taken < self.steps and (changed or not self.until_settled):
            changed = False
            for turn in range(units):
                unit = self.orders[taken % ORDERS, turn] if len(self.orders) else turn
                sums[unit] = weighted_sum(self.bank.registers[unit], x)
                activate(self.activation, unit)
                changed |= y[unit] != state[unit]
                if len(self.orders):
                    state[unit] = y[unit]
            for unit in range(units):
                state[unit] = y[unit]
            taken += 1
        return taken * (units if len(self.orders) else 1) * (self.bank.cycles + ACTIVATE_CYCLES)
