"""Refusing fixed-point formats in which a network would go wrong or pass 64 bits."""

import numpy as np

from emulator.errors import InputError
from emulator.machine.intake import Intake
from emulator.machine.plans import Plan


def require_formats(plans: list[Plan], intake: Intake) -> None:
    assert intake.scales
    signals, retina, scales = intake.program.signals, intake.retina, intake.scales
    ends = np.abs([scales.offsets, scales.offsets + scales.gains * _tops(intake)])
    limit = 2.0 ** (signals.bits - 1 - signals.fraction_bits)
    if signals.inputs in ("raw", "centred") and retina.code != "direct" and ends.max() >= limit:
        raise InputError(
            f"inputs reach {ends.max():.4g}, and signals only {limit:g}: lower "
            'signals.fraction_bits, raise signals.bits, or set signals.inputs = "standard"'
        )
    for plan in plans:
        keys, word = plan.keys, plan.word
        reach = word.highest / 2**word.fraction_bits
        is_compared = keys.combine == "distance" or keys.rule == "sammon"
        if is_compared and word.fraction_bits < signals.fraction_bits:
            raise plan.error(
                f"its weights need the signals' {signals.fraction_bits} fraction bits or more, "
                f"and have {word.fraction_bits}: lower signals.fraction_bits"
            )
        needed = (
            max(1, float(ends.max())) if plan.source < 0 and signals.inputs != "standard" else 1
        )
        needed = plan.source_units + 1 if keys.rule == "art" else needed
        if (is_compared or plan.recruits) and reach < needed:
            raise plan.error(
                f"its weights must reach {needed:.4g}, and reach {reach:.4g}: raise weight_bits"
            )
        widest = max(signals.bits, word.bits - word.fraction_bits + signals.fraction_bits)
        term = 2 * widest if is_compared else word.bits + signals.bits - 2
        term += word.bits * (keys.rule == "art")
        term += max(0, signals.fraction_bits - word.fraction_bits) * (keys.rule == "cognitron")
        worst = max(plan.signals << term, plan.units << 26 + word.bits - word.fraction_bits)
        if worst >> 62 or (is_compared and widest > 30):
            raise plan.error("its worst sum exceeds 64 bits: narrow weight_bits or signals.bits")
        if keys.rule == "art" and not _is_on_off(plan, plans, intake):
            raise plan.error(
                'ART-1 takes inputs of 0 and 1: set retina.bits = 1, and signals.inputs = "unit"'
            )
        if keys.targets == "classes" and (
            keys.combine == "distance" or keys.activation in ("gaussian", "winner")
        ):
            raise plan.error("classes need a weighted sum, and an activation that rises with it")


def _tops(intake: Intake) -> float | np.ndarray:
    retina = intake.retina
    return 2.0**retina.bits - 1 if retina.code == "level" else 1


def _is_on_off(plan: Plan, plans: list[Plan], intake: Intake) -> bool:
    if plan.source >= 0:
        return plans[plan.source].keys.activation in ("threshold", "winner")
    return intake.retina.is_on_off and intake.program.signals.inputs == "unit"
