"""Words: two's-complement integers of a fixed width, and what happens past their range."""

from typing import Any, NamedTuple

from hardware_models.kernels import inlined


class Word(NamedTuple):
    """A signed word; the value that it stands for is raw / 2**fraction_bits."""

    bits: int
    wraps: bool = False
    fraction_bits: int = 0

    @property
    def lowest(self) -> int:
        return -(1 << (self.bits - 1))

    @property
    def highest(self) -> int:
        return (1 << (self.bits - 1)) - 1


@inlined
def fit(value: Any, word: Word) -> Any:
    """Saturate or wrap an integer, or a vector of them, into `word`."""
    half = 1 << (word.bits - 1)
    if word.wraps:
        return ((value & (half - 1 + half)) ^ half) - half
    return min(max(value, -half), half - 1)


def cycles_for_row(words: int, lanes: int) -> int:
    """Cycles to pass over `words` registers, `lanes` of them a cycle."""
    return -(-words // lanes)
