"""Answers as columns of CSV."""

from collections.abc import Iterable

from emulator.cells import Sheet, as_cell
from emulator.loader.measures import value_names
from emulator.machine.hardware import Hardware
from hardware_models.vectors import Array

__all__ = ["Sheet", "answer_columns", "as_cell"]


def answer_columns(
    hardware: Hardware, answers: Array, values: Array | None
) -> dict[str, Iterable[object]]:
    """The class or winning unit, if the machine gives one; then any values."""
    network, columns = hardware.network, dict[str, Iterable[object]]()
    if not network or network.heads[0].kind != "values":
        cells = {label: as_cell(label) for label in hardware.classes.labels}
        given = answers.tolist()
        columns["answer"] = map(cells.get, given) if hardware.classes.are_taught else given
    if values is not None:
        names = (f"{name} (value)" if name == "answer" else name for name in value_names(hardware))
        columns |= zip(names, values.T.tolist(), strict=True)
    return columns
