"""What a sweep over random points should find."""

import math

from emulator.program.reading import checked
from emulator.sweeps.plans import Setting


def separable_share(points: int, weights: int) -> float:
    """Cover's count of the labellings that a plane through the origin can make, as a share.

    The points are in general position. It is 2·Σ C(points − 1, k) / 2^points, over k < weights.
    """
    labellings: int = 2**points
    return 2 * sum(math.comb(points - 1, k) for k in range(min(weights, points))) / labellings


def covers_share(setting: Setting) -> float | None:
    """None unless it is one threshold unit that is taught random points as they are."""
    program = checked(setting.name, setting.tree)
    stimuli, training, decision = program.stimuli, program.training, program.decision
    if not (stimuli and stimuli.kind == "points" and program.retina.code == "direct"):
        return None
    is_other = program.layers or program.association or decision.taps or training.holdout
    if is_other or (training.classes and len(training.classes) > 2):
        return None
    return separable_share(
        stimuli.count, math.prod(program.retina.shape or ()) + bool(decision.bias)
    )
