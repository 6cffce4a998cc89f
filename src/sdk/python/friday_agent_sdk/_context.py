"""The `ctx` that a handler gets."""

from dataclasses import dataclass, field
from typing import Any

from ._capabilities import Http, Llm, Stream, Tools
from ._wire import Json


@dataclass
class Input:
    """The fields of the signal and of earlier steps' results. "signal" and "steps" give them whole."""

    _fields: Json

    def get(self, name: str | None = None, default: Any = None) -> Any:
        return self._fields if name is None else self._fields.get(name, default)

    def require(self, name: str | None = None) -> Any:
        """Like `get`, but raises a ValueError if there is nothing."""
        if not self._fields:
            raise ValueError("This run has no input: no signal and no earlier step.")
        if name is not None and name not in self._fields:
            raise ValueError(f'The input is missing "{name}". It has: {", ".join(self._fields)}.')
        return self.get(name)


@dataclass
class Session:
    id: str
    workspace_id: str
    user_id: str
    datetime: str


@dataclass
class Workspace:
    """`path` is the working folder. `state_dir` is private, writable, and lasts from one run of a task to the next."""

    path: str
    autonomy: str
    state_dir: str
    resumed: bool


@dataclass
class AgentContext:
    env: dict[str, str]
    config: Json
    input: Input
    session: Session
    workspace: Workspace
    follow_up: str | None
    output_schema: Json | None
    skills: list[Json] = field(default_factory=list)
    tools: Tools = field(default_factory=Tools)
    llm: Llm = field(default_factory=Llm)
    http: Http = field(default_factory=Http)
    stream: Stream = field(default_factory=Stream)


def create_context(facts: Json) -> AgentContext:
    session, workspace = facts["session"], facts["workspace"]
    return AgentContext(
        env=facts["env"],
        config=facts["config"],
        input=Input(facts["input"]),
        session=Session(session["id"], session["workspaceId"], session["userId"], session["datetime"]),
        workspace=Workspace(workspace["path"], workspace["autonomy"], workspace["stateDir"], workspace["resumed"]),
        follow_up=facts["followUp"],
        output_schema=facts["outputSchema"],
    )
