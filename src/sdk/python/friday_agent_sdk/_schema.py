"""Describes a dataclass as JSON Schema, and builds one from JSON that friday-dev has checked against it."""

import dataclasses
import enum
import functools
import types
from collections import abc
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from ._wire import Json

_SCALARS: dict[object, str] = {str: "string", int: "integer", float: "number", bool: "boolean", types.NoneType: "null"}
_UNIONS = (Union, types.UnionType)
_LISTS = (list, set, frozenset, tuple, abc.Sequence, abc.Iterable)
_MAPS = (dict, abc.Mapping)


@functools.cache
def _fields(cls: type) -> dict[str, tuple[Any, bool]]:
    """The type of each field that the constructor takes, and whether it is required."""
    hints = get_type_hints(cls, localns={cls.__name__: cls})
    return {
        field.name: (hints[field.name], field.default is field.default_factory is dataclasses.MISSING)
        for field in dataclasses.fields(cls)
        if field.init
    }


def _is_enum(hint: Any) -> bool:
    return isinstance(hint, enum.EnumMeta)


def _is_fixed_tuple(hint: Any) -> bool:
    return get_origin(hint) is tuple and ... not in get_args(hint)


class _Description:
    def __init__(self) -> None:
        self.definitions: Json = {}
        self._names: dict[type, str] = {}

    def of_dataclass(self, cls: type) -> Json:
        fields = _fields(cls)
        return {
            "type": "object",
            "properties": {name: self.of(hint) for name, (hint, _) in fields.items()},
            "required": [name for name, (_, required) in fields.items() if required],
        }

    def of(self, hint: Any) -> Json:
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if hint in (Any, object):
            return {}
        if origin in _SCALARS:
            return {"type": _SCALARS[origin]}
        if origin is Literal or _is_enum(hint):
            return {"enum": list(arguments or hint)}
        if origin in _UNIONS:
            return {"anyOf": [self.of(option) for option in arguments]}
        if _is_fixed_tuple(hint):
            return {"type": "array", "prefixItems": [self.of(item) for item in arguments]}
        if origin in _LISTS:
            return {"type": "array", "items": self.of(arguments[0]) if arguments else {}}
        if (origin in _MAPS or is_typeddict(hint)) and arguments[:1] in ((), (str,), (Any,)):
            return {"type": "object", "additionalProperties": self.of(arguments[1]) if arguments else {}}
        if not dataclasses.is_dataclass(origin) or not isinstance(origin, type):
            raise TypeError(f"JSON cannot give a field of the type {hint}. Take a str, and convert it.")
        if origin not in self._names:
            name = self._names[origin] = f"{origin.__name__}{len(self._names) + 1}"
            self.definitions[name] = self.of_dataclass(origin)
        return {"$ref": f"#/$defs/{self._names[origin]}"}


def describe(cls: type) -> Json:
    if not (isinstance(cls, type) and dataclasses.is_dataclass(cls)):
        raise TypeError(f"{cls!r} is not a dataclass")
    description = _Description()
    schema = {"title": cls.__name__, **description.of_dataclass(cls)}
    return {**schema, "$defs": description.definitions} if description.definitions else schema


def as_schema(schema: type | Json | None) -> Json | None:
    return describe(schema) if isinstance(schema, type) else schema


class _Misfit(ValueError):
    """The value was meant for another option of a union."""


def _expect(fits: bool, hint: Any) -> None:
    if not fits:
        raise _Misfit(f"JSON parsed but doesn't match {hint}")


def _loss(option: Any, value: Any) -> tuple[int, bool]:
    """Ranks the options of a union: first the one that drops the fewest keys, then the value's own type."""
    is_object = isinstance(value, dict) and isinstance(option, type) and dataclasses.is_dataclass(option)
    return len(value.keys() - _fields(option).keys()) if is_object else 0, option is not type(value)


def build(hint: Any, value: Any) -> Any:
    """`value` as a `hint`. Keys that a dataclass does not have are dropped."""
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if hint in (Any, object):
        return value
    if origin in _UNIONS:
        for option in sorted(arguments, key=lambda option: _loss(option, value)):
            try:
                return build(option, value)
            except _Misfit:
                continue
    if origin in _SCALARS:
        convertible = (hint is float and type(value) is int) or (
            hint is int and type(value) is float and value % 1 == 0
        )
        _expect(convertible or type(value) is hint, hint)
        return hint(value) if convertible else value
    if origin is Literal or _is_enum(hint):
        choices = [choice for choice in arguments or hint if getattr(choice, "value", choice) == value]
        _expect(len(choices) > 0, hint)
        return choices[0]
    if origin in _LISTS:
        _expect(isinstance(value, list) and (not _is_fixed_tuple(hint) or len(value) == len(arguments)), hint)
        hints = arguments if _is_fixed_tuple(hint) else (arguments[:1] or (Any,)) * len(value)
        items = [build(item_hint, item) for item_hint, item in zip(hints, value, strict=True)]
        return origin(items) if origin in (set, frozenset, tuple) else items
    _expect(isinstance(value, dict) and origin not in _UNIONS, hint)
    if origin in _MAPS or is_typeddict(hint):
        return {key: build(arguments[1] if arguments else Any, item) for key, item in value.items()}
    fields = _fields(origin)
    _expect(all(name in value for name, (_, required) in fields.items() if required), hint)
    return origin(**{name: build(field, value[name]) for name, (field, _) in fields.items() if name in value})
