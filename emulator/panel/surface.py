"""The retina as something to draw on: its cells' values, to and from the page."""

import base64
import math
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from emulator.errors import InputError, printable
from emulator.loader.examples import Examples
from emulator.machine.classes import Label
from emulator.machine.hardware import Hardware
from emulator.panel.planes import FULL, Json, lamps
from emulator.sensors.arrays import ArraySource
from emulator.sensors.pictures import WHITE, Pictures
from emulator.sensors.source import Source
from emulator.views.retinas import arranged, by_cell, is_pictorial
from hardware_models.signals import Signals
from hardware_models.vectors import Array

_MOST_SLIDERS, _LOOKED_AT = 8, 256


class Surface:
    """A frame here is a value for each of the retina's cells, from `low` to `high`."""

    def __init__(self, hardware: Hardware, examples: Examples | None) -> None:
        self.hardware, self.retina = hardware, hardware.intake.retina
        self.layout, self.is_picture = hardware.intake.layout, is_pictorial(hardware)
        self.is_whole = self.retina.code == "direct"
        self.low, self.high = self.retina.low, self.retina.high
        seen = self.values_of(examples.lines[:_LOOKED_AT]) if examples else self.low[None]
        if self.is_whole:  # it has no range of its own
            self.low = np.full(self.retina.cells, min(0.0, seen.min()))
            self.high = np.full(self.retina.cells, max(1.0, seen.max()))
        self._is_mostly_dark = self.shares_of(seen).mean() < 0.5

    @property
    def is_drawable(self) -> bool:
        """A front end's cells are features, which no hand can set."""
        return not self.hardware.intake.front_end

    def description(self) -> Json:
        shared = {"drawable": self.is_drawable, "cells": self.retina.cells}
        if self.is_picture:
            return shared | {"kind": "picture", "shape": self.layout.shape[:2]}
        return shared | {
            "kind": "sliders" if self.retina.cells <= _MOST_SLIDERS else "bars",
            "names": list(map(printable, self.hardware.intake.cell_names)),
            "low": self.low.tolist(),
            "high": self.high.tolist(),
            "whole": self.is_whole,
        }

    def values_of(self, lines: Signals) -> Array:
        """Frames that the converters would turn into these lines."""
        levels = by_cell(self.hardware, lines.levels()[:, : self.retina.lines])
        if self.is_whole:
            return levels
        values: Array = self.low + levels / (2.0**self.retina.bits - 1) * (self.high - self.low)
        return np.minimum(values, self.high)

    def shares_of(self, frames: Array) -> Array:
        shares: Array = (frames - self.low) / (self.high - self.low)
        return shares

    def shown(self, frame: Array) -> Json:
        if self.is_picture:
            return lamps(arranged(self.hardware, self.shares_of(frame[None]))[0].max(2))
        return {"values": frame.tolist()}

    def places_of(self, lines: Array) -> Array:
        """Where on the page each line comes from: a cell, or a picture's pixel."""
        cells = self.retina.cells_of(lines)
        return cells // math.prod(self.layout.shape[2:]) if self.is_picture else cells

    def drawn(self, given: str | Sequence[float]) -> Array:
        """From the page: a picture's bytes in base 64, or any retina's values."""
        if isinstance(given, str):
            try:
                data = base64.b64decode(given, validate=True)
            except ValueError:
                raise InputError("a drawing must be in base 64") from None
            return self._lit(np.frombuffer(data, np.uint8))
        if len(given) != self.retina.cells:
            raise InputError(f"the retina has {self.retina.cells:,} cells, got {len(given):,}")
        return np.rint(given) if self.is_whole else np.array(given, np.float64)

    def dropped(self, data: bytes) -> tuple[Array, bool]:
        """A picture file's frame, and whether it was inverted to look like the examples."""
        self._require_picture()
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "the picture")).write_bytes(data)
            try:
                source = Pictures(path.name, [path], None, self.layout.shape[:2])
                grey = next(source.batches()).frames[0]
            except InputError as error:
                raise InputError(str(error).replace(str(path), path.name)) from None
        border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
        inverts = bool(self._is_mostly_dark and np.median(border) > WHITE / 2)
        return self._lit(WHITE - grey if inverts else grey), inverts

    def source(
        self, frames: Array, labels: Sequence[Label] | None = None, targets: Array | None = None
    ) -> Source:
        numbers = math.prod(self.layout.shape)
        source = ArraySource("the retina", frames[:, :numbers], labels, targets=targets)
        columns = []
        for words in self.layout.words.values():  # a text column has a cell for each word
            switches = frames[:, numbers : (numbers := numbers + len(words))]
            columns.append(np.array(words, object)[switches.argmax(1)])
        if columns:
            source.whole = replace(source.whole, words=np.column_stack(columns))
        return source

    def _lit(self, grey: Array) -> Array:
        self._require_picture()
        pixels = math.prod(self.layout.shape[:2])
        if grey.size != pixels:
            raise InputError(f"the retina has {pixels:,} pixels, got {grey.size:,}")
        shares = grey.ravel().repeat(self.retina.cells // pixels) / FULL
        frame: Array = self.low + shares * (self.high - self.low)
        return np.rint(frame) if self.is_whole else frame

    def _require_picture(self) -> None:
        if not self.is_picture:
            raise InputError("this machine's retina takes numbers, not pictures")
