"""Reading a run. Whatever a kernel will index by is checked first."""

import functools
from pathlib import Path
from typing import IO, Any

import numpy as np
import pydantic

from emulator.engines.tally import COUNTS, PASSES, POSITION, Tally
from emulator.errors import InputError
from emulator.history.record import Block, Episode, FrameSet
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
from emulator.records.archive import Reader
from emulator.records.frame_store import FrameStore
from emulator.records.manifest import BlockEntry, CourseEntry, Manifest
from hardware_models.retina import Code, Retina
from hardware_models.vectors import Array


def read_run(file: IO[bytes], name: str, folder: Path) -> tuple[str, Run]:
    """The name of its program, and the run."""
    reader = Reader(name, file)
    try:
        manifest = Manifest.model_validate(reader.manifest)
        return manifest.name, _run(reader, manifest, folder)
    except InputError:
        raise
    except (pydantic.ValidationError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{name}: this run file is not well formed ({str(error).splitlines()[0]})"
        ) from None


def _require(is_right: Any, what: str) -> None:
    if not is_right:
        raise ValueError(what)


def _run(reader: Reader, manifest: Manifest, folder: Path) -> Run:
    programs = [checked(reader.name, anchored(tree, folder)) for tree in manifest.programs]
    for program in programs:
        require_same_wires(reader.name, programs[0], program)
    run = Run(_hardware(reader, manifest, programs[0]))
    hardware = run.hardware
    store = FrameStore(reader, manifest.chunks, hardware.intake.blank(0))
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
        run.course = _course(reader, manifest.course, sets[manifest.course.frame_set])
    if lesson := manifest.lesson:
        run.lesson = Lesson(**lesson.counts, _scorers=(lambda: lesson.train, lambda: lesson.test))
    return run


def _retina(reader: Reader, key: str, code: Code) -> Retina:
    low, high = (reader.array(f"{key}.{end}").astype(np.float64) for end in ("low", "high"))
    bits = reader.array(f"{key}.bits").astype(np.int64)
    _require(low.shape == high.shape == bits.shape == (low.size,) and low.size, f"{key}'s shape")
    _require(
        ((low < high) & np.isfinite(low) & np.isfinite(high) & (bits >= 1) & (bits <= 16)).all(),
        f"{key}'s converters",
    )
    return Retina(code, low, high, bits)


def _scales(reader: Reader) -> Scales:
    reals = (
        reader.array(f"scales.{key}").astype(np.float64)
        for key in ("gains", "offsets", "centres", "spreads")
    )
    return Scales(*reals, counts=reader.array("scales.counts").astype(np.int64))  # type: ignore[misc]


def _hardware(reader: Reader, manifest: Manifest, program: Program) -> Hardware:
    sampler = _retina(reader, "sampler", "level") if program.front_end else None
    intake = Intake(
        program,
        manifest.layout,
        _retina(reader, "retina", manifest.code),
        sampler,
        _scales(reader) if program.layers else None,
    )
    _require(intake.is_consistent(), "the retina's size")
    wires = reader.array("association.wires") if program.association else None
    hardware = Hardware(intake, Classes(tuple(manifest.classes), program.has_classes), wires)
    if f"{hardware.core.name}.pocket" in reader:
        hardware.core.fill_pocket()
    for key, array in hardware.arrays().items():
        if key.endswith(".connected"):
            stored = reader.array(key) != 0
            _require(np.array_equal(stored.sum(1), array.sum(1)), "a layer's connections")
            array[...] = stored
        else:
            is_bank = key.startswith(hardware.core.name) and not key.endswith("state")
            array[...] = _weights(reader, key, hardware) if is_bank else reader.array(key)
    hardware.cycle, hardware.frame, hardware.passes = (
        manifest.cycle,
        manifest.frame,
        manifest.passes,
    )
    return hardware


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
        or any(
            weights[each.rows].min() < each.word.lowest
            or weights[each.rows].max() > each.word.highest
            for each in layer.regions
        )
    ):
        raise InputError(f"{reader.name}: this run file's {key} are not well formed")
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
    arrays: dict[str, Any] = {
        key: functools.partial(reader.array, f"blocks/{number}/{key}") for key in entry.arrays
    }
    if "checkpoint" in arrays:
        arrays["checkpoint"] = functools.partial(
            _weights, reader, f"blocks/{number}/checkpoint", hardware
        )
    if "poke" in arrays:
        hardware.core.require_register(*arrays["poke"]().tolist())
    fields = entry.model_dump(exclude={"episode", "frame_set", "arrays"})
    return Block(episode, frame_set, **fields, arrays=arrays)


def _course(reader: Reader, entry: CourseEntry, examples: FrameSet) -> Course:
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
        and counts[POSITION] < examples.count,
        "the course's place",
    )
    seen = {row.tobytes() for row in reader.array("course.seen")}
    return Course(
        examples, entry.first_pass, Tally(counts, curve, passed_at, False), seen, entry.best_score
    )
