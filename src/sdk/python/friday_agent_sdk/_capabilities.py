"""What friday-dev does on an agent's behalf: tools, models, HTTP and the run's log."""

import json
from dataclasses import dataclass
from typing import Any

from ._schema import as_schema, build
from ._wire import Json, channel, given, to_json

_EVENT_CHARACTERS = 1_000_000


class ToolCallError(Exception):
    """A tool answered with an error, or could not be reached."""


class HttpError(Exception):
    """A request was refused, or got no answer. An answer is never an error, whatever its status."""


class LlmError(Exception):
    """A model request failed. `reason` is "auth", "rate_limited", "too_long" or "other"."""

    def __init__(self, message: str, reason: str = "other") -> None:
        super().__init__(message)
        self.reason = reason


@dataclass
class ToolDefinition:
    name: str
    description: str
    input_schema: Json
    read_only: bool = False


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


def _tool_failure(error: Json) -> Exception:
    return ToolCallError(error["message"])


class Tools:
    def list(self) -> list[ToolDefinition]:
        return [ToolDefinition(**tool) for tool in channel().call("tools.list", None, _tool_failure)]

    def call(self, name: str, args: Json | None = None) -> Json:
        """Gives the tool's structured content, else its text as a JSON object, else {"text": ...}."""
        answer: Json = channel().call("tools.call", {"name": name, "args": args or {}}, _tool_failure)
        return answer


class Llm:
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
        """Like `generate`, with an `object` that fits `schema`: a JSON Schema, or a dataclass to build."""
        options = given(model=model, max_tokens=max_tokens, temperature=temperature, provider_options=provider_options)
        request = given(messages=messages, schema=as_schema(schema), **options)
        answer = channel().call("llm.generate", request, lambda error: LlmError(**error))
        made = build(schema, answer["object"]) if isinstance(schema, type) else answer["object"]
        return LlmResponse(answer["text"], made, answer["model"], answer["usage"], answer["finish_reason"])


class Http:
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
        return HttpResponse(**channel().call("http.fetch", request, lambda error: HttpError(error["message"])))


def _log(kind: str, content: object, name: str | None) -> None:
    text = content if isinstance(content, str) else to_json(content)
    channel().send(type="event", event=given(type=kind, text=text[:_EVENT_CHARACTERS], name=name))


class Stream:
    def progress(self, text: str, tool_name: str | None = None) -> None:
        _log("progress", text, tool_name)

    def intent(self, text: str) -> None:
        """Says what the agent is about to do."""
        _log("progress", text, "intent")

    def emit(self, type: str, data: object) -> None:
        _log("data", data, type)
