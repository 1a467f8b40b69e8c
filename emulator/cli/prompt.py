"""The debugger's prompt. Each command's docstring is its help."""

import cmd
import inspect
import re
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from emulator.analyses.debugger import STRIDES, Debugger, Moment
from emulator.cli import terminal
from emulator.cli.keeping import Destination
from emulator.cli.options import register_named
from emulator.errors import InputError, listed, printable, quoted
from emulator.files import as_path, explained
from emulator.history.writes import WRITE
from emulator.views import worksheets
from emulator.views.listings import Listing
from emulator.views.registers import real_text, register_lines, spelling

_SHORT = {"s": "step", "b": "break", "c": "continue", "p": "peek", "q": "quit", "EOF": "quit"}
_SHOWN = 16


def _number(text: str) -> int:
    try:
        return int(text, 0) if text.lower().lstrip("-").startswith(("0x", "0b")) else int(text)
    except ValueError:
        raise InputError(f"expected a whole number, got {quoted(text)}") from None


class Prompt(cmd.Cmd):
    def __init__(self, debugger: Debugger, opened: Iterable[Destination] = ()) -> None:
        super().__init__()
        self._opened = {each.path.resolve(): each for each in opened}
        self.debugger, self.is_typed = debugger, sys.stdin.isatty()
        self.prompt, self._unsaved = "(debug) " * self.is_typed, False

    def serve(self) -> None:
        history = self.debugger.history
        print(
            f"{history.frames:,} frames in {history.cycles:,} cycles. Type help for the commands."
        )
        while True:
            try:
                return self.cmdloop()
            except KeyboardInterrupt:
                if not self.is_typed:
                    raise
                print()

    def precmd(self, line: str) -> str:
        name, _, rest = line.strip().partition(" ")
        return f"{_SHORT.get(name, name)} {rest}".strip()

    def emptyline(self) -> bool:
        return (
            self.is_typed
            and self.lastcmd.startswith(("step", "back"))
            and self.onecmd(self.lastcmd)
        )

    def default(self, line: str) -> None:
        raise InputError(f"there is no command {quoted(line.split()[0])}: try help")

    def onecmd(self, line: str) -> bool:
        try:
            return super().onecmd(line)
        except (InputError, OSError) as error:
            if not self.is_typed or isinstance(error, BrokenPipeError):
                raise  # a script must not go on past a mistake
            terminal.say(explained(error))
            return False

    def do_help(self, arg: str) -> None:
        for name, method in vars(Prompt).items():
            if name.startswith("do_") and method.__doc__:
                usage, _, meaning = inspect.cleandoc(method.__doc__).partition(": ")
                print(f"  {usage:<44} {meaning}")

    def do_step(self, line: str, sign: int = 1) -> None:
        """step [cycle|stage|frame|correction|pass] [N]: go to the end of the next"""
        by: Any = "cycle"
        count = 1
        for word in line.split():
            strides = [
                each
                for each in STRIDES
                if each.startswith(word) or word in (f"{each}s", f"{each}es")
            ]
            if not strides and word.isalpha():
                raise InputError(f"a step is one of {listed(STRIDES)}, got {quoted(word)}")
            by, count = (strides[0], count) if strides else (by, _number(word))
        self._show(self.debugger.step(by, sign * max(-(2**62), min(count, 2**62))))

    def do_back(self, line: str) -> None:
        """back [cycle|stage|frame|correction|pass] [N]: the other way; Enter repeats either"""
        self.do_step(line, -1)

    def do_goto(self, line: str) -> None:
        """goto CYCLE: go there"""
        self._show(self.debugger.goto(_number(line)))

    def do_break(self, line: str) -> None:
        """break UNIT,ADDRESS|overflow|wrong|CYCLE: stop there when continuing"""
        if line in ("overflow", "wrong"):
            self.debugger.break_on(overflow=line == "overflow", wrong=line == "wrong")
        elif match := re.fullmatch(r"(?:cycle\s+)?(\d+)", line):
            self.debugger.break_on(cycle=_number(match[1]))
        elif line:
            self.debugger.break_on(register=register_named(line.removeprefix("register")))
        print(f"Breaks at: {'; '.join(self.debugger.breakpoints) or 'nothing'}")

    def do_clear(self, line: str) -> None:
        """clear: remove the breakpoints"""
        self.debugger.breakpoints.clear()

    def do_continue(self, line: str) -> None:
        """continue: go on to the next breakpoint"""
        self._show(self.debugger.run())

    def do_reverse(self, line: str) -> None:
        """reverse: go back to the last one"""
        self._show(self.debugger.run(backward=True))

    def do_frame(self, line: str) -> None:
        """frame: this frame's products, sum and verdict"""
        history, cycle = self.debugger.history, max(0, self.debugger.cycle)
        terminal.print_lines(
            worksheets.worksheet(history, worksheets.step_rows(history, cycle, cycle))
        )

    def do_peek(self, line: str) -> None:
        """peek [UNIT,ADDRESS]: one register, or all"""
        if line:
            unit, address = register_named(line)
            value, region = (
                self.debugger.peek(unit, address),
                self.debugger.history.hardware.core.region_of(unit),
            )
            spelt = [spelling(radix, region.word.bits)(value) for radix in ("dec", "hex", "bin")]
            print(*spelt, *[real_text(value, region)] * bool(region.word.fraction_bits), sep="  ")
        else:
            weights = self.debugger.weights
            terminal.print_lines(
                register_lines(
                    self.debugger.machine,
                    weights,
                    np.arange(weights.shape[0]),
                    np.arange(weights.shape[1]),
                    "dec",
                )
            )

    def do_history(self, line: str) -> None:
        """history UNIT,ADDRESS: a register's writes up to here"""
        pieces = self.debugger.history.iter_writes(0, self.debugger.cycle, *register_named(line))
        Listing(WRITE, pieces).write_text(
            sys.stdout, {"cycle": 9, "frame": 7, "layer": 8, "old": 6, "new": 6, "cause": 6}
        )

    def do_poke(self, line: str) -> None:
        """poke UNIT,ADDRESS VALUE: write it after this frame; the lesson is redone from there"""
        register, _, value = line.rpartition(" ")
        moment = self.debugger.poke(*register_named(register), _number(value))
        self._unsaved, history = True, self.debugger.history
        self._show(moment)
        print(f"The run now has {history.frames:,} frames in {history.cycles:,} cycles.")

    def do_save(self, line: str) -> None:
        """save FILE: keep the run, with its pokes"""
        if not line:
            raise InputError("save takes a file name")
        path = as_path(line)
        (self._opened.get(path.resolve()) or Destination(path)).save(self.debugger.machine)
        self._unsaved = False
        print(f"Saved {printable(line)}")

    def do_quit(self, line: str) -> bool:
        """quit: leave; the run's file is as it was"""
        if self._unsaved and self.is_typed:
            self._unsaved = False
            terminal.say("The pokes are not saved: save FILE, or quit again")
            return False
        return True

    def _show(self, moment: Moment) -> None:
        parts = [f"cycle {moment.cycle:,}", moment.stage]
        if moment.step:
            parts[1] = f"frame {moment.frame:,}, {moment.stage}"
        if sums := moment.accumulators:
            parts.append(f"sum {' '.join(map(str, sums[:_SHOWN]))}{' …' * (len(sums) > _SHOWN)}")
        if moment.step and moment.answer is not None:
            taught = "" if moment.step.label is None else f", class {moment.step.label}"
            parts.append(f"answer {moment.answer}{taught}")
        print(printable("  ".join(parts) + f"  [{moment.reason}]" * bool(moment.reason)))
        writes = self.debugger.history.writes(max(0, moment.cycle), moment.cycle)
        for write in writes[:_SHOWN]:
            cause = " ".join([write["cause"], write["overflow"]]).strip()
            print(f"  {write['unit']},{write['address']}: {write['old']} → {write['new']}  {cause}")
        if len(writes) > _SHOWN:
            print(f"  and {len(writes) - _SHOWN:,} more writes")
