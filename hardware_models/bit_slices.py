"""The second form of the plugboard, for on/off lines: 512 frames at once, a bit for each."""

import numpy as np

from hardware_models.kernels import inlined, kernel
from hardware_models.vectors import FEW, WIDTH, Array, aligned_zeros, load_few, store

FRAMES = FEW * WIDTH
MOST_WIRES = 15  # that four bits can count


def associate(inputs: Array, wires: Array, excitatory: int, threshold: int, out: Array) -> None:
    """A unit fires if enough of its wires agree: lit if excitatory, and dark if inhibitory."""
    needed = min(max(threshold + wires.shape[1] - excitatory, 0), MOST_WIRES + 1)
    planes = aligned_zeros((inputs.shape[1] * WIDTH + 1, FEW), np.uint64)  # the last stays dark
    _associate(
        inputs, wires, excitatory, 16 - needed, planes, aligned_zeros((WIDTH, FEW), np.uint64), out
    )


@inlined
def _swap(rows: Array, apart: int, mask: int) -> None:
    for pair in range(WIDTH // 2):
        first = (pair + (pair & -apart)) * FEW
        low, high = load_few(rows, first), load_few(rows, first + apart * FEW)
        differ = ((low >> apart) ^ high) & mask
        store(rows, first, low ^ (differ << apart))
        store(rows, first + apart * FEW, high ^ differ)


@inlined
def _transpose(rows: Array) -> None:
    """Eight squares of 64 by 64 bits, side by side."""
    _swap(rows, 32, 0x00000000FFFFFFFF)
    _swap(rows, 16, 0x0000FFFF0000FFFF)
    _swap(rows, 8, 0x00FF00FF00FF00FF)
    _swap(rows, 4, 0x0F0F0F0F0F0F0F0F)
    _swap(rows, 2, 0x3333333333333333)
    _swap(rows, 1, 0x5555555555555555)


@inlined
def _fire(
    lines: Array, excitatory: int, start: int, planes: Array, square: Array, slot: int
) -> None:
    """Count up from `start`, two wires at a time; it fires on reaching 16."""
    zero = load_few(planes, planes.size - FEW)
    ones, twos, fours = zero ^ -(start & 1), zero ^ -(start >> 1 & 1), zero ^ -(start >> 2 & 1)
    eights, fired = zero ^ -(start >> 3 & 1), zero ^ -(start >> 4)
    for wire in range(0, len(lines), 2):
        one, other = load_few(planes, lines[np.uint64(wire)] * FEW) ^ -int(wire >= excitatory), zero
        if wire + 1 < len(lines):
            other = load_few(planes, lines[np.uint64(wire + 1)] * FEW) ^ -int(
                wire + 1 >= excitatory
            )
        ones, carry = ones ^ one ^ other, (one & other) | (ones & (one | other))
        twos, carry = twos ^ carry, twos & carry
        fours, carry = fours ^ carry, fours & carry
        eights, fired = eights ^ carry, fired | (eights & carry)
    store(square, slot * FEW, fired)


@kernel
def _associate(
    inputs: Array,
    wires: Array,
    excitatory: int,
    start: int,
    planes: Array,
    square: Array,
    out: Array,
) -> None:
    for first in range(0, len(inputs), FRAMES):
        given, found = inputs[first : first + FRAMES], out[first : first + FRAMES]
        for word in range(inputs.shape[1]):
            rows = planes[word * WIDTH :]
            for frame in range(len(given)):
                rows[frame >> 3, frame & 7] = given[frame, word]
            _transpose(rows)
        for word in range(out.shape[1]):
            for slot in range(WIDTH):
                if word * WIDTH + slot < len(wires):
                    _fire(wires[word * WIDTH + slot], excitatory, start, planes, square, slot)
                else:
                    store(square, slot * FEW, load_few(planes, planes.size - FEW))
            _transpose(square)
            for frame in range(len(found)):
                found[frame, word] = square[frame >> 3, frame & 7]
