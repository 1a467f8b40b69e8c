"""Saving and loading a run: a ZIP archive of one JSON manifest and NPY arrays."""

import dataclasses
import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from emulator.errors import InputError
from emulator.files import PathLike, replacing, require_writable
from emulator.frames import Layout
from emulator.machine.classes import Classes
from emulator.machine.hardware import Hardware
from emulator.machine.intake import Intake
from emulator.program.reading import anchored, as_tree, changed, checked, with_paths
from emulator.sensors.array_files import DAMAGE, read_npy
from hardware_models.retina import Retina

FORMAT, VERSION = "neurocomputer run", 1
_MANIFEST = "run.json"


def is_run_file(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(30 + len(_MANIFEST))
    return head.startswith(b"PK") and head.endswith(_MANIFEST.encode())


def require_replaceable(path: Path) -> None:
    """A slip of the hand must not put a run in the place of a program or its data."""
    require_writable(path)
    if path.is_file() and path.stat().st_size and path.suffix != ".run" and not is_run_file(path):
        raise InputError(
            f"{path}: exists and is not a run file, so it is left alone; choose another name"
        )


def save_run(path: PathLike, name: str, hardware: Hardware) -> None:
    require_replaceable(Path(path))
    folder, retina = Path(path).absolute().parent, hardware.intake.retina
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "name": name,
        "program": with_paths(
            as_tree(hardware.program), lambda each: os.path.relpath(each, folder)
        ),
        "layout": dataclasses.asdict(hardware.intake.layout),
        "code": retina.code,
        "classes": hardware.classes.labels,
        "clock": [hardware.cycle, hardware.frame, hardware.passes],
    }
    arrays = {
        "retina.low": retina.low,
        "retina.high": retina.high,
        "retina.bits": retina.bits,
        **hardware.arrays(),
    }
    if sampler := hardware.intake.sampler:
        arrays["sampler"] = np.array([sampler.low, sampler.high, sampler.bits])
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
        for key, array in arrays.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array)


def load_run(path: PathLike, overrides: Any) -> tuple[str, Hardware]:
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such run file")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            arrays = {
                n[:-4]: read_npy(archive.open(n), n) for n in archive.namelist() if n != _MANIFEST
            }
    except (*DAMAGE, KeyError) as error:
        raise InputError(f"{path}: not a run file, or damaged ({error})") from None
    return manifest["name"], _hardware(path, manifest, arrays, overrides)


def _hardware(
    path: Path, manifest: dict[str, Any], arrays: dict[str, Any], overrides: Any
) -> Hardware:
    program = checked(path.name, anchored(manifest["program"], path.parent))
    program = changed(path.name, program, overrides, wired=True)
    import pydantic

    layout = pydantic.TypeAdapter(Layout).validate_python(manifest["layout"])
    retina = Retina(
        manifest["code"], arrays["retina.low"], arrays["retina.high"], arrays["retina.bits"]
    )
    hardware = Hardware(
        Intake(
            program,
            layout,
            retina,
            Retina(
                "level",
                arrays["sampler"][0],
                arrays["sampler"][1],
                arrays["sampler"][2].astype(int),
            )
            if program.front_end
            else None,
        ),
        Classes(tuple(manifest["classes"])),
        arrays.get("association.wires"),
    )
    if "decision.pocket" in arrays:
        hardware.decision.fill_pocket()
    for key, array in hardware.arrays().items():
        array[...] = arrays[key]
    hardware.cycle, hardware.frame, hardware.passes = manifest["clock"]
    return hardware
