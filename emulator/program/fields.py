"""The kinds of value that a program's keys take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    WithJsonSchema,
    WrapValidator,
)

from emulator.program.quantities import hertz, pattern_for, seconds


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )

    def gives(self, key: str) -> bool:
        """Whether the program itself sets `key`."""
        return key in self.model_fields_set


@dataclass(frozen=True)
class _Range(AfterValidator):
    low: float
    high: float

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        return handler(core) | {"minimum": self.low, "maximum": self.high}


def between(low: float, high: float) -> AfterValidator:
    def check(value: float) -> float:
        if not low <= value <= high:
            raise ValueError(f"must be from {low:,} to {high:,}")
        return value

    return _Range(check, low, high)


def expecting(description: str) -> WrapValidator:
    """One message for a value of several forms, in place of one for each form."""

    def check(value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(value)
        except ValueError:
            raise ValueError(f"must be {description}") from None

    return WrapValidator(check)


def _accepted_by(parse: Callable[[object], object]) -> WrapValidator:
    def check(value: Any, validate: Callable[[Any], Any]) -> Any:
        parse(value)
        return validate(value)

    return WrapValidator(check)


def _quantity_schema(is_time: bool) -> WithJsonSchema:
    forms = (
        {"type": "string", "pattern": pattern_for(is_time=is_time)},
        {"type": "number", "exclusiveMinimum": 0},
    )
    return WithJsonSchema({"anyOf": list(forms)})


Frequency = Annotated[str | int | float, _accepted_by(hertz), _quantity_schema(False)]
Duration = Annotated[str | int | float, _accepted_by(seconds), _quantity_schema(True)]
Share = Annotated[float, between(0, 1)]
Int64 = Annotated[int, Field(gt=-(2**63), lt=2**63)]
Label = Annotated[str | bool | int | float, expecting("text or a number")]
Column = Annotated[
    str | Annotated[int, Field(ge=1)], expecting("a column's name, or its number from 1")
]
