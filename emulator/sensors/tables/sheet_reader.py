"""Reads one sheet of a workbook, in a process of its own that `workbook.py` starts.

The library makes room for the whole rectangle between a sheet's farthest cells before it tells its
size, and aborts its process when that fails. A request comes in, and a reply goes out, pickled.
"""

import contextlib
import pickle
import sys
from typing import Any

import python_calamine


def _sheet_of(book: Any, wanted: str | None, most_cells: int) -> dict[str, Any]:
    names = book.sheet_names
    reply = {"names": names, "first": 1, "cells": [], "others": []}
    for name in (each for each in names if wanted in (None, each)):
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height * sheet.width > most_cells:
            raise MemoryError
        cells = [] if sheet.start is None else sheet.to_python()
        is_table = len(cells) > 1 and len(cells[0]) > 1  # and not a page of notes
        if is_table or (cells and not reply["cells"]):
            others = names[names.index(name) + 1 :] if wanted is None else []
            reply |= {"first": sheet.start[0] + 1, "cells": cells, "others": others}
        if is_table:
            break
    return reply


def _main() -> None:
    path, wanted, most_cells, most_bytes = pickle.load(sys.stdin.buffer)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(ValueError):  # it is already lower
            resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            book = python_calamine.CalamineWorkbook.from_filelike(file)
        reply = _sheet_of(book, wanted, most_cells)
    except python_calamine.CalamineError as error:
        sys.exit(str(error))
    pickle.dump(reply, sys.stdout.buffer)


if __name__ == "__main__":
    _main()
