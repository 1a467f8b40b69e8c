"""Video, in grey, with its own timestamps."""

import contextlib
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from emulator import extras
from emulator.errors import InputError
from emulator.frames import Batch, Layout
from emulator.limits import MAX_PIXELS, require_at_most
from emulator.sensors.pictures import WHITE, Shape, stacks, timed
from emulator.sensors.source import Source
from hardware_models.vectors import Array

# A playlist under a video's name must not make the decoder open other files or addresses.
_OPTIONS = {
    "protocol_whitelist": "none",
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,ogg,asf,flv",
}


class Video(Source):
    def __init__(self, path: Path, shape: Shape | None) -> None:
        self.path, self.av = path, extras.require("av", f"reading {path.name}")
        if shape is None:
            with contextlib.closing(self._pictures([])) as pictures:
                shape = next((picture.shape for picture in pictures), (1, 1))
        super().__init__(path.name, Layout("picture", shape, white=WHITE))

    def _batches(self) -> Iterator[Batch]:
        times: list[int] = []
        for frames in stacks(self._pictures(times), self.layout.shape, most=64):
            yield timed(frames, times, self._tick)

    def _pictures(self, times: list[int]) -> Any:
        name = self.path.name
        try:
            with self.path.open("rb") as file, self.av.open(file, options=_OPTIONS) as container:
                if not container.streams.video:
                    raise InputError(f"{name}: has no video in it")
                stream = container.streams.video[0]
                decoder = stream.codec_context
                require_at_most(decoder.width * decoder.height, MAX_PIXELS, f"{name}: pixels")
                decoder.thread_type = "AUTO"
                self._tick = Fraction(stream.time_base)
                period = round(1 / (self._tick * (stream.guessed_rate or 30)))
                to_grey, stamp = self.av.video.reformatter.VideoReformatter(), -period
                for frame in container.decode(stream):
                    stamp = stamp + period if frame.pts is None else frame.pts
                    times.append(stamp)
                    grey: Array = to_grey.reformat(
                        frame, format="gray", dst_color_range="JPEG"
                    ).to_ndarray()
                    yield np.rot90(grey, round(frame.rotation / 90))
        except self.av.FFmpegError as error:
            raise InputError(f"{name}: damaged, or not a video ({error.strerror})") from None
