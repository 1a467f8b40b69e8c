"""The teacher's tally: counts a lesson's passes and corrections, and sees it converge."""

from typing import NamedTuple

from hardware_models.kernels import inlined
from hardware_models.vectors import Array

# Places in `Tally.counts`. STREAK is how many different examples have passed since the last
# correction. SPOILT marks a pass in which the weights were changed from outside.
COUNTS = PASSES, POSITION, CORRECTIONS, STREAK, CONVERGED, SPOILT = range(6)


class Tally(NamedTuple):
    counts: Array
    curve: Array  # corrections in each pass
    passed_at: Array  # for each example, 1 + the count of corrections when it last passed
    until_streak: bool


@inlined
def note(tally: Tally, example: int, corrected: bool) -> bool:
    """Count one frame; return whether the lesson has converged with it."""
    counts, examples = tally.counts, len(tally.passed_at)
    this_pass = counts[PASSES]
    if corrected:
        counts[CORRECTIONS] += 1
        tally.curve[this_pass] += 1
        counts[STREAK] = 0
    elif tally.until_streak and tally.passed_at[example] <= counts[CORRECTIONS]:
        tally.passed_at[example] = counts[CORRECTIONS] + 1
        counts[STREAK] += 1
    converged = counts[STREAK] == examples
    counts[POSITION] += 1
    if counts[POSITION] == examples:
        counts[PASSES] += 1
        counts[POSITION] = 0
        converged |= tally.curve[this_pass] == 0 and not counts[SPOILT]
        counts[SPOILT] = 0
    if converged:
        counts[CONVERGED] = 1
    return bool(converged)
