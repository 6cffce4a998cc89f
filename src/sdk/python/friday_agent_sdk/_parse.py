"""Structured input. friday-dev finds and checks the JSON; this side only names the fields and builds the result."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar, overload

from ._schema import as_schema, build, describe
from ._wire import Json, channel, given

T = TypeVar("T")


def _find(**request: object) -> Json:
    found: Json = json.loads(channel().call("parse", given(**request), lambda error: ValueError(error["message"])))
    return found


@overload
def parse_input(prompt: str, schema: None = None) -> Json: ...
@overload
def parse_input(prompt: str, schema: type[T]) -> T: ...
def parse_input(prompt: str, schema: type | None = None) -> Any:
    """The JSON object in `prompt` that is meant for the dataclass `schema`; without one, the first object.

    Raises a ValueError that names every missing field.
    """
    found = _find(prompt=prompt, schema=as_schema(schema))
    return found if schema is None else build(schema, found)


def parse_operation(prompt: str, schemas: Mapping[str, type[T]]) -> T:
    """The JSON object in `prompt` that has an "operation", as the dataclass of that name. Raises a ValueError."""
    found = _find(prompt=prompt, operations={name: describe(schema) for name, schema in schemas.items()})
    built: T = build(schemas[found["operation"]], found)
    return built
