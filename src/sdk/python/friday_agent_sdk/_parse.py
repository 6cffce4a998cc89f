"""Structured input. friday-dev finds and checks the JSON; this side only names the fields and builds the result."""

import json
import os
from collections.abc import Mapping
from typing import Any, TypeVar, overload

from ._build import build, read
from ._schema import describe, fields_of, is_record
from ._wire import Json, channel, dumps, given, is_connected

T = TypeVar("T")

PROGRAM_VARIABLE = "FRIDAY_DEV_BIN"


def _ask_program(request: Json) -> Json:
    """Outside a run, as in a unit test, the same parser is started for the one request."""
    import shutil  # A run needs neither of these.
    import subprocess

    name = os.environ.get(PROGRAM_VARIABLE) or "friday-dev"
    program = shutil.which(name)
    if program is None:
        remedy = f"Put it on PATH, or set {PROGRAM_VARIABLE} to its path."
        raise RuntimeError(f"Outside a run the parser needs the friday-dev program, and {name} was not found. {remedy}")
    ended = subprocess.run([program, "__parse"], input=dumps(request).encode(), capture_output=True, check=False)
    if ended.returncode != 0:
        printed = ended.stderr.decode(errors="replace").strip()
        raise RuntimeError(f"{program} could not parse the prompt. Upgrade it if it is older than this SDK: {printed}")
    reply: Json = json.loads(ended.stdout)
    if "error" in reply:
        raise ValueError(reply["error"])
    return reply


def _find(**fields: object) -> Any:
    request = given(**fields)
    if is_connected():
        reply = channel().call("parse", request, lambda error: ValueError(error["message"]))
    else:
        reply = _ask_program(request)
    found = read(reply["json"])
    for step in reply["path"]:
        found = found[step]
    return found


def _describe(schema: type) -> Json:
    if not is_record(schema):
        name = getattr(schema, "__name__", repr(schema))
        raise TypeError(f"{name} is not a dataclass, a TypedDict or a pydantic model")
    return describe(schema, for_parser=True)


@overload
def parse_input(prompt: str, schema: None = None) -> Json: ...
@overload
def parse_input(prompt: str, schema: type[T]) -> T: ...
def parse_input(prompt: str, schema: type | None = None) -> Any:
    """The JSON object in `prompt` that is meant for `schema`; without one, the first object.

    `schema` is a dataclass, a TypedDict or a pydantic model. Raises a ValueError that says what to change.
    """
    if schema is None:
        return build(Any, _find(prompt=prompt))
    return build(schema, _find(prompt=prompt, schema=_describe(schema)))


def parse_operation(prompt: str, schemas: Mapping[str, type[T]]) -> T:
    """The JSON object in `prompt` that has an "operation", as the schema of that name. Raises a ValueError."""
    found = _find(prompt=prompt, operations={name: _describe(schema) for name, schema in schemas.items()})
    schema: type = schemas[found["operation"]]
    # A model that forbids other keys need not have a field for this one.
    if "operation" not in fields_of(schema):
        del found["operation"]
    built: T = build(schema, found)
    return built
