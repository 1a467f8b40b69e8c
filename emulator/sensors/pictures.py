"""Picture files, in grey as a viewer shows them; animations bring their own timestamps."""

import contextlib
import itertools
import struct
import warnings
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from emulator.errors import InputError
from emulator.frames import Batch, Layout
from emulator.limits import MAX_PIXELS, require_at_most
from emulator.sensors.source import BATCH_BYTES, Source
from hardware_models.lens import focus
from hardware_models.vectors import Array

WHITE = 255
_UNTIMED_MILLISECONDS = 100  # an assumption, for frames that state no duration
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM")  # none of them runs another program
Shape = tuple[int, ...]


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of size, which has its own limit here
            image = Image.open(path, formats=_FORMATS)
        with image:
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path.name}: more pixels than the limit of {MAX_PIXELS:,}") from None
    except (OSError, ValueError, SyntaxError, EOFError, IndexError, struct.error) as error:
        raise InputError(f"{path.name}: damaged, or not a picture ({error})") from None


def in_grey(image: Image.Image, name: str) -> Array:
    """Upright, on white paper where it is transparent, from 0 for black to 255."""
    require_at_most(image.width * image.height, MAX_PIXELS, f"{name}: pixels")
    image.draft("L", None)  # a JPEG holds its grey ready-made
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # 16 bits, which Pillow's own conversion would clip
        levels = np.asarray(image)
        clear = levels == image.info.get("transparency", -1)
        return np.where(clear, WHITE, levels.astype(np.float32) / 257)
    if image.mode == "F":
        return np.asarray(np.asarray(image) * np.float32(WHITE))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def fitted(picture: Array, shape: Shape) -> Array:
    return picture if picture.shape == shape else focus(picture[None], shape[0], shape[1])[0]


def stacks(pictures: Iterable[Array], shape: Shape, most: int = 4096) -> Iterator[Array]:
    """The pictures, scaled to `shape`, a batch at a time."""
    size = max(1, min(most, BATCH_BYTES // (4 * shape[0] * shape[1])))
    scaled = (fitted(picture, shape) for picture in pictures)
    while stack := list(itertools.islice(scaled, size)):
        yield np.stack(stack)


def _read(path: Path) -> Array:
    with _opened(path) as image:
        return in_grey(image, path.name)


def is_animated(path: Path) -> bool:
    with _opened(path) as image:
        return bool(getattr(image, "is_animated", False)) and image.format != "MPO"


class Pictures(Source):
    """A frame for each file. With no `shape`, all are scaled to the first."""

    no_labels = "the pictures have no labels: put each class in a subfolder of its own"

    def __init__(
        self, name: str, paths: Sequence[Path], labels: Array | None, shape: Shape | None
    ) -> None:
        super().__init__(name, Layout("picture", shape or _read(paths[0]).shape, white=WHITE))
        self.paths, self.labels = paths, labels

    def _batches(self) -> Iterator[Batch]:
        done = 0
        for frames in stacks(map(_read, self.paths), self.layout.shape):
            these = slice(done, done := done + len(frames))
            names = np.array(
                [f"{path.parent.name}/{path.name}" for path in self.paths[these]], object
            )
            yield Batch(frames, None if self.labels is None else self.labels[these], rows=names)


class Animation(Source):
    def __init__(self, path: Path, shape: Shape | None) -> None:
        super().__init__(path.name, Layout("picture", shape or _read(path).shape, white=WHITE))
        self.path = path

    def _batches(self) -> Iterator[Batch]:
        times = [0]

        def pictures() -> Iterator[Array]:
            with _opened(self.path) as image:
                for frame in ImageSequence.Iterator(image):
                    grey = in_grey(frame, self.name)
                    times.append(
                        times[-1] + round(frame.info.get("duration") or _UNTIMED_MILLISECONDS)
                    )
                    yield grey

        for frames in stacks(pictures(), self.layout.shape):
            yield timed(frames, times, Fraction(1, 1000))


def timed(frames: Array, times: list[int], tick: Fraction) -> Batch:
    """A batch of one recording, which takes its stamps off the front of `times`."""
    stamps = np.array(times[: len(frames)], np.int64)
    del times[: len(frames)]
    return Batch(frames, recordings=np.zeros(len(frames), np.int64), times=stamps, tick=tick)
