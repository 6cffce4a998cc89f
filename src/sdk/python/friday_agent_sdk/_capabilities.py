"""What friday-dev does on an agent's behalf: tools, models, HTTP and the run's log.

Each capability is made from functions that take and give JSON text, so a unit test can pass its own.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ._build import build
from ._schema import as_schema
from ._wire import Json, dumps, given


class ToolCallError(Exception):
    """A tool answered with an error, or could not be reached."""


class HttpError(Exception):
    """A request was refused, or got no answer. An answer is never an error, whatever its status."""


class LlmError(Exception):
    """A model request failed. `reason` is "auth", "rate_limited", "too_long" or "other"."""

    def __init__(self, message: str = "", reason: str = "other") -> None:
        super().__init__(message)
        self.reason = reason


@dataclass
class ToolDefinition:
    """`alias_of` is set if this is a second name for a tool that is listed under that one too."""

    name: str
    description: str
    input_schema: Json
    read_only: bool = False
    alias_of: str | None = None


@dataclass
class LlmResponse:
    text: str
    object: Any
    model: str
    usage: dict[str, int]
    finish_reason: str


@dataclass
class HttpResponse:
    status: int
    headers: dict[str, str]
    body: str

    def json(self) -> Any:
        return json.loads(self.body)


@contextmanager
def _failing_as(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind:
        raise
    except Exception as error:
        raise kind(str(error)) from error


def _definition(tool: Any) -> ToolDefinition:
    if isinstance(tool, ToolDefinition):
        return tool
    return ToolDefinition(tool.name, tool.description, json.loads(tool.input_schema))


class Tools:
    """`call_tool(name, arguments)` gives the result. `list_tools()` gives `ToolDefinition`s, or objects like them."""

    def __init__(self, call_tool: Callable[[str, str], str], list_tools: Callable[[], Iterable[Any]]) -> None:
        self._call_tool = call_tool
        self._list_tools = list_tools

    def list(self) -> list[ToolDefinition]:
        return [_definition(tool) for tool in self._list_tools()]

    def call(self, name: str, args: Json | None = None) -> Any:
        """Gives the object or the list that the tool answered with, else {"text": ...}."""
        with _failing_as(ToolCallError):
            result = self._call_tool(name, dumps(args or {}))
        return json.loads(result)


class Llm:
    """`llm_generate(request)` gives an object with the fields of `LlmResponse`."""

    def __init__(self, llm_generate: Callable[[str], str], agent_llm_config: Json | None = None) -> None:
        self._llm_generate = llm_generate
        self._config = agent_llm_config or {}

    def generate(
        self,
        messages: list[Json],
        *,
        model: str | None = None,
        max_tokens: int | None = None,
        temperature: float | None = None,
        provider_options: Json | None = None,
    ) -> LlmResponse:
        """`model` is "provider:model", or a bare name with the agent's provider. The keys stay with friday-dev."""
        options = given(model=model, max_tokens=max_tokens, temperature=temperature, provider_options=provider_options)
        return self.generate_object(messages, None, **options)

    def generate_object(
        self,
        messages: list[Json],
        schema: type | Json | None,
        *,
        model: str | None = None,
        max_tokens: int | None = None,
        temperature: float | None = None,
        provider_options: Json | None = None,
    ) -> LlmResponse:
        """Like `generate`, with an `object` that fits `schema`: a JSON Schema, or a class that `parse_input` takes."""
        options = given(model=model, max_tokens=max_tokens, temperature=temperature, provider_options=provider_options)
        request = given(messages=messages, output_schema=as_schema(schema), **options)
        with _failing_as(LlmError):
            answer = json.loads(self._llm_generate(dumps(request)))
            made = build(schema, answer.get("object")) if isinstance(schema, type) else answer.get("object")
        return LlmResponse(answer.get("text"), made, answer["model"], answer["usage"], answer["finish_reason"])


class Http:
    """`http_fetch(request)` gives an object with the fields of `HttpResponse`."""

    def __init__(self, http_fetch: Callable[[str], str]) -> None:
        self._http_fetch = http_fetch

    def fetch(
        self,
        url: str,
        method: str = "GET",
        headers: dict[str, str] | None = None,
        body: str | None = None,
        timeout_ms: int | None = None,
    ) -> HttpResponse:
        """Reaches public addresses, and the hosts in the config's http.allowHosts."""
        request = given(url=url, method=method, headers=headers, body=body, timeout_ms=timeout_ms)
        with _failing_as(HttpError):
            text = self._http_fetch(dumps(request))
        answer = json.loads(text)
        return HttpResponse(answer["status"], answer.get("headers", {}), answer.get("body", ""))


class StreamEmitter:
    """`stream_emit(event_type, payload)` takes each event. The keywords `text` and `type` are second names."""

    def __init__(self, stream_emit: Callable[[str, str], object]) -> None:
        self._stream_emit = stream_emit

    def progress(self, content: str = "", tool_name: str | None = None, *, text: str = "") -> None:
        self._progress(text or content, tool_name)

    def intent(self, content: str = "", *, text: str = "") -> None:
        """Says what the agent is about to do."""
        self._emit("data-intent", {"content": text or content})

    def emit(self, event_type: str = "", data: object = None, *, type: str = "") -> None:
        self._emit(type or event_type, data)

    def _progress(self, content: str, tool_name: str | None) -> None:
        self._emit("data-tool-progress", {"toolName": tool_name or "agent", "content": content})

    def _emit(self, event_type: str, data: object) -> None:
        self._stream_emit(event_type, data if isinstance(data, str) else dumps(data))
