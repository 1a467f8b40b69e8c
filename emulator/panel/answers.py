"""What the decision lamps and their meters show for a frame, and what the teacher made of it."""

from emulator.errors import printable
from emulator.history.steps import NetworkStep, Step
from emulator.loader.measures import value_names, values_of
from emulator.machine.hardware import Hardware
from emulator.panel.planes import Json

_MOST_VALUES, _MOST_CHANGES = 8, 3


def sum_text(hardware: Hardware, raw: int) -> str:
    """A perceptron's sum. As text, since the page's numbers have only 53 bits."""
    point = hardware.decision.word.fraction_bits
    return f"{raw / 2**point:.2f}" if point else str(raw)


def decision(step: Step | None, cycle: int, totals: list[int] | None, *, is_sketch: bool) -> Json:
    """`totals` are the accumulators, which are shown until the frame is decided."""
    shown: Json = dict.fromkeys(("sums", "label", "answer", "verdict")) | {"readout": []}
    if step is None:
        return shown
    hardware, classes = step.hardware, step.hardware.classes
    if classes.are_taught and step.label is not None:
        shown["label"] = classes.labels.index(step.label)
    if cycle >= step.entries["decide"]:
        results, answer = step.decision()
        totals = results.tolist()
        shown["answer"] = classes.labels.index(answer) if classes.are_taught else None
        shown["verdict"] = None if is_sketch else _verdict(step, answer)
        shown |= _outputs(step) if isinstance(step, NetworkStep) else {}
    if totals is not None and not hardware.network:
        shown["sums"] = [sum_text(hardware, each) for each in totals]
    return shown


def _outputs(step: NetworkStep) -> Json:
    hardware, network, (results, answer) = step.hardware, step.hardware.network, step.decision()
    assert network
    head, values = network.heads[0], values_of(hardware, results[None])
    readout = [["winner", "none" if answer == -1 else str(answer)]] * (head.kind == "winner")
    if values is not None and values.shape[1] <= _MOST_VALUES:
        names = map(printable, value_names(hardware))
        readout += [[name, f"{each:.4g}"] for name, each in zip(names, values[0], strict=True)]
    if head.kind != "classes":
        return {"readout": readout}
    y = step.layers[network.plans[head.place].name][1] / 2**hardware.program.signals.fraction_bits
    return {"readout": readout, "sums": [f"{each:.3f}" for each in y]}


def _verdict(step: Step, answer: object) -> Json:
    hardware, is_right = step.hardware, answer == step.label
    if not hardware.classes.are_taught:
        return {"tone": "", "text": "Learns from it" if step.corrected else "Left alone"}
    if step.label is None:
        return {"tone": "", "text": "No teacher"}
    tone, text = ("right", "Right") if is_right else ("wrong", "Wrong")
    if not step.corrected:
        return {"tone": tone, "text": f"{text}: no change"}
    if hardware.network or hardware.decision.kind.remembers:  # it does not go by this frame's x
        return {"tone": tone, "text": f"{text}: weights adjusted"}
    if is_right and hardware.program.training.rule == "reward-punishment":
        tone, text = "close", "Too close"
    changes = [
        f"{'reward' if gain > 0 else 'punish'} {printable(hardware.classes.labels[unit])}"
        if len(hardware.classes) > 2
        else f"w {'+−'[gain < 0]}= {abs(gain) if abs(gain) > 1 else ''}x"
        for unit, gain in sorted(step.gains.items(), key=lambda each: -each[1])[:_MOST_CHANGES]
    ]
    return {"tone": tone, "text": f"{text}: {', '.join(changes) or 'corrected'}"}
