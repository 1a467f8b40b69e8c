"""Classes: the user's labels, and the numbers that the machine knows them by."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from emulator.errors import InputError, listed, quoted
from emulator.limits import MAX_CLASSES, require_at_most
from hardware_models.reinforcement import UNLABELLED
from hardware_models.vectors import Array

Label = str | int | float | bool


def distinct(labels: Array) -> tuple[list[Any], Array]:
    """The different labels as Python values, and where each of `labels` is among them."""
    if (
        labels.dtype.kind in "iu"
        and len(labels) > 256
        and labels.min() >= 0
        and labels.max() < 2**16
    ):
        is_used = np.bincount(labels.astype(np.uint16)) > 0  # many times quicker than sorting
        return np.flatnonzero(is_used).tolist(), (np.cumsum(is_used, dtype=np.int32) - 1).take(
            labels
        )
    places: dict[Any, int] = {}
    try:
        found = [places.setdefault(label, len(places)) for label in labels.tolist()]
    except TypeError:
        raise InputError("each label must be text or a number, not a list") from None
    return [_as_label(label) for label in places], np.array(found, np.int32)


def _as_label(given: Any) -> Label | None:
    label = given.item() if isinstance(given, np.generic) else given
    label = label.decode(errors="replace") if isinstance(label, bytes) else label
    if label is not None and (not isinstance(label, str | int | float) or label != label):
        raise InputError(f"each label must be text or a number, got {quoted(label)}")
    return label


def _number(label: Label) -> float | int | None:
    if not isinstance(label, str):
        return label
    try:
        number = float(label)
    except ValueError:
        return None
    return (int(label) if label.isdecimal() else number) if math.isfinite(number) else None


def loosely(label: Label) -> Label:
    """What is left of a label without its spelling: 1, "1" and "1.0" are alike."""
    if isinstance(label, bool):
        return str(label).lower()
    number = _number(label)
    if number is not None:
        return number
    text = unicodedata.normalize("NFKC", str(label)).strip().rstrip(".\0")
    return text.casefold() if len(text) > 1 else label  # "a" and "A" are two letters


@dataclass(frozen=True)
class Classes:
    labels: tuple[Label, ...]
    are_taught: bool = True  # else they only colour pictures, and there may be none

    def __post_init__(self) -> None:
        require_at_most(len(self.labels), MAX_CLASSES, "classes")
        if len(self.labels) < 2 and self.are_taught:
            raise InputError(
                f"a machine needs two or more classes, got {listed(self.labels) or 'none'}; "
                "training.classes can declare more"
            )
        if len(set(self.labels)) < len(self.labels):
            raise InputError(f"training.classes names a class twice: {listed(self.labels)}")

    @classmethod
    def found_in(cls, labels: Sequence[Label | None], *, typed_by_hand: bool) -> Self:
        """Sorted as numbers if all are, else by code point."""
        found = [label for label in labels if label is not None]
        spellings: dict[Label, Label] = {}
        for label in found if typed_by_hand else ():
            if (other := spellings.setdefault(loosely(label), label)) != label:
                raise InputError(
                    f"the labels {listed([other, label])} may be one class or two: "
                    "list the classes in training.classes"
                )
        if all(_number(label) is not None for label in found):
            return cls(tuple(sorted(found, key=lambda label: (_number(label), str(label)))))
        return cls(tuple(sorted(found, key=str)))

    def __len__(self) -> int:
        return len(self.labels)

    def numbers_of(self, labels: Array) -> Array:
        found, places = distinct(labels)
        return self.numbers_of_distinct(found).take(places)

    def numbers_of_distinct(self, labels: Sequence[Label | None]) -> Array:
        return np.array([self._number_of(label) for label in labels], np.int32)

    def labels_of(self, answers: Array) -> Array:
        """Where no classes are taught, an answer is the winning unit's number."""
        return self._as_array.take(answers) if self.are_taught else answers

    def _number_of(self, label: Label | None) -> int:
        if label is None:
            return UNLABELLED
        if label in self._exact:
            return self._exact[label]
        alike = [n for n, known in enumerate(self.labels) if loosely(known) == loosely(label)]
        if not (alike or self.are_taught):
            return UNLABELLED
        if len(alike) != 1 and self.are_taught:
            raise InputError(
                f"the label {quoted(label)} is not among the classes {listed(self.labels)}"
            )
        return alike[0]

    @cached_property
    def _exact(self) -> dict[Label, int]:
        return {label: number for number, label in enumerate(self.labels)}

    @cached_property
    def _as_array(self) -> Array:
        one_type = len(set(map(type, self.labels))) == 1
        return np.array(self.labels, None if one_type else object)
