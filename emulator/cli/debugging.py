"""The command `debug`."""

from pathlib import Path

from emulator.cli import terminal
from emulator.cli.ending import kills_handled
from emulator.cli.keeping import Destination
from emulator.cli.options import MachineArgument, SetOption, names_a_run, open_machine, overrides


def debug(run: MachineArgument, settings: SetOption = None) -> None:
    """Step through a run at a prompt, forward and back; break, peek and poke."""
    import emulator
    from emulator.cli.prompt import Prompt

    # At the prompt, Ctrl-C ends only the command in hand.
    with terminal.announcing_compilation(), kills_handled(as_interrupts=False):
        opened = [Destination(Path(run), checked=False)] * names_a_run(run)
        Prompt(emulator.Debugger(open_machine(run, overrides(settings))[0]), opened).serve()
