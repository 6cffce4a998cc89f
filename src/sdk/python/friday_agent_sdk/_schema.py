"""Reads Python's types, and describes them as JSON Schema."""

import dataclasses
import datetime
import enum
import functools
import pathlib
import types
import uuid
from collections import abc
from decimal import Decimal
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

from ._wire import Json

SCALARS: dict[object, str] = {str: "string", int: "integer", float: "number", bool: "boolean", types.NoneType: "null"}
UNIONS = (Union, types.UnionType)
SETS = (set, frozenset, abc.Set, abc.MutableSet)
LISTS = (list, tuple, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable, *SETS)
MAPS = (dict, abc.Mapping, abc.MutableMapping)

# The types that JSON writes as text: JSON Schema's name for each, and words for errors. A datetime is also a date.
FORMATS: dict[type, tuple[str, str]] = {
    datetime.datetime: ("date-time", 'a date and time such as "2027-01-02T09:00:00Z"'),
    datetime.date: ("date", 'a date such as "2027-01-02"'),
    datetime.time: ("time", 'a time such as "09:00:00"'),
    pathlib.PurePath: ("path", "a path"),
    uuid.UUID: ("uuid", "a UUID"),
    Decimal: ("decimal", 'a decimal number such as 19.99 or "19.99"'),
}

_QUALIFIERS = ("Annotated", "Final", "Required", "NotRequired", "ReadOnly")


class Field(NamedTuple):
    hint: Any
    required: bool


def _qualifier(hint: Any) -> str | None:
    """By name, since typing_extensions has copies of its own."""
    origin = get_origin(hint)
    name = getattr(origin, "_name", None) or getattr(origin, "__name__", None)
    return name if name in _QUALIFIERS else None


def resolve(hint: Any) -> Any:
    """The type that `hint` stands for, behind any NewType, alias or qualifier."""
    if _qualifier(hint):
        return resolve(get_args(hint)[0])
    if isinstance(hint, dataclasses.InitVar):
        return resolve(hint.type)
    if type(hint).__name__ == "TypeAliasType":
        return resolve(hint.__value__)
    if hasattr(hint, "__supertype__"):
        return resolve(hint.__supertype__)
    if hint is object or isinstance(hint, TypeVar):
        return Any
    return types.NoneType if hint is None else hint


def format_of(hint: Any) -> type | None:
    return next((base for base in FORMATS if base in getattr(hint, "__mro__", ())), None)


def is_enum(hint: Any) -> bool:
    return isinstance(hint, enum.EnumMeta)


def is_fixed_tuple(hint: Any) -> bool:
    return get_origin(hint) is tuple and len(get_args(hint)) > 0 and ... not in get_args(hint)


def is_model(hint: Any) -> bool:
    """Whether it is a pydantic model. The SDK does not import pydantic."""
    return isinstance(hint, type) and hasattr(hint, "model_validate_json")


def is_typed_dict(hint: Any) -> bool:
    return isinstance(hint, type) and hasattr(hint, "__required_keys__")


def is_record(hint: Any) -> bool:
    return is_model(hint) or is_typed_dict(hint) or (isinstance(hint, type) and dataclasses.is_dataclass(hint))


def _hints(cls: type) -> dict[str, Any]:
    """A name that exists only for type checkers, or only in a function, leaves its field unchecked."""
    known: dict[str, Any] = {cls.__name__: cls}
    while True:
        try:
            return get_type_hints(cls, localns=known, include_extras=True)
        except NameError as error:
            if error.name is None or error.name in known:
                raise
            known[error.name] = Any


def _model_fields(cls: Any) -> dict[str, Field]:
    if cls.__pydantic_root_model__:
        return {}
    by_name = cls.model_config.get("populate_by_name") or cls.model_config.get("validate_by_name")
    # Such a validator may supply a field.
    prepared = any(found.info.mode != "after" for found in cls.__pydantic_decorators__.model_validators.values())
    fields = {}
    for name, field in cls.model_fields.items():
        alias = field.validation_alias or name
        keys = {getattr(choice, "path", [choice])[0] for choice in getattr(alias, "choices", [alias])}
        keys |= {name} if by_name else set()
        for key in sorted(keys):
            fields[key] = Field(field.annotation, field.is_required() and len(keys) == 1 and not prepared)
    return fields


@functools.cache
def fields_of(cls: Any) -> dict[str, Field]:
    """The keys that a dataclass, a TypedDict or a model takes."""
    if is_model(cls):
        return _model_fields(cls)
    hints = _hints(cls)
    if is_typed_dict(cls):
        # __required_keys__ misses a qualifier in a postponed annotation.
        marked = {"Required": True, "NotRequired": False}
        return {
            name: Field(hint, marked.get(_qualifier(hint) or "", name in cls.__required_keys__))
            for name, hint in hints.items()
        }
    stored = {field.name for field in dataclasses.fields(cls)}
    return {
        # `name: str = None` is common, and takes null.
        name: Field(
            Union[resolve(hints[name]), None] if field.default is None else hints[name],  # noqa: UP007
            field.default is field.default_factory is dataclasses.MISSING,
        )
        for name, field in cls.__dataclass_fields__.items()
        if field.init and (name in stored or isinstance(hints[name], dataclasses.InitVar))
    }


class _Description:
    def __init__(self, for_parser: bool) -> None:
        self.definitions: Json = {}
        self._for_parser = for_parser
        self._names: dict[Any, str] = {}

    def of_record(self, cls: type) -> Json:
        fields = fields_of(cls)
        properties = {name: self.of(field.hint) for name, field in fields.items()}
        if self._for_parser and is_model(cls):
            # A model has rules of its own for values. The parser needs its types only to notice misspelt keys.
            properties = {name: {"anyOf": [schema, {}]} for name, schema in properties.items()}
        required = [name for name, field in fields.items() if field.required]
        return {"type": "object", "properties": properties, "required": required}

    def of(self, written: Any) -> Json:
        if type(written).__name__ == "TypeAliasType":
            return self._reference(written, lambda: self.of(written.__value__))
        hint = resolve(written)
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if origin in SCALARS:
            return {"type": SCALARS[origin]}
        if origin is Literal or is_enum(hint):
            return {"enum": list(arguments or hint)}
        if base := format_of(hint):
            return {"type": "string", "format": FORMATS[base][0], "description": FORMATS[base][1]}
        if origin in UNIONS:
            return {"anyOf": [self.of(option) for option in arguments]}
        if is_fixed_tuple(hint):
            return {"type": "array", "prefixItems": [self.of(item) for item in arguments]}
        if origin in LISTS:
            return {"type": "array", "items": self.of(arguments[0]) if arguments else {}}
        if origin in MAPS:
            return {"type": "object", "additionalProperties": self.of(arguments[1]) if arguments else {}}
        # Any other type is refused when it is built, so that it does no harm in a field that is left out.
        return self._reference(origin, lambda: self.of_record(origin)) if is_record(origin) else {}

    def _reference(self, named: Any, describe: abc.Callable[[], Json]) -> Json:
        if named not in self._names:
            name = self._names[named] = f"{named.__name__}{len(self._names) + 1}"
            self.definitions[name] = describe()
        return {"$ref": f"#/$defs/{self._names[named]}"}


def describe(cls: type, *, for_parser: bool = False) -> Json:
    description = _Description(for_parser)
    schema = {"title": cls.__name__, **(description.of_record(cls) if is_record(cls) else description.of(cls))}
    return {**schema, "$defs": description.definitions} if description.definitions else schema


def as_schema(schema: Any) -> Json | None:
    """A type as JSON Schema. JSON Schema and None stay as they are."""
    if schema is None or isinstance(schema, dict):
        return schema
    described: Json = schema.model_json_schema() if is_model(schema) else describe(schema)
    return described
