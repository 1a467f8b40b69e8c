"""Reading a run. Whatever a kernel will index by is checked first."""

import functools
from pathlib import Path
from typing import IO, Any

import numpy as np
import pydantic

from emulator.engines.tally import COUNTS, PASSES, POSITION, Tally
from emulator.errors import InputError
from emulator.frames import Layout
from emulator.history.record import Block, Episode, FrameSet
from emulator.limits import MAX_LINES, MAX_TARGET
from emulator.loader.course import Course
from emulator.loader.results import Lesson
from emulator.loader.state import Run
from emulator.machine.classes import Classes
from emulator.machine.hardware import Hardware
from emulator.machine.intake import Intake
from emulator.machine.physical import PhysicalLayer
from emulator.machine.scales import Scales
from emulator.program.reading import anchored, checked, require_same_wires
from emulator.program.schema import Program
from emulator.program.training import MAX_EPOCHS
from emulator.records.archive import Reader
from emulator.records.frame_store import FrameStore
from emulator.records.manifest import BlockEntry, CourseEntry, Manifest
from hardware_models.retina import Code, Retina
from hardware_models.scaler import SCALE_BITS
from hardware_models.vectors import Array


def read_run(file: IO[bytes], name: str, folder: Path) -> tuple[str, Run]:
    """The name of its program, and the run."""
    reader = Reader(name, file)
    try:
        manifest = Manifest.model_validate(reader.manifest)
        with np.errstate(over="raise", invalid="raise"):
            return manifest.name, _run(reader, manifest, folder)
    except InputError:
        raise
    except (pydantic.ValidationError, LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise reader.malformed(error) from None


def _require(is_right: Any, what: str) -> None:
    if not is_right:
        raise ValueError(what)


def _run(reader: Reader, manifest: Manifest, folder: Path) -> Run:
    programs = [checked(reader.name, anchored(tree, folder)) for tree in manifest.programs]
    for program in programs:
        require_same_wires(reader.name, programs[0], program)
    _require_one_life(manifest, overlaps=any(each.pipeline for each in programs))
    run = Run(_hardware(reader, manifest, programs[0]))
    hardware = run.hardware
    store = FrameStore(reader, manifest.chunks, hardware.intake)
    sets = [
        store.frame_set(number, each.count, each.digest, len(hardware.classes))
        for number, each in enumerate(manifest.sets)
    ]
    episodes = [
        Episode(each.kind, programs[each.program], each.first_pass, each.last_pass)
        for each in manifest.episodes
    ]
    for number, entry in enumerate(manifest.blocks):
        frame_set = None if entry.frame_set is None else sets[entry.frame_set]
        run.record.add(_block(reader, number, entry, episodes[entry.episode], frame_set, hardware))
    streamed = sum(block.frames for block in run.record.blocks if block.episode.kind == "stream")
    run.record.stream_bytes = streamed * hardware.intake.bytes_per_frame
    if manifest.course:
        run.course = _course(
            reader, manifest.course, sets[manifest.course.frame_set], manifest.frame
        )
    if lesson := manifest.lesson:
        run.lesson = Lesson(
            **dict(lesson.counts), _scorers=(lambda: lesson.train, lambda: lesson.test)
        )
        tables = [each.confusion for each in (lesson.train, lesson.test) if each]
        sides = {*map(len, tables), *(len(row) for table in tables for row in table)}
        _require(sides <= {0, len(hardware.classes)}, "the lesson's scores")
    return run


def _retina(reader: Reader, key: str, code: Code) -> Retina:
    low, high = (reader.array(f"{key}.{end}", "f").astype(np.float64) for end in ("low", "high"))
    bits = reader.array(f"{key}.bits").astype(np.int64)
    _require(low.shape == high.shape == bits.shape == (low.size,) and low.size, f"{key}'s shape")
    _require(
        ((low < high) & np.isfinite(high - low) & (bits >= 1) & (bits <= 16)).all(),
        f"{key}'s converters",
    )
    return Retina(code, low, high, bits)


def _scales(reader: Reader, program: Program) -> Scales:
    reals = (
        reader.array(f"scales.{key}", "f").astype(np.float64)
        for key in ("gains", "offsets", "centres", "spreads")
    )
    scales = Scales(*reals, counts=reader.array("scales.counts").astype(np.int64))  # type: ignore[misc]
    reach = np.abs([scales.gains, scales.offsets]).max() * 2**program.signals.fraction_bits
    _require(reach < 2 ** (63 - SCALE_BITS), "the inputs' scales")
    _require(
        ((scales.spreads > 1e-200) & (scales.spreads < 2 * MAX_TARGET)).all(), "the targets' scales"
    )
    _require((np.abs(scales.centres) < 2 * MAX_TARGET).all(), "the targets' centres")
    named, count = len(program.target_columns), scales.centres.size
    _require(count > 0 if "values" in program.targets else count == named, "the count of targets")
    _require(0 <= scales.counts[0] < 2**54, "the count of first examples")
    return scales


def _is_coherent(layout: Layout) -> bool:
    return (
        len(layout.shape) <= 3
        and layout.white in (None, 1, 255)
        and all(0 < side < 2**16 for side in layout.resolution or ())
        and layout.words.keys() <= {*layout.columns}
        and (not layout.header or {*layout.columns} <= {*layout.header})
    )


def _hardware(reader: Reader, manifest: Manifest, program: Program) -> Hardware:
    sampler = _retina(reader, "sampler", "level") if program.front_end else None
    intake = Intake(
        program,
        manifest.layout,
        _retina(reader, "retina", manifest.code),
        sampler,
        _scales(reader, program) if program.layers else None,
    )
    _require(intake.is_consistent() and intake.retina.lines <= MAX_LINES, "the retina's size")
    _require(_is_coherent(manifest.layout), "the data's layout")
    wires = reader.array("association.wires") if program.association else None
    hardware = Hardware(intake, Classes(tuple(manifest.classes), program.has_classes), wires)
    if f"{hardware.core.name}.pocket" in reader:
        hardware.core.fill_pocket()
    for key, array in hardware.arrays().items():
        if key.endswith(".connected"):
            stored = reader.array(key, shape=array.shape) != 0
            _require(np.array_equal(stored.sum(1), array.sum(1)), "a layer's connections")
            array[...] = stored
        elif key.startswith(hardware.core.name) and not key.endswith("state"):
            array[...] = _weights(reader, key, hardware)
        else:
            array[...] = reader.array(key, shape=array.shape)
    for bank in (hardware.core.registers, hardware.core.answering):
        _require(_has_sound_state(hardware, bank), "the devices' state")
    hardware.cycle, hardware.frame, hardware.passes = (
        manifest.cycle,
        manifest.frame,
        manifest.passes,
    )
    return hardware


def _has_sound_state(hardware: Hardware, registers: Array) -> bool:
    return not isinstance(hardware.core, PhysicalLayer) or hardware.core.is_sound(registers)


def _is_whole_bank(stored: Array, hardware: Hardware) -> bool:
    core = hardware.core
    is_alike = (stored.shape, stored.dtype) == (core.registers.shape, core.registers.dtype)
    is_padded = is_alike and not stored[: core.units, core.inputs :].any()
    return is_padded and _has_sound_state(hardware, stored)


def _weights(reader: Reader, key: str, hardware: Hardware) -> Array:
    stored, layer = reader.array(key), hardware.core
    is_whole = key.endswith("checkpoint") and isinstance(layer, PhysicalLayer)
    weights = (
        stored[: layer.units, : layer.inputs]
        if is_whole and stored.shape == layer.registers.shape
        else stored
    )
    is_right = weights.shape == (layer.units, layer.inputs) and weights.dtype.kind == "i"
    if (
        not is_right
        or weights[~layer.exists()].any()
        or (is_whole and not _is_whole_bank(stored, hardware))
        or any(
            weights[each.rows].min() < each.word.lowest
            or weights[each.rows].max() > each.word.highest
            for each in layer.regions
        )
    ):
        raise reader.malformed(key)
    return stored


def _block(
    reader: Reader,
    number: int,
    entry: BlockEntry,
    episode: Episode,
    frame_set: FrameSet | None,
    hardware: Hardware,
) -> Block:
    journal = {"usual", "spent"} if hardware.is_rerun else {"gaps", "units", "gains"}
    needed = {"lesson": journal, "stream": journal | {"starts"}, "poke": {"poke"}}
    _require(
        {*entry.arrays} - {"checkpoint"} == needed[episode.kind]
        and (number or "checkpoint" in entry.arrays),
        "a block's arrays",
    )
    _require(
        (frame_set is None) == (episode.kind == "poke") == (entry.frames == 0), "a block's frames"
    )
    _require(
        frame_set is None
        or episode.kind == "lesson"
        or (entry.shown, entry.frames) == (0, frame_set.count),
        "a stream's frames",
    )
    _require(frame_set is None or len(entry.free) == len(hardware.free), "a block's stages")
    arrays: dict[str, Any] = {
        key: functools.partial(_journal, reader, number, key, entry) for key in entry.arrays
    }
    if "checkpoint" in arrays:
        arrays["checkpoint"] = functools.partial(
            _weights, reader, f"blocks/{number}/checkpoint", hardware
        )
    if "poke" in arrays:
        hardware.core.require_register(*arrays["poke"]().tolist())
    fields = entry.model_dump(exclude={"episode", "frame_set", "arrays"})
    return Block(episode, frame_set, **fields, arrays=arrays)


def _journal(reader: Reader, number: int, key: str, entry: BlockEntry) -> Array:
    """Read when first needed. The timetable checks that the arrays agree with one another."""
    shape = {"starts": (entry.frames,), "poke": (3,)}.get(key)
    array = reader.array(name := f"blocks/{number}/{key}", shape=shape)
    cycles = entry.end_cycle - entry.first_cycle
    low, high = {"usual": (-1, cycles), "gains": (-(2**31), 2**31)}.get(key, (0, cycles))
    is_within = (
        key in ("poke", "units") or not array.size or low <= array.min() <= array.max() <= high
    )
    if array.ndim != 1 + (key == "spent") or not is_within:
        raise reader.malformed(name)
    return array


def _require_one_life(manifest: Manifest, *, overlaps: bool) -> None:
    """The blocks follow one another, from the first frame to the present."""
    frame = cycle = earliest = 0
    for block in manifest.blocks:
        _require(block.first_frame == frame, "the order of blocks")
        _require(earliest <= block.first_cycle <= block.end_cycle, "a block's cycles")
        _require(block.shown <= frame, "a block's place in its course")
        frame, cycle = frame + block.frames, block.end_cycle
        earliest = block.first_cycle if overlaps else cycle
    _require((frame, cycle) == (manifest.frame, manifest.cycle), "the clock")
    starts = [each.first_pass for each in (*manifest.episodes, manifest.course) if each]
    _require(max([manifest.passes, *starts]) <= frame, "the count of passes")
    _require(
        all(each.last_pass <= frame + MAX_EPOCHS for each in manifest.episodes), "a lesson's length"
    )


def _course(reader: Reader, entry: CourseEntry, examples: FrameSet, frames: int) -> Course:
    counts, curve, passed_at = (
        reader.array(f"course.{key}").astype(np.int64) for key in ("counts", "curve", "passed_at")
    )
    _require(
        counts.shape == (len(COUNTS),) and passed_at.shape == (examples.count,),
        "the course's shape",
    )
    _require(
        counts.min() >= 0
        and curve.shape == (counts[PASSES] + 1,)
        and counts[POSITION] < examples.count
        and counts[PASSES] * examples.count + counts[POSITION] <= frames
        and counts.max() <= frames,
        "the course's place",
    )
    seen = {row.tobytes() for row in reader.array("course.seen", "u")}
    return Course(
        examples, entry.first_pass, Tally(counts, curve, passed_at, False), seen, entry.best_score
    )
