"""The agent's end of the wire to friday-dev: lines of JSON, which any thread may use."""

import dataclasses
import enum
import itertools
import json
import os
import threading
import uuid
from collections.abc import Callable
from decimal import Decimal
from queue import SimpleQueue
from typing import Any

Json = dict[str, Any]


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (set, frozenset)):
        return list(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (uuid.UUID, Decimal)):
        return str(value)
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise TypeError(f"{type(value).__name__} has no JSON form")


def to_json(value: object) -> str:
    return json.dumps(value, default=_plain, allow_nan=False, ensure_ascii=False, separators=(",", ":"))


def dumps(value: object) -> str:
    """JSON as `json.dumps` writes it by default, which is what a unit test's fake compares with."""
    return json.dumps(value, default=_plain, allow_nan=False)


def given(**fields: object) -> Json:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


class Channel:
    def __init__(self) -> None:
        # The wire moves to private descriptors, where neither print() nor a subprocess can disturb it.
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._writing = threading.Lock()
        self._ids = itertools.count(1)
        self._waiting: dict[int, SimpleQueue[Json]] = {}
        self.run: SimpleQueue[Json] = SimpleQueue()
        self.load: Json = json.loads(self._input.readline())
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in self._input:
            message = json.loads(line)
            (self.run if message["type"] == "run" else self._waiting.pop(message["id"])).put(message)
        os._exit(0)

    def send(self, **message: object) -> None:
        line = f"\n{self.load['tag']}{to_json(message)}\n".encode(errors="backslashreplace")
        if len(line) > self.load["limit"]:
            raise ValueError(f"Cannot send {len(line)} bytes at once: the limit is {self.load['limit']}.")
        with self._writing:
            self._output.write(line)
            self._output.flush()

    def call(self, method: str, params: object, failure: Callable[[Json], Exception]) -> Any:
        """Asks the host, and raises what `failure` makes of a refusal."""
        call = next(self._ids)
        replies = self._waiting[call] = SimpleQueue()
        try:
            self.send(type="call", id=call, method=method, params=params)
        except (TypeError, ValueError) as error:
            del self._waiting[call]
            raise failure({"message": str(error)}) from None
        reply = replies.get()
        if "error" in reply:
            raise failure(reply["error"])
        return reply.get("value")


_channel: Channel | None = None


def connect() -> Channel:
    global _channel
    _channel = Channel()
    return _channel


def is_connected() -> bool:
    return _channel is not None


def channel() -> Channel:
    if _channel is None:
        raise RuntimeError("This works only under friday-dev. Run the file with: friday-dev exec FILE PROMPT")
    return _channel
