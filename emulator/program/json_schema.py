"""The keys of a program as a JSON Schema. Rules that join several keys are beyond it."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from emulator.program.kinds import DEVICES, PERCEPTRON_RULES
from emulator.program.schema import Program


class _ForToml(GenerateJsonSchema):
    """TOML has no null: a key is left out instead."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        found = super().default_schema(schema)
        return {key: value for key, value in found.items() if value is not None}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def program_schema() -> dict[str, Any]:
    keys = Program.model_json_schema(schema_generator=_ForToml)
    keys["properties"]["device"] = {"anyOf": [keys["properties"]["device"], {"type": "string"}]}
    keys["$defs"]["Training"]["properties"]["rule"]["examples"] = list(PERCEPTRON_RULES)
    keys["$defs"]["Device"]["properties"]["kind"]["examples"] = list(DEVICES)
    return {"$schema": _ForToml.schema_dialect, **keys, "title": "A neurocomputer program"}
