"""Fitting a retina to training data, wherever the program leaves it open."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from emulator.errors import InputError, quoted
from emulator.frames import Batch, Layout
from emulator.limits import MAX_LINES, MAX_WORDS, require_at_most
from emulator.machine.intake import (
    Intake,
    Sensing,
    features_of,
    front_end_of,
    numbers_of,
    require_finite,
)
from emulator.machine.scales import Scales
from emulator.program.schema import Program
from emulator.threads import in_blocks
from hardware_models.front_end import LONGEST_WINDOW
from hardware_models.retina import Retina
from hardware_models.vectors import Array

Batches = Callable[[], Iterable[Batch]]  # each call starts from the first


def needs_data(program: Program, layout: Layout) -> bool:
    keys = program.retina
    has_range = keys.range or keys.code == "direct" or layout.kind == "events" or layout.white == 1
    is_measured = program.has_values or program.signals.inputs in ("centred", "standard")
    return bool(is_measured or program.front_end or layout.words or not has_range)


def calibrate(program: Program, source: Layout, batches: Batches) -> Intake:
    keys, layout = program.retina, _shaped(program, source)
    require_at_most(math.prod(layout.shape), MAX_LINES, "retina cells")
    if layout.words:
        layout = replace(layout, words=_vocabulary(layout, batches()))
    is_picture = layout.kind in ("picture", "events")
    code = keys.code or ("level" if is_picture or program.layers else "thermometer")
    bits = keys.bits or (1 if is_picture else 4)
    if program.layers and code == "level" and not keys.bits:
        is_grey = layout.kind == "picture" and layout.white != 1
        bits = 8 if is_grey else 1 if is_picture else 12

    def numbers() -> Iterable[Array]:
        return (numbers_of(program, layout, source, batch) for batch in batches())

    cells, ranges = math.prod(layout.shape), 1 if is_picture else layout.shape[-1]
    values, sampler = numbers(), None
    if program.front_end:
        sampler = _sampler(program, layout, values)
        front_end = front_end_of(program, layout)
        assert front_end
        values = (features_of(sampler, front_end, each)[0] for each in numbers())
        cells = ranges = front_end.channels * len(front_end.names)
    if keys.range:
        limits = _declared_range(keys.range_pairs, cells, ranges)
    elif code == "direct" or layout.white == 1 or not cells:
        limits = np.array([[0.0], [1.0]])
    elif layout.kind == "events":
        limits = np.array([[0.0], [2.0**bits]])  # the level is the count, whatever a hot pixel does
    else:
        limits = _measured_range(values, ranges)
    low, high = (np.resize(each, cells) for each in limits)
    switches = sum(map(len, layout.words.values()))
    retina = Retina(
        code,
        np.append(low, np.zeros(switches)),
        np.append(high, np.ones(switches)),
        np.repeat([bits, 1 if code == "thermometer" else bits], [cells, switches]),
    )
    require_at_most(retina.lines, MAX_LINES, "retina lines")
    intake = Intake(program, layout, retina, sampler)
    if not program.layers:
        return intake
    sensing = Sensing(intake, source, "training")
    taught = ((sensing.lines(batch), batch.targets) for batch in batches())
    return replace(intake, scales=Scales.measured(program, retina, taught))


def _shaped(program: Program, layout: Layout) -> Layout:
    shape = program.retina.shape
    if program.front_end:
        if len(layout.shape) != 2:
            raise InputError("front_end takes windows of (samples, channels)")
        return replace(layout, kind="series")
    if shape is None or layout.kind in ("series", "events"):
        return layout
    if len(shape) == 1:
        return replace(layout, shape=tuple(shape))
    channels = layout.shape[2:] if len(shape) == 2 else ()
    return replace(layout, kind="picture", shape=(*shape, *channels))


def _sampler(program: Program, layout: Layout, values: Iterable[Array]) -> Retina:
    assert program.front_end
    window, channels = layout.shape
    require_at_most(window, LONGEST_WINDOW, "samples in a front end's window")
    if program.front_end.bands > window // 2:
        raise InputError(
            f"front_end.bands must be at most half of sensor.window, got {program.front_end.bands}"
        )
    low, high = np.tile(_measured_range(values, channels), window)
    return Retina("level", low, high, np.full(len(low), program.front_end.bits))


def _vocabulary(layout: Layout, batches: Iterable[Batch]) -> dict[str, tuple[str, ...]]:
    found: dict[str, set[str]] = {name: set() for name in layout.words}
    rows = 0
    for batch in batches:
        assert batch.words is not None
        rows += len(batch)
        for words, cells in zip(found.values(), batch.words.T, strict=True):
            words.update(cells)
    for name, words in found.items():
        if is_free_text(len(words), rows):
            raise InputError(
                f"column {quoted(name)} has {len(words):,} different words in {rows:,} rows, "
                "so it seems to name rows, not describe them: add it to table.ignore"
            )
    return {name: tuple(sorted(words)) for name, words in found.items()}


def is_free_text(words: int, rows: int) -> bool:
    return words > min(MAX_WORDS, max(16, rows // 4))


def _declared_range(pairs: list[list[float]], cells: int, columns: int) -> Array:
    if len(pairs) not in (1, columns, cells):
        raise InputError(
            f"retina.range must be one pair, or one for each of {columns} columns, got {len(pairs)}"
        )
    return np.array(pairs, np.float64).T


def _measured_range(batches: Iterable[Array], ranges: int) -> Array:
    """Lows and highs, where cell i belongs to range i % ranges."""
    found = np.concatenate([_extremes(frames, ranges) for frames in batches])
    low, high = found[:, 0].min(0), found[:, 1].max(0)
    flat = low == high
    return np.array(
        [np.where(flat, np.minimum(0, low), low), np.where(flat, np.maximum(1, high), high)]
    )


def _extremes(frames: Array, ranges: int) -> Array:
    def of_block(start: int, stop: int) -> tuple[Array, Array]:
        block = frames[start:stop]
        if ranges == 1:
            return block.min()[None], block.max()[None]
        return block.min(0).reshape(-1, ranges).min(0), block.max(0).reshape(-1, ranges).max(0)

    found = np.array([of_block(0, 256)], np.float64)
    spans_all_bytes = frames.dtype == np.uint8 and (found[:, 1] - found[:, 0] == 255).all()
    if len(frames) > 256 and not spans_all_bytes:
        found = np.array(in_blocks(of_block, len(frames), frames[0].nbytes), np.float64)
    if not (np.abs(found) < 2.0**1022).all():
        require_finite(frames)
    return found
