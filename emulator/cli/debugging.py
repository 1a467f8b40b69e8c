"""The command `debug`."""

from emulator.cli import terminal
from emulator.cli.options import MachineArgument, SetOption, open_machine, overrides


def debug(run: MachineArgument, settings: SetOption = None) -> None:
    """Step through a run at a prompt, forward and back; break, peek and poke."""
    import emulator
    from emulator.cli.prompt import Prompt

    with terminal.announcing_compilation():
        Prompt(emulator.Debugger(open_machine(run, overrides(settings))[0])).serve()
