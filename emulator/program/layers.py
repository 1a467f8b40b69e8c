"""The keys of a machine that is a list of layers."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from emulator.program.fields import Column, Section, Share, between, expecting


class Rule(NamedTuple):
    """What a learning rule assumes of its layer, and the keys that only it and its like take."""

    maker: str  # of its update, in hardware_models.rules; empty if it has none of its own
    defaults: dict[str, Any]
    requires: dict[str, Any] = {}  # noqa: RUF012
    keys: tuple[str, ...] = ("rate", "during")
    passes: int = 1  # that an update makes over the rows


_TAUGHT = ("rate", "during", "targets", "tolerance")
_PLAIN_SUM = {"combine": "sum", "bias": False, "feedback": None}
_NEAREST = {"combine": "distance", "bias": False, "feedback": None}
_NO_FEEDBACK = {"combine": "sum", "feedback": None}
RULES = {
    "none": Rule("", {"initial": "random"}, keys=()),
    "delta": Rule("gradient:descent", {"rate": 0.01}, _NO_FEEDBACK, (*_TAUGHT, "loss")),
    "backprop": Rule(
        "gradient:descent",
        {"activation": "logistic", "initial": "random"},
        _NO_FEEDBACK,
        (*_TAUGHT, "loss"),
    ),
    "trial": Rule("", {"activation": "bipolar", "initial": "random"}, {}, (*_TAUGHT, "trials")),
    "competitive": Rule(
        "competitive:competition", {"activation": "winner", "rate": [0.5, 0.01]}, _NEAREST
    ),
    "kohonen": Rule(
        "competitive:neighbourhood",
        {"activation": "winner", "rate": [0.5, 0.01], "initial": "random"},
        _NEAREST,
        ("rate", "during", "radius"),
    ),
    "memorise": Rule(
        "competitive:competition", {"activation": "winner"}, _NEAREST | {"initial": "zeros"}, ()
    ),
    "hebb": Rule(
        "hebbian:hebb",
        {"activation": "sign", "rate": 1, "fraction_bits": 0, "bias": False},
        {"combine": "sum"},
    ),
    "oja": Rule(
        "hebbian:components",
        {"rate": [0.05, 0.001], "initial": "random"},
        _PLAIN_SUM | {"activation": "identity"},
        passes=2,
    ),
    "sanger": Rule(
        "hebbian:components",
        {"rate": [0.05, 0.001], "initial": "random"},
        _PLAIN_SUM | {"activation": "identity"},
        passes=2,
    ),
    "art": Rule(
        "resonance:resonance",
        {},
        _PLAIN_SUM
        | {"activation": "winner", "fraction_bits": 0, "initial": "zeros", "connections": "full"},
        ("vigilance", "normalise"),
    ),
    "cognitron": Rule(
        "cognitron:growth",
        {"rate": 16, "weight_bits": 32, "fraction_bits": 12},
        _PLAIN_SUM | {"activation": "identity"},
        ("rate", "during", "vicinity"),
    ),
    "sammon": Rule(
        "sammon:mapping",
        {"rate": [2, 0.002], "initial": "random", "units": 2},
        _PLAIN_SUM | {"activation": "identity", "connections": "full"},
        passes=2,
    ),
}
_KEYS_OF_RULES = {key for rule in RULES.values() for key in rule.keys}
# A key, and the values of another with which it has a meaning.
_BELONGS = {
    "field": ("connections", ["local"]),
    "fan_in": ("connections", ["random"]),
    "slope": ("activation", ["logistic", "bipolar"]),
    "width": ("activation", ["gaussian"]),
    "threshold": ("activation", ["threshold", "sign"]),
    "spread": ("initial", ["random"]),
    **dict.fromkeys(
        ("start", "steps", "until", "self_connections"),
        ("feedback", ["synchronous", "asynchronous"]),
    ),
}
ADJUSTABLE_KEYS = {
    *("lanes", "rounding", "overflow", "rate", "during", "tolerance", "loss", "radius"),
    *("vigilance", "trials", "vicinity", "steps", "until", "slope", "width", "threshold"),
}

Size = Annotated[int, between(1, 2**20)]
Grid = Annotated[list[Size], Field(min_length=2, max_length=2)]
Real = Annotated[float, between(-(2**31), 2**31)]


def _falling(low: float, high: float) -> Any:
    value = Annotated[float, between(low, high)]
    return Annotated[
        value | Annotated[list[value], Field(min_length=2, max_length=2)],
        expecting(f"a number from {low:g} to {high:g}, or [first, last] of such"),
    ]


class Signals(Section):
    """With `[[layers]]`: the fixed-point format of every layer's inputs and outputs."""

    bits: Annotated[int, between(2, 24)] = Field(default=16, description="A signal's width.")
    fraction_bits: Annotated[int, between(0, 20)] = Field(
        default=12, description="How many of them are after the point."
    )
    inputs: Literal["unit", "bipolar", "raw", "centred", "standard"] = Field(
        default="unit",
        description="What the retina's levels stand for: `unit` 0 to 1, `bipolar` −1 to 1, `raw` "
        "the data's own values, `centred` those less their training mean, `standard` those over "
        "their standard deviation too. `direct` inputs are always raw. The default is `bipolar` "
        "if the first layer is a `hebb` memory, and `centred` if its rule is `oja` or `sanger`.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.fraction_bits > self.bits - 2:
            raise ValueError("signals.fraction_bits must be 2 fewer than signals.bits, or less")
        return self


class Layer(Section):
    """Optional, and repeated: these take the place of `[association]` and `[decision]`.

    A rule sets defaults of its own: see [Networks](networks.md).
    """

    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,15}$")] | None = Field(
        default=None, description="Up to 16 of a–z, 0–9 and _. Default: `layer1`, and so on."
    )
    source: str | None = Field(
        default=None, description="An earlier layer, or `retina`. Default: the one before."
    )
    units: Size | None = Field(
        default=None,
        description="How many, or the most. Default: as the grid, matrix, targets or rule imply.",
    )
    grid: Grid | None = Field(default=None, description="The units as `[rows, columns]`.")
    connections: Literal["full", "local", "random"] = Field(
        default="full", description="Which of the source's units each is wired to."
    )
    field: Grid = Field(
        default=[3, 3], description="`local`: its `[rows, columns]`, about the unit's own place."
    )
    fan_in: Size = Field(default=4, description="`random`: wires to each unit.")
    matrix: (
        Annotated[
            Annotated[list[list[Real | Literal["-"]]], Field(min_length=1)],
            expecting('rows of numbers, with "-" for no connection'),
        ]
        | None
    ) = Field(
        default=None,
        description="The first weights and the connections: a row for each source unit, then for "
        'each of its own with feedback, then for any bias. `"-"` is a gap.',
    )
    feedback: Literal["synchronous", "asynchronous"] | None = Field(
        default=None, description="Wires the layer to itself, and says how its units step."
    )
    start: Literal["input", "zeros"] = Field(
        default="input",
        description="With feedback: the source is the first state, or is wired in beside `zeros`.",
    )
    self_connections: bool = Field(
        default=False, description="With feedback and no matrix: whether a unit hears itself."
    )
    steps: Annotated[int, between(1, 10**4)] = Field(
        default=50, description="With feedback: the most steps."
    )
    until: Literal["settled", "steps"] = Field(
        default="settled", description="With feedback: whether to stop once nothing changes."
    )
    combine: Literal["sum", "distance"] = Field(
        default="sum", description="A weighted sum, or a squared distance."
    )
    bias: bool = Field(default=True, description="Whether a sum has a last input of 1.")
    activation: Literal[
        "identity", "threshold", "sign", "logistic", "bipolar", "gaussian", "winner"
    ] = Field(default="identity", description="From a unit's sum to its output.")
    slope: Annotated[float, between(0.001, 1000)] = Field(
        default=1, description="A sigmoid's sum is multiplied by this."
    )
    width: Annotated[float, between(0.02, 30)] = Field(
        default=1, description="A Gaussian's standard deviation."
    )
    threshold: Annotated[float, between(-1000, 1000)] = Field(
        default=0, description="A `threshold` (0 or 1) or `sign` (±1) unit is high above this."
    )
    weight_bits: Annotated[int, between(2, 32)] = Field(
        default=16, description="Each register's width."
    )
    fraction_bits: Annotated[int, between(0, 24)] | None = Field(
        default=None, description="How many of them are after the point. Default: all but 4, to 24."
    )
    rounding: Literal["truncate", "nearest", "stochastic"] = Field(
        default="nearest",
        description="Of changes to weights. `truncate` goes toward −∞, and does so to sums too.",
    )
    overflow: Literal["saturate", "wrap"] = Field(
        default="saturate", description="What a register does past its range."
    )
    lanes: Annotated[int, between(1, 2**25)] = Field(
        default=1, description="Registers of a row read, or written, in one cycle."
    )
    initial: Literal["zeros", "random"] = Field(default="zeros", description="The first weights.")
    spread: Annotated[float, between(0, 1000)] | None = Field(
        default=None, description="`random`: within ± this. Default: 1 / √(a unit's inputs)."
    )
    rule: Literal[tuple(RULES)] = Field(default="none", description="How it learns.")  # type: ignore[valid-type]
    rate: _falling(1e-6, 16) = Field(  # type: ignore[valid-type]
        default=0.1, description="The learning rate, or `[first, last]` to anneal it geometrically."
    )
    during: Annotated[list[Share], Field(min_length=2, max_length=2)] = Field(
        default=[0, 1], description="The part of `training.schedule` in which it learns."
    )
    targets: (
        Annotated[
            Literal["classes", "values"] | Annotated[list[Column], Field(min_length=1)],
            expecting('"classes", "values" or a list of columns'),
        ]
        | None
    ) = Field(
        default=None,
        description="What it is taught: `classes`; `values`, from the label column or "
        "`sensor.ahead`; or a list of columns. Default: `classes`, if no layer follows it.",
    )
    tolerance: Annotated[float, between(0, 1000)] = Field(
        default=0, description="A frame with no larger error than this is not corrected."
    )
    loss: Literal["squared", "cross-entropy"] = Field(
        default="squared", description="`cross-entropy` leaves the slope out of its own errors."
    )
    trials: Annotated[int, between(1, 4096)] = Field(
        default=16, description="`trial`: the most weights tried on a frame, over all layers."
    )
    radius: _falling(0.01, 10**4) | None = Field(  # type: ignore[valid-type]
        default=None,
        description="`kohonen`: the neighbourhood's, or `[first, last]`. Default: from half the "
        "grid to 0.3.",
    )
    vigilance: Share = Field(
        default=0.7, description="`art`: the share of a pattern that its template must match."
    )
    normalise: Literal["ones", "inputs"] = Field(
        default="ones",
        description="`art`: whether a match, and a new unit's weights, are divided by the "
        "pattern's ones or, as artlib does, by the count of inputs.",
    )
    vicinity: Annotated[int, between(1, 32)] = Field(
        default=2, description="`cognitron`: how many steps away on the grid a cell has rivals."
    )

    @model_validator(mode="before")
    @classmethod
    def _with_the_rules_defaults(cls, given: Any) -> Any:
        name = given.get("rule", "none") if isinstance(given, dict) else None
        if not (isinstance(name, str) and name in RULES):
            return given
        rule = RULES[name]
        for key in given.keys() & _KEYS_OF_RULES - {*rule.keys}:
            raise ValueError(f'layers.{key} does not belong to rule = "{name}"')
        for key, value in rule.requires.items():
            if given.get(key, value) != value:
                raise ValueError(f'layers.{key} cannot be "{given[key]}" with rule = "{name}"')
        return rule.defaults | {k: v for k, v in rule.requires.items() if v is not None} | given

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key, (other, values) in _BELONGS.items():
            if self.gives(key) and getattr(self, other) not in values:
                raise ValueError(f'layers.{key} belongs to {other} = "{values[0]}"')
        if self.during[0] >= self.during[1]:
            raise ValueError(f"layers.during must rise, got {self.during}")
        if self.matrix and self.rule in ("art", "memorise", "sammon"):
            raise ValueError(f'layers.matrix does not belong to rule = "{self.rule}"')
        if self.matrix and self.connections != "full":
            raise ValueError("layers.matrix gives the connections itself: drop layers.connections")
        if self.feedback and (self.combine == "distance" or self.activation == "winner"):
            raise ValueError("layers.feedback takes a weighted sum, and no winner")
        if self.rule in ("delta", "backprop") and self.activation == "winner":
            raise ValueError(f'layers.activation cannot be "winner" with rule = "{self.rule}"')
        return self


def inputs_assumed_by(layers: Any) -> str | None:
    """On inputs of 0 to 1 a Hopfield memory stores nothing, and Oja's rule finds the mean."""
    first = layers[0] if isinstance(layers, list) and layers else None
    if not isinstance(first, dict):
        return None
    if first.get("rule") == "hebb" and first.get("feedback"):
        return "bipolar"
    return "centred" if first.get("rule") in ("oja", "sanger") else None


def resolved(layers: list[Layer]) -> list[Layer]:
    """With every name, source and target filled in, and checked against the others."""
    names = [layer.name or f"layer{number}" for number, layer in enumerate(layers, 1)]
    known = ["retina", *names]
    if len({*known}) < len(known):
        raise ValueError(f'layers need different names, and not "retina", got {names}')
    sources = [layer.source or before for layer, before in zip(layers, known, strict=False)]
    whole = []
    for place, (layer, name, source) in enumerate(zip(layers, names, sources, strict=True)):
        if source not in known[: place + 1]:
            raise ValueError(
                f'layers.{name}.source must be one of {known[: place + 1]}, got "{source}"'
            )
        followers = {each.rule for each, fed in zip(layers, sources, strict=True) if fed == name}
        is_taught = "targets" in RULES[layer.rule].keys
        targets = layer.targets or ("classes" if is_taught and not followers else None)
        if is_taught and not targets and (layer.rule == "delta" or layer.rule not in followers):
            raise ValueError(
                f"layers.{name} has nothing to learn from: give it targets, or give it and the "
                'layer after it rule = "backprop"'
            )
        before = layers[names.index(source)] if source in names else None
        if layer.rule == "sammon" and not (
            before and (before.rule, before.activation) == ("memorise", "winner")
        ):
            raise ValueError(f'layers.{name} must follow a layer with rule = "memorise"')
        whole.append(layer.model_copy(update={"name": name, "source": source, "targets": targets}))
    kinds = [str(each.targets) for each in whole if each.targets]
    if kinds.count("classes") > 1 or (
        "values" in kinds and len(kinds) - kinds.count("classes") > 1
    ):
        raise ValueError(
            'one layer may have targets = "classes", and "values" only if no other has columns'
        )
    if "trial" in (rules := {each.rule for each in whole}) and rules - {"trial", "none"}:
        raise ValueError('layers with rule = "trial" cannot be mixed with layers of other rules')
    return whole
