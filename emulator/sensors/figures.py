"""Letters, shapes and bars, as strokes on a grid of 5 by 7 points."""

import itertools

import numpy as np

from emulator.errors import InputError, listed, quoted
from hardware_models.vectors import Array

# A stroke is a run of points, each an x from 0 to 4 and a y from 0 (the top) to 6.
_LETTERS = {
    "A": "06,20,46 14,34",
    "B": "06,00,30,41,42,33,03 33,44,45,36,06",
    "C": "41,30,10,01,05,16,36,45",
    "D": "00,06,26,44,42,20,00",
    "E": "40,00,06,46 03,33",
    "F": "40,00,06 03,33",
    "G": "41,30,10,01,05,16,36,45,43,23",
    "H": "00,06 40,46 03,43",
    "I": "10,30 20,26 16,36",
    "J": "20,40 30,35,26,16,05",
    "K": "00,06 40,03,46",
    "L": "00,06,46",
    "M": "06,00,23,40,46",
    "N": "06,00,46,40",
    "O": "10,30,41,45,36,16,05,01,10",
    "P": "06,00,30,41,42,33,03",
    "Q": "10,30,41,44,26,16,05,01,10 24,46",
    "R": "06,00,30,41,42,33,03 23,46",
    "S": "41,30,10,01,02,13,33,44,45,36,16,05",
    "T": "00,40 20,26",
    "U": "00,05,16,36,45,40",
    "V": "00,26,40",
    "W": "00,16,22,36,40",
    "X": "00,46 40,06",
    "Y": "00,23,40 23,26",
    "Z": "00,40,06,46",
}
_SHAPES = {
    "circle": "",
    "cross": "20,26 03,43",
    "diamond": "20,43,26,03,20",
    "square": "00,40,46,06,00",
    "triangle": "20,46,06,20",
}
_BARS = {"falling": "00,46", "horizontal": "03,43", "rising": "06,40", "vertical": "20,26"}
_KINDS = {"letters": _LETTERS, "shapes": _SHAPES, "bars": _BARS}
_HALF_HEIGHT = 0.32  # of the retina, which leaves room to shift and turn


def names_of(kind: str) -> list[str]:
    return list(_KINDS[kind])


def segments_of(kind: str, name: object) -> Array:
    """(segments, 2 ends, x and y), from the retina's centre, in units of its side."""
    if name not in _KINDS[kind]:
        raise InputError(f"there is no {quoted(name)} among the {kind}: {listed(_KINDS[kind], 26)}")
    if name == "circle":
        angles = np.linspace(0, 2 * np.pi, 17)
        strokes = [np.stack([np.cos(angles), np.sin(angles)], 1)]
    else:
        points = [
            [[int(x), int(y)] for x, y in map(tuple, stroke.split(","))]
            for stroke in _KINDS[kind][str(name)].split()
        ]
        strokes = [np.array(stroke) / (2, 3) - 1 for stroke in points]
    size = (_HALF_HEIGHT * (0.75 if kind == "letters" else 1), _HALF_HEIGHT)
    return np.array([ends for stroke in strokes for ends in itertools.pairwise(stroke * size)])
