"""Results that show themselves, at a prompt and in a notebook."""

import importlib
from typing import Any


class Displayed:
    """`views.notebook` does the showing. It imports these classes, so it is found when needed."""

    def __repr__(self) -> str:
        return str(self._card().text())

    def _repr_html_(self) -> str:
        return str(self._card().html())

    def _card(self) -> Any:
        return importlib.import_module("emulator.views.notebook").card_of(self)
