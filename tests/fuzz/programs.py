"""Programs with odd keys. `pick(choices)` makes every choice, so that any fuzzer can drive it."""

import contextlib
import copy
import functools
import io
import pickle
import re

import numpy as np

import emulator
from emulator.program.json_schema import program_schema
from emulator.program.reading import as_tree
from emulator.views.inspection import Inspection

FRAMES = np.random.default_rng(0).integers(0, 2, (12, 4, 4))
LABELS = np.arange(12) % 3
_A_UNITS = {"association": {"units": 20, "excitatory": 2, "inhibitory": 1}}
_FAULTS = {"bit_flips": {"share": 0.1, "until": 400}, "cut_wires": {"share": 0.1, "at": 90}}
STARTS = {
    "plain": _A_UNITS,
    "pipelined": {"retina": {"bits": 3}, "pipeline": {"learning": "stale"}},
    "distorted": _A_UNITS | {"distortions": {}, "training": {"pocket": True}},
    "faulty": _A_UNITS | {"faults": _FAULTS},
    "memristors": _A_UNITS | {"device": {"levels": 200, "differential": True, "drift": 0.1}},
    "motors": {"device": {"kind": "potentiometer", "levels": 64, "decay": "1 ms"}},
    "backprop": {"layers": [{"units": 3, "rule": "backprop"}, {"rule": "backprop"}]},
    "map": {"layers": [{"grid": [2, 3], "rule": "kohonen"}]},
    "memory": {"layers": [{"feedback": "asynchronous", "rule": "hebb"}]},
    "random": {"layers": [{"units": 5, "connections": "random"}, {"rule": "delta"}]},
    "art": {"retina": {"bits": 1}, "layers": [{"units": 4, "rule": "art"}]},
    "sammon": {"layers": [{"rule": "memorise"}, {"rule": "sammon"}]},
    "cognitron": {"layers": [{"grid": [4, 4], "connections": "local", "rule": "cognitron"}]},
    "trial": {"layers": [{"units": 2, "rule": "trial"}, {"rule": "trial"}]},
}
# These learn from TABLE, and the others from FRAMES.
TABLE = "time,x,y,kind\n" + "".join(f"{n},{n % 5},{n * n % 7},{'ab'[n // 8]}\n" for n in range(16))
ON_TABLE = {
    "table": {"table": {"text": ["x"]}},
    "log": {"sensor": {"window": 4, "hop": 2}, "front_end": {"bands": 2}},
    "values": {"layers": [{"rule": "delta", "targets": ["y"]}]},
}
STARTS |= ON_TABLE
JUNK = [None, True, -1, 0, 1, 2**31, 2**63, -(2**63), 10**400, 0.5, 1e308, float("nan")]
JUNK += ["", "x", "\0", "~nobody-at-all", "a" * 300, [], [[]], [0], [-1, 2**40], {}, {"x": 1}]
_TEXT = ["retina", "layer1", "forced", "manhattan", "potentiometer", "relays-1960"]
_TIMES = ["1 ps", "1 us", "2 ms", "1 y", "1e99 y", "1e-99 s", 1e-7, 3]
_RATES = ["1 Hz", "3 MHz", "1e99 GHz", "1e-99 Hz", "1/3 Hz", 7]
# A large value of these is a long job, not a fault.
_SIZES = {"bits", "units", "grid", "shape", "steps", "trials", "queue", "count", "test", "frames"}


@functools.cache
def _schema():
    return program_schema()


def _resolved(node, pick):
    if "$ref" in node:
        return _schema()["$defs"][node["$ref"].rpartition("/")[2]]
    forms = [each for each in node.get("anyOf", ()) if each.get("type") != "null"]
    return _resolved(pick(forms), pick) if forms else node


def _value(node, key, pick):
    """One that the schema allows, and mostly at an edge."""
    node = _resolved(node, pick)
    kind = node.get("type")
    if "enum" in node or "const" in node:
        return pick(node.get("enum") or [node["const"]])
    if kind in ("integer", "number"):
        low, high = node.get("minimum", 1 - 2**63), node.get("maximum", 2**63 - 1)
        usual = [0, 1, 2, 3, 4, 9, 16, 65, *[0.3, 1e-300] * (kind == "number")]
        return pick(
            [low, *(each for each in usual if low < each < high), *[high] * (key not in _SIZES)]
        )
    if kind == "array":
        length = min(node.get("minItems", 0) + pick(range(4)), node.get("maxItems", 9))
        return [_value(node["items"], key, pick) for _ in range(length)]
    if kind == "string":
        pattern = node.get("pattern", "")
        return pick(_RATES if "[zZ]" in pattern else _TIMES if "[sS]" in pattern else _TEXT)
    return pick([False, True]) if kind == "boolean" else {}


def alter(tree, pick, node=None):
    """Set one key, at any depth; mostly in a table that is there."""
    keys = (node or _schema())["properties"]
    present = [key for key in tree if key in keys and isinstance(tree[key], dict | list)]
    key = pick([*keys, *present * 12, *["clock", "decision", "training"] * 3 * (node is None)])
    inner = _resolved(keys[key], pick)
    if not pick(range(16)):
        tree[key] = copy.deepcopy(pick(JUNK))
    elif key == "layers" and isinstance(tree.get(key), list) and tree[key]:
        if isinstance(layer := pick(tree[key]), dict):
            alter(layer, pick, _resolved(inner["items"], pick))
    elif "properties" in inner and isinstance(tree.setdefault(key, {}), dict):
        alter(tree[key], pick, inner)
    else:
        tree[key] = _value(inner, key, pick)


def refusing():
    return contextlib.suppress(emulator.InputError)


def look_inside(machine):
    """What a run's history tells, as plain values."""
    history = machine.history
    middle = history.at(machine.cycle // 2)
    return middle.tolist(), history.writes().tobytes(), history.write_counts().tolist()


def _inspect(machine):
    unset = dict.fromkeys(["at", "end", "units", "addresses", "other"])
    asked = Inspection(machine, start=0, registers=[], limit=9, radix="hex", blank=False, **unset)
    for part in ("summary", "weights", "steps", "writes"):
        asked.write_text(part, io.StringIO())


def _poke_in_the_past(machine):
    debugger = emulator.Debugger(machine.copy())
    debugger.step("correction", 2)
    debugger.poke(0, 0, 1)
    look_inside(pickle.loads(pickle.dumps(debugger.machine)))


def data_for(start, folder):
    if start not in ON_TABLE:
        return FRAMES, LABELS
    (folder / "table.csv").write_text(TABLE)
    return (folder / "table.csv",)


def use(machine, data, folder, *, is_altered=False):
    """Each use may be refused, but must not fail in any other way, nor blame a sound run."""
    for job in (
        lambda: machine.answer(*data),
        lambda: _inspect(machine),
        lambda: emulator.write_vcd(machine, folder / "fuzzed.vcd", end=min(99, machine.cycle)),
        lambda: _poke_in_the_past(machine),
        lambda: emulator.timing(machine),
        lambda: machine.train(epochs=1).train_accuracy,
        lambda: machine.stream(*data, learn=True),
        lambda: machine.poke(0, 0, 1),
        lambda: look_inside(machine),
    ):
        try:
            job()
        except emulator.InputError as refusal:
            assert is_altered or not re.search("well formed|hang together", str(refusal))


def program(pick, folder):
    """What trains must save, load, and tell the same history."""
    start = pick(list(STARTS))
    tree, data = copy.deepcopy(STARTS[start]), data_for(start, folder)
    for _ in range(pick([1, 2, 3, 5])):
        alter(tree, pick)
    try:
        machine = emulator.build(tree)
        machine.train(*data, epochs=2)
    except emulator.InputError:
        return
    machine.save(folder / "fuzzed.run")
    loaded = emulator.load(folder / "fuzzed.run")
    assert look_inside(loaded) == look_inside(machine), tree
    assert (loaded.history.at(loaded.cycle) == machine.live_weights).all(), tree
    use(_with_a_key_changed(loaded, pick), data, folder)


def _with_a_key_changed(machine, pick):
    """Where the change is allowed, it must leave the past as it was."""
    tree, last = as_tree(machine.program), machine.cycle - 1
    alter(tree, pick)
    try:
        changed = machine.copy(tree)
    except emulator.InputError:
        return machine
    with refusing():
        changed.train(epochs=1)
    old, new = machine.history, changed.history
    assert old.writes().tobytes() == new.writes(0, last).tobytes(), tree
    assert all((old.at(cycle) == new.at(cycle)).all() for cycle in (last // 2, last)), tree
    return changed
