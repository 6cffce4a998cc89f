"""Builds a typed value from JSON."""

import datetime
import json
import re
from decimal import Decimal
from typing import Any, Literal, get_args, get_origin

from . import _schema as schema
from ._wire import to_json

_LISTED_FAULTS = 10
# A webhook's signal has an id that is too long for JavaScript as text.
_LONG_INTEGER = re.compile(r"-?\d{16,}")
_WORDS: dict[object, str] = {str: "string", int: "a whole number", float: "number", bool: "boolean", type(None): "null"}

Path = tuple[str | int, ...]


class _Misfit(Exception):
    """Each fault is where it is, and what is wrong."""

    def __init__(self, faults: list[tuple[Path, str]]) -> None:
        self.faults = faults


def read(text: str) -> Any:
    """JSON for `build`. A fraction keeps its digits until the type of its field is known."""
    return json.loads(text, parse_float=Decimal)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return float(value) if isinstance(value, Decimal) else value


def _words(written: Any) -> str:
    hint = schema.resolve(written)
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in schema.UNIONS:
        return " or ".join(map(_words, arguments))
    if origin is Literal or schema.is_enum(hint):
        return f"one of {to_json(list(arguments or hint))}"
    if base := schema.format_of(hint):
        return schema.FORMATS[base][1]
    if origin in schema.LISTS:
        return "array"
    if origin in schema.MAPS or schema.is_record(origin):
        return "object"
    return _WORDS.get(origin) or f"{getattr(origin, '__name__', origin)} (which JSON cannot give: make the field a str)"


def _misfit(hint: Any, value: Any, path: Path) -> _Misfit:
    return _Misfit([(path, f"expected {_words(hint)}, received {to_json(_plain(value))[:80]}")])


def _scalar(hint: Any, value: Any) -> Any:
    if type(value) is hint:
        return value
    is_number = type(value) in (int, float, Decimal)
    is_long = type(value) in (int, str) and _LONG_INTEGER.fullmatch(str(value))
    if (hint is float and is_number) or (hint in (str, int, float) and is_long):
        return hint(value)
    if hint is int and is_number and abs(value) < 1e308 and value == int(value):
        return int(value)
    raise ValueError(value)


def _formatted(hint: Any, value: Any) -> Any:
    if issubclass(hint, Decimal) and type(value) in (str, int, float, Decimal):
        number = hint(str(value))
        if number.is_finite():
            return number
    elif isinstance(value, str) and issubclass(hint, (datetime.date, datetime.time)):
        # Python 3.10 takes neither a Z nor a fraction of any length.
        text = re.sub(r"\.\d+", lambda fraction: fraction[0].ljust(7, "0")[:7], value)
        return hint.fromisoformat(re.sub(r"[Zz]$", "+00:00", text))
    elif isinstance(value, str) and value != "":
        return hint(value)
    raise ValueError(value)


def _loss(written: Any, value: Any) -> tuple[int, bool]:
    """Ranks the options of a union: first the one that drops the fewest keys, then the value's own type."""
    option = schema.resolve(written)
    dropped = (
        value.keys() - schema.fields_of(option).keys() if isinstance(value, dict) and schema.is_record(option) else ()
    )
    return len(dropped), option is not type(value)


def _union(hint: Any, value: Any, path: Path) -> Any:
    deeper = None
    for option in sorted(get_args(hint), key=lambda option: _loss(option, value)):
        try:
            return _build(option, value, path)
        except _Misfit as misfit:
            deeper = deeper or (misfit if misfit.faults[0][0] != path else None)
    raise deeper or _misfit(hint, value, path)


def _all(items: list[tuple[Any, Any, Path]]) -> list[Any]:
    """Builds each, and reports the faults of all."""
    built, faults = [], []
    for item in items:
        try:
            built.append(_build(*item))
        except _Misfit as misfit:
            faults += misfit.faults
    if faults:
        raise _Misfit(faults)
    return built


def _model(hint: Any, value: Any, path: Path) -> Any:
    try:
        return hint.model_validate_json(json.dumps(value, default=float))
    except ValueError as error:
        if not hasattr(error, "errors"):
            raise
        raise _Misfit([((*path, *fault["loc"]), fault["msg"]) for fault in error.errors()]) from None


def _record(cls: Any, value: dict[str, Any], path: Path) -> Any:
    fields = schema.fields_of(cls)
    missing = [name for name, field in fields.items() if field.required and name not in value]
    if missing:
        raise _Misfit([((*path, name), "it is missing") for name in missing])
    names = [name for name in fields if name in value]
    return cls(
        **dict(zip(names, _all([(fields[name].hint, value[name], (*path, name)) for name in names]), strict=True))
    )


def _key(hint: Any, key: str) -> Any:
    """JSON has only strings as keys, so the key of a `dict[int, …]` is read as JSON itself."""
    return int(key) if schema.resolve(hint) in (int, float) and re.fullmatch(r"-?\d{1,1000}", key) else key


def _build(written: Any, value: Any, path: Path) -> Any:
    hint = schema.resolve(written)
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if hint is Any:
        return _plain(value)
    if origin in schema.UNIONS:
        return _union(hint, value, path)
    if schema.is_model(origin):
        return _model(origin, value, path)
    if origin is Literal or schema.is_enum(hint):
        for choice in arguments or hint:
            meant = getattr(choice, "value", choice)
            if meant == _plain(value) and isinstance(meant, bool) == isinstance(value, bool):
                return choice
    elif origin in schema.SCALARS or schema.format_of(hint):
        try:
            return _scalar(hint, value) if origin in schema.SCALARS else _formatted(hint, value)
        except (ValueError, ArithmeticError):
            pass
    elif origin in schema.LISTS:
        if isinstance(value, list) and (not schema.is_fixed_tuple(hint) or len(value) == len(arguments)):
            hints = arguments if schema.is_fixed_tuple(hint) else (arguments[:1] or (Any,)) * len(value)
            items = _all([(hints[index], item, (*path, index)) for index, item in enumerate(value)])
            return origin(items) if origin in (frozenset, tuple) else set(items) if origin in schema.SETS else items
    elif origin in schema.MAPS:
        if isinstance(value, dict):
            key_hint, item_hint = arguments or (Any, Any)
            keys = _all([(key_hint, _key(key_hint, key), (*path, key)) for key in value])
            items = _all([(item_hint, item, (*path, key)) for key, item in value.items()])
            return dict(zip(keys, items, strict=True))
    elif schema.is_record(origin) and isinstance(value, dict):
        return _record(origin, value, path)
    raise _misfit(hint, value, path)


def build(hint: Any, value: Any) -> Any:
    """`value` as a `hint`, without the keys that it does not have. Raises a ValueError that names each fault."""
    try:
        return _build(hint, value, ())
    except _Misfit as misfit:
        faults = [f"{'.'.join(map(str, path))}: {words}" if path else words for path, words in misfit.faults]
        more = [f"and {len(faults) - _LISTED_FAULTS} more"] if len(faults) > _LISTED_FAULTS else []
        listed = "; ".join(faults[:_LISTED_FAULTS] + more)
        raise ValueError(f"JSON parsed but doesn't match {hint.__name__}: {listed}") from None
