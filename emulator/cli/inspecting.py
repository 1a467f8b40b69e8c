"""The command `inspect`."""

import contextlib
import itertools
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any, Literal

import typer

import emulator
from emulator.cli import terminal
from emulator.cli.options import JsonOption, RunArgument, register_named, require_apart
from emulator.errors import InputError, listed, quoted
from emulator.files import replacing

if TYPE_CHECKING:
    from emulator.views.inspection import Inspection

_WHAT, _WHICH, _HOW = "What to show", "Which part", "Output"
_ENDINGS = (".csv", ".json", ".npy", ".txt")


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=_WHAT)


def _option(panel: str, name: str, metavar: str, text: str, **limits: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel, **limits)


def inspect(
    run: RunArgument,
    weights: Annotated[bool, _flag("--weights", "The registers.")] = False,
    writes: Annotated[bool, _flag("--writes", "Every write to a register, and its cause.")] = False,
    counts: Annotated[bool, _flag("--counts", "How often each register was written.")] = False,
    steps: Annotated[bool, _flag("--steps", "Each frame's products, sum and verdict.")] = False,
    blank: Annotated[bool, _flag("--blank", "The steps as a worksheet to fill in.")] = False,
    why: Annotated[bool, _flag("--why", "Why the lesson did not converge.")] = False,
    diff: Annotated[
        str | None,
        _option(
            _WHAT, "--diff", "CYCLE|RUN", "What changed since that cycle, or differs from that run."
        ),
    ] = None,
    vcd: Annotated[
        Path | None, _option(_WHAT, "--vcd", "FILE", "Write waveforms, and a GTKWave layout.")
    ] = None,
    at: Annotated[
        int | None, _option(_WHICH, "--at", "CYCLE", "After this cycle's writes, not at the end.")
    ] = None,
    start: Annotated[
        int, _option(_WHICH, "--from", "CYCLE", "The window's first cycle.", min=0, max=2**62)
    ] = 0,
    end: Annotated[
        int | None, _option(_WHICH, "--to", "CYCLE", "Its last.", min=0, max=2**62)
    ] = None,
    register: Annotated[
        list[str] | None,
        _option(
            _WHICH, "--register", "UNIT,ADDRESS", "This register; alone, its history. Repeatable."
        ),
    ] = None,
    unit: Annotated[
        str | None, _option(_WHICH, "--unit", "LIST", "These units, as in 0,3-5.")
    ] = None,
    layer: Annotated[str | None, _option(_WHICH, "--layer", "NAME", "This layer's units.")] = None,
    address: Annotated[str | None, _option(_WHICH, "--address", "LIST", "These addresses.")] = None,
    limit: Annotated[
        int | None,
        _option(_WHICH, "--limit", "N", "Only the first N writes or steps.", min=1, max=2**62),
    ] = None,
    radix: Annotated[
        Literal["dec", "hex", "bin"], typer.Option(help="Of register values.", rich_help_panel=_HOW)
    ] = "dec",
    out: Annotated[
        Path | None, _option(_HOW, "--out", "FILE", "Write a .csv, .json, .npy or .txt file.")
    ] = None,
    max_mib: Annotated[
        float, _option(_HOW, "--max-mib", "MIB", "Where a waveform is cut.", min=0)
    ] = 100,
    as_json: JsonOption = False,
) -> None:
    """Look inside a saved run: any weight, at any cycle, and why it changed."""
    from emulator.views.inspection import Inspection

    earlier = int(diff) if diff and re.fullmatch(r"-?\d{1,19}", diff) else None
    other = Path(diff) if diff and earlier is None else None
    require_apart([out, vcd, vcd and vcd.with_suffix(".gtkw")], run, other)
    if out and out.suffix.lower() not in _ENDINGS:
        raise InputError(f"{out}: the name must end in one of {listed(_ENDINGS)}")
    if register and (unit or address):
        raise InputError("--register names a unit and an address itself: drop --unit and --address")
    if layer and (register or unit):
        raise InputError("--layer chooses the units itself: drop --unit and --register")
    machine, end = emulator.load(run), at if end is None else end
    if end is not None and 0 <= end < start:
        raise InputError(f"the window from {start:,} to {end:,} runs backwards")
    inspection = Inspection(
        machine,
        at=at,
        start=start,
        end=end,
        registers=[register_named(each) for each in register or ()],
        units=_numbers("--unit", unit),
        addresses=_numbers("--address", address),
        limit=limit,
        radix=radix,
        other=emulator.load(other) if other else earlier,
        blank=blank,
        layer=layer,
    )
    asked = {
        "weights": weights,
        "writes": writes,
        "counts": counts,
        "steps": steps or blank,
        "diff": diff,
        "why": why,
    }
    parts = [name for name, is_asked in asked.items() if is_asked]
    if not parts and not vcd:
        is_filtered = register or layer or unit or address or start or end is not None or limit
        parts = ["weights"] if at is not None else ["writes"] if is_filtered else ["summary"]
    ending = out.suffix.lower() if out else ""
    if ending in (".csv", ".npy") and (len(parts) != 1 or parts[0] in ("steps", "why", "summary")):
        raise InputError(f"{out}: holds one of --weights, --writes, --counts and --diff")
    with terminal.announcing_compilation():
        notes = inspection.notes(parts) + (inspection.write_vcd(vcd, max_mib) if vcd else [])
        if ending == ".npy" and out:
            with replacing(out) as file:
                inspection.write_npy(parts[0], file)
        elif out or not as_json:
            with _text_file(out) as file:
                _write(inspection, parts, ending, file, notes)
        if as_json:
            _write(inspection, [] if out else parts, ".json", sys.stdout, notes)
    terminal.say(*notes, *(f"Wrote {path}" for path in (out, vcd) if path))


@contextlib.contextmanager
def _text_file(path: Path | None) -> Iterator[IO[str]]:
    with replacing(path, "w") if path else contextlib.nullcontext(sys.stdout) as file:
        yield file


def _write(
    inspection: "Inspection", parts: list[str], ending: str, file: IO[str], notes: list[str]
) -> None:
    if ending == ".csv":
        inspection.write_csv(parts[0], file)
    elif ending == ".json":
        file.write(json.dumps(inspection.outline() | {"notes": notes})[:-1])
        for part in parts:  # written in pieces, as they may not fit in memory
            file.write(f', "{part}": ')
            inspection.write_json(part, file)
        file.write("}\n")
    else:
        for number, part in enumerate(parts):
            file.write("\n" * bool(number))
            inspection.write_text(part, file)


def _numbers(option: str, text: str | None) -> list[int] | None:
    if text is None:
        return None
    spans = [re.fullmatch(r"\s*(\d{1,8})(?:-(\d{1,8}))?\s*", each) for each in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else () for span in spans]
    if not all(ranges) or sum(map(len, ranges)) > 2**24:
        raise InputError(
            f"{option} takes numbers and rising ranges, such as 0,3-5, got {quoted(text)}"
        )
    return list(itertools.chain(*ranges))
