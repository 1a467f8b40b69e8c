"""Golden vectors: `$readmemh` files, and machine.json, which describes them."""

import contextlib
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emulator.api import Machine
from emulator.costs.dimensions import Dimensions, bits_for
from emulator.errors import InputError
from emulator.files import PathLike, replacing
from emulator.rtl.golden import Golden, Piece
from emulator.rtl.words import hex_lines
from hardware_models.vectors import Array

MANIFEST, _FORMAT = "machine.json", "neurocomputer vectors"
_FILES = {
    "inputs": "each frame's retina lines, in the order shown, line 0 lowest",
    "labels": "each frame's class number; 0 where it has none",
    "learns": "1 where a frame has a label, and so is learnt from",
    "offers": "the cycle from which each frame is on offer; 0 for as soon as it can be taken",
    "starts": "the cycle in which each frame is taken",
    "decides": "each frame's decide cycle",
    "ends": "the cycle after each frame's last, any update included",
    "sums": "the accumulators, before any threshold: a line for each frame and R-unit",
    "answers": "each frame's answer, as a class number",
    "write_counts": "how many of the writes belong to each frame",
    "write_registers": "each write's register",
    "write_values": "what each write leaves there",
    "first_weights": "the registers before the first frame",
    "last_weights": "the registers after the last frame",
    "trained_weights": "the registers with which the machine answers",
    "wiring": "a retina line number for each A-unit and wire, the excitatory ones first",
}


class Vectors(NamedTuple):
    """What was written. `parity` is the XOR of all frames' inputs, labels and offers."""

    frames: int
    writes: int
    parity: int
    notes: list[str]


def claim(folder: Path, others: Iterable[str] = ()) -> None:
    """An export replaces an earlier export's files, and no others."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; give a folder")
    ours: set[str] = set()
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        earlier = json.loads((folder / MANIFEST).read_text("utf-8"))
        ours = {MANIFEST, *earlier["files"]} if earlier["format"] == _FORMAT else ours
    if taken := sorted(name for name in _names(others) - ours if (folder / name).exists()):
        raise InputError(
            f"{folder / taken[0]}: exists and is not from an export, so it is left alone; choose "
            "another folder"
        )
    folder.mkdir(parents=True, exist_ok=True)


def _names(others: Iterable[str]) -> set[str]:
    return {MANIFEST, *(f"{name}.hex" for name in _FILES), *others}


def _widths(size: Dimensions) -> dict[str, int]:
    """Of one value in each file."""
    return (
        dict.fromkeys(_FILES, size.weight_bits)
        | dict.fromkeys(("offers", "starts", "decides", "ends"), 64)
        | dict.fromkeys(("write_counts", "write_registers", "wiring"), 32)
        | dict.fromkeys(("labels", "answers"), bits_for(0, size.classes - 1))
        | {"inputs": size.level_bits, "learns": 1, "sums": size.sum_bits}
    )


def _columns(piece: Piece, inputs: int) -> dict[str, Array]:
    columns = piece._asdict() | {"labels": piece.labels.clip(0), "learns": piece.labels >= 0}
    writes = columns.pop("writes")
    return columns | {
        "sums": piece.sums.ravel(),
        "write_registers": writes["unit"].astype(np.int64) * inputs + writes["address"],
        "write_values": writes["new"],
    }


def write_vectors(
    machine: Machine, folder: PathLike, *, frames: int | None = None, max_mib: float = 100
) -> Vectors:
    """Of the run's first `frames` frames, cut at `max_mib`."""
    golden = Golden(machine)
    claim(Path(folder))
    return write_golden(golden, Path(folder), frames, max_mib, {})


def write_golden(
    golden: Golden, folder: Path, frames: int | None, max_mib: float, others: dict[str, str]
) -> Vectors:
    """`others` are more files for the manifest, with what they hold."""
    size, hardware = golden.size, golden.history.hardware
    widths, lines, parity, written, end = _widths(size), Counter[str](), 0, 0, 0
    with contextlib.ExitStack() as stack:
        files = {name: stack.enter_context(replacing(folder / f"{name}.hex")) for name in _FILES}

        def write(columns: dict[str, Array]) -> int:
            lines.update({name: len(column) for name, column in columns.items()})
            return sum(
                files[name].write(hex_lines(columns[name], widths[name])) for name in columns
            )

        for piece in golden.pieces(frames):
            if written > max_mib * 2**20:
                golden.notes.append(
                    f"The vectors are cut after {lines['inputs']:,} frames, at the cap of "
                    f"{max_mib:g} MiB"
                )
                break
            written, end = written + write(columns := _columns(piece, size.inputs)), piece.ends[-1]
            for name in ("inputs", "labels", "offers"):
                folded = np.bitwise_xor.reduce(columns[name], keepdims=True)
                parity ^= int(hex_lines(folded, widths[name]), 16)
        board = hardware.association
        write(
            {
                "first_weights": golden.weights_before(0).ravel(),
                "last_weights": golden.weights_before(int(end)).ravel(),
                "trained_weights": golden.trained.ravel(),
                "wiring": board.plugboard.wires.ravel() if board else np.zeros(0),
            }
        )
        widths["inputs"] *= size.lines
        described = {
            f"{name}.hex": {"lines": lines[name], "bits": widths[name], "holds": meaning}
            for name, meaning in _FILES.items()
        }
        described |= {name: {"holds": meaning} for name, meaning in others.items()}
        manifest = _manifest(golden) | {"frames": lines["inputs"], "files": described}
        stack.enter_context(replacing(folder / MANIFEST, "w")).write(json.dumps(manifest, indent=1))
    return Vectors(lines["inputs"], lines["write_values"], parity, golden.notes)


def _manifest(golden: Golden) -> dict[str, Any]:
    hardware, size, program = golden.history.hardware, golden.size, golden.size.program
    intake, keys = hardware.intake, program.association
    converters = {
        name: {key: getattr(part, key).tolist() for key in ("low", "high", "bits")}
        for name, part in (("converters", intake.retina), ("sampler", intake.sampler))
        if part and part.code != "direct"
    }
    return {
        "format": _FORMAT,
        "version": 1,
        "first_frame": golden.first_frame,
        "first_cycle": golden.first_cycle,
        "classes": hardware.classes.labels,
        "cycles": {stage.name: stage.latency for stage in size.stages},
        "pipeline": program.pipeline and program.pipeline.learning,
        "register_map": {
            "units": size.units,
            "inputs": size.inputs,
            "lanes": size.lanes,
            "words": size.words,
            "bits": size.weight_bits,
            "register": "unit * inputs + address; word = address // lanes; lane = address % lanes",
            "addresses": "A-units" if keys else program.decision.taps or "retina lines",
            "bias_address": size.inputs - 1 if size.bias else None,
            "bias_level": size.bias or None,
        },
        "decision": {
            "accumulator_bits": size.sum_bits,
            "overflow": program.decision.overflow,
            "thresholds": hardware.decision.thresholds.tolist(),
            **program.training.model_dump(include={"rule", "step", "margin", "rivals"}),
        },
        "association": keys and keys.model_dump(exclude={"wiring"}) | {"units": size.a_units},
        "retina": {
            "code": intake.retina.code,
            "shape": intake.layout.shape,
            "columns": intake.layout.columns,
            "words": intake.layout.words,
            "lines": size.lines,
            "line_bits": size.level_bits,
            "signed": size.levels[0] < 0,
            **converters,
        },
    }
