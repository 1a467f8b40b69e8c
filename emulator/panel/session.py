"""One machine on the panel: where in its run the page is, and what the page can do to it."""

import contextlib
import threading
import time
from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np

from emulator.analyses.debugger import Stride
from emulator.api import Machine
from emulator.engines.burst import BurstEngine
from emulator.errors import InputError
from emulator.history.steps import Step, first_frame_unfinished_at, steps
from emulator.loader.examples import for_training
from emulator.loader.lessons import give_lesson
from emulator.loader.results import Progress
from emulator.loader.rewinding import rewound
from emulator.loader.state import Run
from emulator.machine.classes import Label
from emulator.panel.cursor import Cursor, NearHistory
from emulator.panel.opening import Opened
from emulator.panel.surface import Surface
from hardware_models.vectors import Array

_FRAMES_AT_ONCE = 2**16  # of passes that are short, so that a request does not last long
_SECONDS_AT_ONCE = 0.3  # of a pass that is long


class Drawing(NamedTuple):
    frame: Array
    label: Label | None


class Watch:
    """What other threads may see of a long lesson, and do to it."""

    def __init__(self) -> None:
        self.progress: Progress | None = None
        self.halt = threading.Event()


class _HaltedError(Exception):
    pass


class Session:
    """The lesson is given a pass at a time, as the cursor comes to need it.

    A machine with no examples of its own has for its lesson the drawings that it was taught.
    """

    def __init__(self, opened: Opened, watch: Watch, drawings: list[Drawing] | None = None) -> None:
        self.opened, self.watch = opened, watch
        self.machine, self.examples, self.tested = opened
        self.surface = Surface(self.machine.hardware, self.examples)
        self.drawings = drawings or []
        self.sketch: Array | None = None  # on the retina, in place of the run's own frame
        self.is_saved = True  # whether all that was done by hand has been downloaded
        self._last_pass, self._samples = self.machine.program.training.epochs, 0
        lesson, blocks = self.machine.lesson, self.machine.run.record.blocks
        is_latest = blocks and blocks[-1].episode.kind == "lesson"
        self._stop = lesson.stop if lesson and is_latest else None
        self._learn_from_drawings()
        self._forget()
        self._follow(None)

    @property
    def stop(self) -> str | None:
        """Why no more passes will be given, if none will."""
        if self._stop in ("converged", "cycling"):
            return self._stop
        if not self.examples:
            return "no-examples"
        return "epoch-limit" if self._passes_left <= 0 else None

    @property
    def frames_begun(self) -> int:
        step = self.moment.step
        return step.frame + 1 if step else self.frames_done

    @property
    def frames_ahead(self) -> int:
        return self.history.frames - self.frames_begun

    @property
    def frames_done(self) -> int:
        return first_frame_unfinished_at(self.history, self.moment.cycle + 1)

    def goto(self, cycle: int) -> None:
        self.sketch = None
        self.moment = self.cursor.goto(max(-1, min(cycle, self.cursor.last_cycle)))

    def step(self, by: Stride, count: int) -> None:
        start, self.sketch = self.moment.cycle, None
        self.watch.halt.clear()
        given = 0
        while True:
            self.cursor.cycle = start
            self.moment = self.cursor.step(by, count)
            has_run_out = count > 0 and self.moment.reason
            if not has_run_out or self.stop or given >= _FRAMES_AT_ONCE or self.watch.halt.is_set():
                return
            given += max(1, self._give_passes(by, count, given))

    def draw(self, frame: Array) -> None:
        if not self.surface.is_drawable:
            raise InputError("this retina takes its cells from a front end, not from a drawing")
        self.probe, self.sketch = self._probed(frame), frame

    def draw_example(self) -> None:
        """One after another, unseen ones if there are any, and far apart in their file."""
        if not (examples := self.tested or self.examples):
            raise InputError("this machine has no examples yet")
        place = self._samples * 7919 % len(examples.labels)
        self.draw(self.surface.values_of(examples.lines[place : place + 1])[0])
        self._samples += 1

    def teach(self, label: Label | None, targets: list[float] | None) -> None:
        """Show what is on the retina, with its teacher, as the frame after the one in view."""
        step, frame = self.moment.step, self.sketch
        if frame is None and step and step.retina and self.surface.is_drawable:
            frame = self.surface.values_of(step.retina)[0]
        if frame is None:
            raise InputError("put a frame on the retina first")
        machine = self._cut_short()
        machine.stream(
            self.surface.source(
                frame[None],
                None if label is None else [label],
                None if targets is None else np.array([targets]),
            ),
            learn=True,
        )
        if not self.opened.examples and (label is not None or not machine.program.has_classes):
            self.drawings.append(Drawing(frame, label))
        self._changed_by_hand(machine, forgets=self.frames_ahead > 0)

    def poke(self, unit: int, address: int, value: int) -> None:
        machine = self._cut_short()
        machine.poke(unit, address, value)
        self._changed_by_hand(machine, forgets=True)

    def _cut_short(self) -> Machine:
        """A twin whose run ends with the frame in view."""
        run = rewound(self.machine.run, self.frames_begun)[0]
        return Machine(self.machine.name, run.hardware.program, run)

    def _changed_by_hand(self, machine: Machine, *, forgets: bool) -> None:
        self.machine, self.sketch, self.is_saved, self._stop = machine, None, False, None
        if self._passes_left <= 0:
            self._last_pass += machine.program.training.epochs - self._passes_left
        if forgets:
            self._forget()
        self._learn_from_drawings()
        self._follow(None)

    def _learn_from_drawings(self) -> None:
        if self.drawings and not self.opened.examples:
            frames, labels = zip(*self.drawings, strict=True)
            source = self.surface.source(np.array(frames), None if None in labels else labels)
            hardware = self.machine.hardware
            self.examples = for_training(hardware.program, hardware, source, hold_out=False)[1]

    def _probed(self, frame: Array) -> Step:
        """The frame's way through a twin of the machine, with no teacher."""
        hardware = self.history.hardware_after(self.frames_begun)
        twin = Machine(self.machine.name, hardware.program, Run(hardware))
        twin.stream(self.surface.source(frame[None]), learn=True)
        return next(steps(twin.history, self.frames_begun))

    @property
    def _passes_left(self) -> int:
        course = self.machine.run.course
        return self._last_pass - (course.passes if course else 0)

    def _give_passes(self, by: Stride, count: int, given: int) -> int:
        """About as many as a step needs, and more if it has had `given` frames already."""
        assert self.examples
        run, each = self.machine.run, len(self.examples.labels)
        wanted = {"pass": count * each, "frame": count}.get(by, 1)
        passes = max(1, min(max(wanted - given, given), _FRAMES_AT_ONCE) // each)

        # A pass may be cut short and resumed, unless that would drain a pipeline.
        may_cut, first_frame = (
            by != "pass" and not self.machine.program.pipeline,
            run.hardware.frame,
        )
        started, due = time.monotonic(), None

        def watch(progress: Progress) -> None:
            nonlocal due
            self.watch.progress, now = progress, time.monotonic()
            due = due or now + max(_SECONDS_AT_ONCE, now - started)  # each start costs as much
            is_due = self.watch.halt.is_set() or (may_cut and now > due)
            if is_due and run.course and run.course.position:
                raise _HaltedError  # never at a pass's end, where the teacher has work to do

        try:
            with contextlib.suppress(_HaltedError):
                self._stop = give_lesson(
                    run,
                    BurstEngine,
                    self.examples,
                    self.tested,
                    epochs=min(passes, self._passes_left),
                    on_progress=watch,
                ).stop
        finally:
            self.watch.progress = None
            self._follow(self.moment.cycle)
        return run.hardware.frame - first_frame

    def _forget(self) -> None:
        self._looks: OrderedDict[int, Array] = OrderedDict()
        self.memo: dict[str, Any] = {}  # what views have worked out from the run so far

    def _follow(self, cycle: int | None) -> None:
        """Take in what the run has grown by; None puts the cursor at its end."""
        self.history = NearHistory(self.machine, self._looks)
        self.cursor = Cursor(self.machine, self.history, -1 if cycle is None else cycle)
        if cycle is None:
            self.moment = self.cursor.goto(self.cursor.last_cycle)
