"""What a handler returns."""

from dataclasses import dataclass


@dataclass
class ArtifactRef:
    """Something that the agent made, and that lives elsewhere."""

    id: str
    type: str
    summary: str


@dataclass
class OutlineRef:
    """An entry for an outline of the work."""

    service: str
    title: str
    content: str | None = None
    artifact_id: str | None = None
    artifact_label: str | None = None


@dataclass
class AgentExtras:
    """What goes to the run's log beside the result."""

    reasoning: str | None = None
    artifact_refs: list[ArtifactRef] | None = None
    outline_refs: list[OutlineRef] | None = None


@dataclass
class OkResult:
    data: object
    extras: AgentExtras | None = None


@dataclass
class ErrResult:
    error: str


AgentResult = OkResult | ErrResult


def ok(data: object, extras: AgentExtras | None = None) -> OkResult:
    """Ends the run well. `data`, as JSON, is its result; dataclasses become objects."""
    return OkResult(data, extras)


def err(message: str) -> ErrResult:
    """Fails the run with `message`."""
    return ErrResult(message)
