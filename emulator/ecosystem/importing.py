"""Putting weights that were trained elsewhere into the registers, and measuring what that cost."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from emulator.api import Machine
from emulator.display import Displayed
from emulator.ecosystem.linear import Linear
from emulator.ecosystem.programs import Given, for_rows
from emulator.errors import InputError, listed, quoted
from emulator.frames import Batch
from emulator.machine.hardware import Hardware
from emulator.machine.intake import Sensing, require_finite
from emulator.machine.physical import PhysicalLayer
from emulator.sensors.arrays import ArraySource, as_targets
from hardware_models.vectors import Array

_CLASSIFIER = {"decision": {"lanes": 16}}
_REGRESSOR = {
    "signals": {"inputs": "standard"},
    "layers": [{"name": "line", "rule": "delta", "targets": "values"}],
}
_RETINA_BITS = 8
_MOST_FRACTION_BITS = 24


@dataclass(frozen=True, repr=False)
class Imported(Displayed):
    """A machine that holds the weights, and three scores that show where anything was lost.

    The scores are accuracies or, for values, RMS errors. With no labels they are measured against
    the model's own answers.
    """

    machine: Machine
    measure: str  # "accuracy" or "rms_error"
    frames: int
    is_labelled: bool
    as_given: float  # the model, on the frames
    after_retina: float  # its exact weights, on the converters' levels
    in_registers: float  # the machine
    changed: int | None  # frames on which the machine's class is not the model's
    scale: float  # a register holds the weight for its line, times this
    clipped: int  # weights past the registers' range
    zeroed: int  # weights that rounded to nothing

    @property
    def lost(self) -> float:
        """The fall in accuracy, or the rise in error. By luck it may be below 0."""
        fall = self.as_given - self.in_registers
        return fall if self.measure == "accuracy" else -fall


class _Rounding(NamedTuple):
    keys: dict[str, Any]  # that put the weights in a program
    scale: float
    clipped: int
    zeroed: int


def import_weights(
    model: Any,
    frames: Any,
    labels: Any = None,
    *,
    bias: Any = None,
    classes: Any = None,
    program: Given | None = None,
    settings: Mapping[str, Any] | None = None,
    scale: float | None = None,
    test: tuple[Any, Any] | None = None,
) -> Imported:
    """A machine that answers as `model` does, as nearly as its converters and registers allow.

    `model` is a fitted linear classifier or regressor, or a pipeline that is linear as a whole. Or
    it is a classifier's weights, a row for each of `classes`, with `bias`; a single row answers the
    second class when its sum is above 0. Behind A-units, the weights are for `register_inputs`.

    `frames` set the retina's range, and stay in the run as its examples. The scores are on `test`,
    a pair (frames, labels), or else on them. By default `scale` makes the largest weight fill a
    register, but whole numbers that fit are left as they are.
    """
    if scale is not None and not (isinstance(scale, Real) and 0 < float(scale) < math.inf):
        raise InputError(f"scale must be a number above 0, got {quoted(scale)}")
    is_model = hasattr(model, "predict")
    if is_model and not (bias is None and classes is None):
        raise InputError("bias and classes go with arrays of weights; a model brings its own")
    takes_values = is_model and not hasattr(model, "classes_")
    for given in (frames, *(test or ())[:1]):
        _require_same_columns(model, given)
    blank, frames = _blank(program, settings, takes_values), _as_array(frames)
    inputs = register_inputs(blank, frames) if _has_middle(blank) else _flat(frames)
    if is_model:
        linear = Linear.of_model(model, inputs)
    else:
        linear = Linear.of_arrays(model, bias, _classes(model, labels, classes), inputs.shape[1])

    taught = linear.answers(inputs) if labels is None else labels
    if linear.classes is not None:
        # The machine's one R-unit answers its first class when d > 0.
        order = linear.classes[::-1] if len(linear.classes) == 2 else linear.classes
        blank = blank.copy({"training.classes": order})
    hardware = _wired(blank, frames, taught).hardware
    exact, mean = _on_lines(linear, hardware), _lines(hardware, frames).mean(0)
    rounding = (_for_layer if takes_values else _for_perceptron)(exact, mean, hardware, scale)
    machine = _wired(blank.copy(rounding.keys), frames, taught)

    frames, labels = (frames, labels) if test is None else (_as_array(test[0]), test[1])
    inputs = _lines(hardware, frames) if _has_middle(blank) else _flat(frames)
    own = machine.predict(frames)  # first, to refuse test frames of another shape
    answers = [linear.answers(inputs), exact.answers(_lines(hardware, frames)), own]
    truth = answers[0] if labels is None else labels
    as_given, after_retina, in_registers = (_score(hardware, each, truth) for each in answers)
    return Imported(
        machine,
        "rms_error" if takes_values else "accuracy",
        len(frames),
        labels is not None,
        as_given,
        after_retina,
        in_registers,
        None if takes_values else int((own != answers[0]).sum()),
        *rounding[1:],
    )


def register_inputs(machine: Machine, frames: Any) -> Array:
    """What reaches the weight registers for each frame, without the bias: features to train on.

    A machine that is not wired yet measures its range on these frames, as `import_weights` does.
    """
    frames = _as_array(frames)
    if not machine.is_wired:
        trial = machine.copy({"training.classes": [0, 1], "training.holdout": None})
        machine = _wired(trial, frames, np.zeros(len(frames), int))
    return _lines(machine.hardware, frames)


def _blank(
    program: Given | None, settings: Mapping[str, Any] | None, takes_values: bool
) -> Machine:
    default = _REGRESSOR if takes_values else _CLASSIFIER
    machine = for_rows(default if program is None else program, settings)
    keys = machine.program
    if takes_values:
        kinds = [(each.combine, each.activation, each.bias, each.targets) for each in keys.network]
        if kinds != [("sum", "identity", True, "values")]:
            raise InputError(
                'a regressor goes into one linear layer with a bias, and targets = "values"'
            )
        return machine
    if keys.layers:
        raise InputError("a classifier's weights go into the perceptron, not into [[layers]]")
    changes: dict[str, Any] = {"decision.initial": None, "decision.threshold": None}
    if not (keys.retina.code or _has_middle(machine)):
        changes |= {"retina.code": "level", "retina.bits": keys.retina.bits or _RETINA_BITS}
    return machine.copy(changes | {"training.pocket": None})


def _has_middle(machine: Machine) -> bool:
    return bool(machine.program.association or machine.program.decision.taps)


def _require_same_columns(model: Any, frames: Any) -> None:
    """The retina takes a data frame's columns by place, not by name."""
    names = list(getattr(model, "feature_names_in_", []))
    if names and (given := list(getattr(frames, "columns", names))) != names:
        raise InputError(f"the model takes the columns {listed(names)}, got {listed(given)}")


def _as_array(frames: Any) -> Array:
    array = ArraySource("frames", frames).whole.frames
    require_finite(array.reshape(len(array), -1))
    return array


def _flat(frames: Array) -> Array:
    return frames.reshape(len(frames), -1).astype(np.float64)


def _classes(weights: Any, labels: Any, classes: Any) -> Array:
    if classes is not None:
        return np.asarray(classes)
    if labels is not None:
        return np.unique(labels)
    return np.arange(max(2, len(weights)) if np.ndim(weights) > 1 else 2)


def _wired(machine: Machine, frames: Array, labels: Any) -> Machine:
    machine = machine.copy()
    machine.train(frames, labels, epochs=0)
    return machine


def _lines(hardware: Hardware, frames: Array) -> Array:
    intake = hardware.intake
    lines = Sensing(intake, intake.layout, "answers").lines(Batch(frames))
    levels = hardware.ahead(lines).levels()
    return levels[:, : hardware.fixed[-1].units if hardware.fixed else intake.retina.lines].astype(
        np.float64
    )


def _on_lines(linear: Linear, hardware: Hardware) -> Linear:
    """The same model over the registers' inputs. A level stands for the middle of its step."""
    retina = hardware.intake.retina
    if hardware.fixed or retina.code == "direct":
        return linear
    if retina.cells != linear.weights.shape[1]:
        raise InputError(
            f"the retina has {retina.cells:,} cells, and the model {linear.weights.shape[1]:,} "
            "inputs: drop retina.shape"
        )
    steps = (retina.high - retina.low) / 2.0**retina.bits
    lines_each = np.diff(retina.first_lines, append=retina.lines)
    weights = (linear.weights * steps).repeat(lines_each, axis=1)
    return Linear(weights, linear.sums(retina.low + steps / 2), linear.classes)


def _whole_range(hardware: Hardware) -> tuple[int, int]:
    core = hardware.core
    if isinstance(core, PhysicalLayer) and core.devices:
        point = core.word.fraction_bits
        return -(-core.devices.lowest >> point), core.devices.highest >> point
    return core.regions[0].word.lowest, core.regions[0].word.highest


def _rounded(exact: Array, hardware: Hardware) -> tuple[Array, int, int]:
    whole = np.rint(exact)
    held = whole.clip(*_whole_range(hardware))
    return held, int((held != whole).sum()), int(((held == 0) & (exact != 0)).sum())


def _for_perceptron(
    exact: Linear, mean: Array, hardware: Hardware, scale: float | None
) -> _Rounding:
    layer, largest = hardware.decision, float(np.abs(exact.weights).max())
    if scale is None:
        whole = _rounded(exact.weights, hardware)[0]
        scale = 1 if np.array_equal(whole, exact.weights) else _whole_range(hardware)[1] / largest
    weights, clipped, zeroed = _rounded(exact.weights * scale, hardware)
    # The bias takes up what rounding adds to the mean frame's sum.
    offsets = exact.bias * scale + (exact.weights * scale - weights) @ mean
    if np.abs(offsets).max() >= 2**62:
        raise InputError("the bias is too large beside the weights for a 64-bit sum: lower scale")
    # Sums are whole, so one is above −b just when it is above −ceil(b).
    offsets = np.ceil(offsets) if layer.units == 1 else np.rint(offsets)
    if layer.bias:
        register = _rounded(offsets / layer.bias, hardware)[0]
        weights, offsets = np.column_stack([weights, register]), offsets - register * layer.bias
    keys = {
        "decision.initial": weights.astype(np.int64),
        "decision.threshold": (-offsets).astype(np.int64) if offsets.any() else None,
    }
    return _Rounding(keys, float(scale), clipped, zeroed)


def _for_layer(exact: Linear, mean: Array, hardware: Hardware, scale: float | None) -> _Rounding:
    if scale is not None:
        raise InputError("scale is for a classifier: set layers.fraction_bits for a regressor")
    scales, keys = hardware.intake.scales, hardware.program.layers[0]
    assert scales
    spreads = scales.spreads[:, None]
    # The layer's inputs are level × gain + offset, and its outputs (value − centre) / spread.
    weights = exact.weights / scales.gains / spreads
    bias = (exact.bias - scales.centres) / scales.spreads - weights @ scales.offsets
    reals, point = np.column_stack([weights, bias]), keys.fraction_bits
    if point is None:
        room = (2 ** (keys.weight_bits - 1) - 1) / max(float(np.abs(reals).max()), 1e-9)
        point = min(_MOST_FRACTION_BITS, max(0, math.floor(math.log2(room))))
    held, clipped, zeroed = _rounded(reals * 2**point, hardware)
    matrix = {"layers.matrix": held.T / 2**point, "layers.fraction_bits": point}
    return _Rounding(matrix, 2.0**point, clipped, zeroed)


def _score(hardware: Hardware, answers: Array, truth: Any) -> float:
    if not hardware.program.has_classes:
        wanted = as_targets("labels", truth, len(answers))
        return float(np.sqrt(np.mean((answers.reshape(wanted.shape) - wanted) ** 2)))
    labels = ArraySource("labels", np.zeros((len(answers), 1)), truth).whole.labels
    assert labels is not None
    numbers_of = hardware.classes.numbers_of
    return float(np.mean(numbers_of(answers) == numbers_of(labels)))
