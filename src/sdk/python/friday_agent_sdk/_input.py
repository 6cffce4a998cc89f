"""`ctx.input`: what a signal and earlier steps gave the run."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ._capabilities import ToolCallError, Tools
from ._wire import Json

_ABSENT = object()


@dataclass(frozen=True)
class InputArtifactRef:
    """Something that the input names, and that lives elsewhere."""

    id: str
    type: str = "Artifact"
    summary: str = ""


def _references(value: Any, key: str = "") -> Iterator[InputArtifactRef]:
    """What stands under a key `artifactRef` or `artifactRefs`, at any depth."""
    if isinstance(value, list):
        for item in value:
            yield from _references(item, key)
    elif isinstance(value, dict) and key in ("artifactRef", "artifactRefs"):
        texts = {name: text for name, text in value.items() if isinstance(text, str) and text}
        if name := next((name for name in ("id", "artifactId", "artifact_id") if name in texts), None):
            yield InputArtifactRef(texts[name], texts.get("type", "Artifact"), texts.get("summary", ""))
    elif isinstance(value, dict) and key != "artifactContent":
        # An object's own references come before those of what it holds.
        for name in sorted(value, key=lambda name: (name != "artifactRef", name != "artifactRefs")):
            yield from _references(value[name], name)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _contents(result: Any) -> Any:
    """What `get_artifact` answered, out of an MCP result if it comes in one."""
    if isinstance(result, dict) and result.get("isError") is True:
        raise ToolCallError(f"get_artifact failed: {result}")
    if isinstance(result, dict) and isinstance(result.get("content"), list):
        texts = [part["text"] for part in result["content"] if isinstance(part, dict) and part.get("text")]
        result = _parsed("\n".join(texts)) if texts else result
    has_text = isinstance(result, dict) and isinstance(result.get("contents"), str)
    return _parsed(result["contents"]) if has_text else result


class AgentInput:
    """`raw` is `{"config": fields}`. In a run the fields are those of the signal and of earlier steps' results."""

    def __init__(self, raw: Json | None = None, tools: Tools | None = None) -> None:
        self.raw: Json = raw if isinstance(raw, dict) else {}
        self._tools = tools

    @property
    def config(self) -> Json:
        fields = self.raw.get("config")
        return fields if isinstance(fields, dict) else {}

    def get(self, name: str | None = None, default: Any = None) -> Any:
        """The field `name`, or without a name the whole input."""
        return self.raw if name is None else self.config.get(name, self.raw.get(name, default))

    def require(self, name: str | None = None) -> Any:
        """Like `get`, but raises a ValueError if there is nothing."""
        value = self.get(name, _ABSENT)
        if self.raw and value is not _ABSENT:
            return value
        has = ", ".join(self.config or self.raw)
        cause = (
            f'The input is missing "{name}". It has: {has}.' if has else "This run has no signal and no earlier step."
        )
        raise ValueError(f"Required action input not found: {name or 'input'}. {cause}")

    def artifact_refs(self, name: str | None = None) -> list[InputArtifactRef]:
        """The artifacts that the field `name`, or the whole input, refers to."""
        found: dict[str, InputArtifactRef] = {}
        for reference in _references(self.get(name)):
            found.setdefault(reference.id, reference)
        return list(found.values())

    def artifact_json(self, name: str | None = None) -> Any:
        """Fetches them with the tool `get_artifact`, which an MCP server must offer. Several give a list."""
        references = self.artifact_refs(name)
        if not references:
            raise ValueError(f"No artifact refs found in action input: {name or 'input'}")
        if self._tools is None:
            raise ToolCallError("get_artifact unavailable: this AgentInput has no tools. Pass them to it.")
        contents = [_contents(self._tools.call("get_artifact", {"artifactId": found.id})) for found in references]
        return contents if len(contents) > 1 else contents[0]


class RunInput(AgentInput):
    """`get` gives the fields themselves, so that a field named "config" is like any other."""

    def __init__(self, fields: Json, tools: Tools) -> None:
        super().__init__({"config": fields} if fields else {}, tools)

    def get(self, name: str | None = None, default: Any = None) -> Any:
        return self.config if name is None else self.config.get(name, default)
