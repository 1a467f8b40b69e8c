"""All that is behind the page: the machines on offer, the one in use, and its view."""

import io
import re
import secrets
import shlex
import threading
from pathlib import Path

import tomli_w

from emulator.api import Machine, build
from emulator.errors import InputError, counted, printable
from emulator.panel import actions, inspector
from emulator.panel.curve import learning_curve
from emulator.panel.opening import Opened, opened, reopened
from emulator.panel.planes import Json
from emulator.panel.portraits import Portraits
from emulator.panel.session import Drawing, Session, Watch
from emulator.panel.settings import form_for, with_settings
from emulator.panel.signal_path import SignalPath
from emulator.panel.traces import timing_diagram
from emulator.program.fields import Section
from emulator.program.reading import bundled_programs
from emulator.records.saving import write_run
from emulator.sensors.own_data import can_read_own_data
from emulator.views.summaries import describe


class Desk:
    """Its methods may be called from any thread. One that fails leaves the machine as it was."""

    def __init__(self, machine: Machine, called: str | None = None) -> None:
        """`called` is the machine's path or bundled name, as the user gave it."""
        self.watch, self._lock = Watch(), threading.Lock()
        called, self._given = called or machine.name, machine
        self._bundled = bundled_programs()
        self._names = [called, *(name for name in self._bundled if name != called)]
        self._number = 0
        self._install(machine, opened(machine))

    def act(self, action: Section | bytes, edition: str | None = None) -> Json:
        """Do it, and give the view. Bytes are a picture file.

        A page that knows an earlier `edition` of the machine is only brought up to date.
        """
        with self._lock:
            is_stale = edition is not None and edition != self.edition
            note = "Another page has changed the machine." if is_stale else self._do(action)
            described = {} if edition == self.edition else {"machine": self._description()}
            return {"edition": self.edition, "note": note} | described | self._view()

    def program_file(self) -> tuple[str, bytes]:
        with self._lock:
            tree = self.program.model_dump(exclude_unset=True, exclude_none=True)
            return f"{self._stem}.toml", tomli_w.dumps(tree, multiline_strings=True).encode()

    def run_file(self) -> tuple[str, bytes]:
        with self._lock:
            session = self._in_use()
            write_run(file := io.BytesIO(), self.name, session.machine.run, Path.cwd())
            session.is_saved = True
            return f"{self._stem}.run", file.getvalue()

    def _install(
        self, machine: Machine, ready: Opened | None, drawings: list[Drawing] | None = None
    ) -> None:
        session = ready and Session(ready, self.watch, drawings)
        self._parts = session and (SignalPath(session), Portraits(session))
        self.session, self.name, self.program = session, machine.name, machine.program
        self._about = machine.program.description
        self.edition, self._chosen = secrets.token_hex(8), actions.Choose()

    def _in_use(self) -> Session:
        if not self.session:
            raise InputError("this machine cannot be wired until it has data")
        return self.session

    def _do(self, action: Section | bytes) -> str | None:
        match action:
            case bytes():
                frame, is_inverted = self._in_use().surface.dropped(action)
                self._in_use().draw(frame)
                return "The picture's light ground was made dark." if is_inverted else None
            case actions.Step():
                self._in_use().step(action.by, action.count)
            case actions.Goto():
                self._in_use().goto(action.cycle)
            case actions.Draw():
                self._in_use().draw(self._in_use().surface.drawn(action.cells))
            case actions.Example():
                self._in_use().draw_example()
            case actions.Teach() | actions.Poke():
                return self._change_by_hand(action)
            case actions.Choose():
                self._choose(action)
            case actions.Restart():
                self._restart(action)
            case actions.Open():
                self._open(action.number)
        return None

    def _change_by_hand(self, action: actions.Teach | actions.Poke) -> str | None:
        ahead = self._in_use().frames_ahead
        if isinstance(action, actions.Poke):
            self._in_use().poke(action.unit, action.address, action.value)
        else:
            self._teach(action)
        return f"It goes on from here, forgetting {counted(ahead, 'frame')}." if ahead else None

    def _teach(self, action: actions.Teach) -> None:
        session = self._in_use()
        classes = session.machine.classes if self.program.has_classes else []
        if action.label is not None and action.label >= len(classes):
            raise InputError(f"the machine has {len(classes)} classes, got class {action.label}")
        if action.targets is not None and not self.program.has_values:
            raise InputError("this machine is taught no values")
        session.teach(None if action.label is None else classes[action.label], action.targets)

    def _choose(self, action: actions.Choose) -> None:
        if action.unit is not None and action.address is not None:
            self._in_use().history.hardware.core.require_register(action.unit, action.address)
        elif action.unit is not None:
            inspector.association_of(self._in_use(), action.unit)
        self._chosen = action

    def _restart(self, action: actions.Restart) -> None:
        old, program = self.session, with_settings(self.name, self.program, action.settings)
        machine = Machine(self.name, program)
        is_from_a_run = self._number == 0 and self._given.is_wired
        if old and is_from_a_run and not can_read_own_data(program):
            ready: Opened | None = reopened(old.opened, program)
        else:
            ready = opened(machine)
        drawings = []
        if old and ready and ready.machine.hardware.intake.layout == old.surface.layout:
            known = [*ready.machine.classes, None]
            drawings = [each for each in old.drawings if each.label in known]
        about = self._about * (program == self.program)  # it may name sizes that have changed
        self._install(machine, ready, drawings)
        self._about = about

    def _open(self, number: int) -> None:
        if number >= len(self._names):
            raise InputError(f"there are {len(self._names)} machines, got number {number}")
        machine = build(self._bundled[self._names[number]]) if number else self._given
        self._install(machine, opened(machine))
        self._number = number

    @property
    def _stem(self) -> str:
        return re.sub(r"[^\w-]+", "-", Path(self.name).stem, flags=re.ASCII).strip("-") or "machine"

    def _description(self) -> Json:
        session, called = self.session, self._names[self._number]
        shared = {
            "names": [printable(Path(name).name) for name in self._names],
            "number": self._number,
            "about": printable(self._about),
            "form": form_for(self.name, self.program),
            "command": None
            if session and session.opened.examples
            else printable(f"neurocomputer panel {shlex.quote(called)} --data PATH"),
        }
        if not (session and self._parts):
            return shared | {"wired": False}
        return shared | {
            "wired": True,
            "summary": printable(describe(session.machine)),
            "examples": len(session.examples.labels) if session.examples else 0,
            "known": list(map(printable, session.machine.classes)),
            **self._parts[0].description(),
        }

    def _view(self) -> Json:
        if not (self.session and self._parts):
            return {}
        session, (path, portraits), chosen = self.session, self._parts, self._chosen
        moment, weights = session.moment, session.cursor.weights
        close_up = None
        if chosen.unit is not None and chosen.address is not None:
            close_up = inspector.register(session, chosen.unit, chosen.address, weights)
        elif chosen.unit is not None:
            close_up = inspector.a_unit(session, chosen.unit, weights)
        return {
            "cycle": moment.cycle,
            "last": session.cursor.last_cycle,
            "frame": moment.frame,
            "entered": moment.step and moment.step.entered,
            "pass": moment.step and moment.step.epoch,
            "stage": moment.stage,
            "stop": session.stop,
            "ahead": session.frames_ahead,
            "sketching": session.sketch is not None,
            "saved": session.is_saved,
            **path.view(weights),
            "timing": timing_diagram(session),
            "curve": learning_curve(session),
            "portrait": portraits.view(weights),
            "inspector": close_up,
        }
