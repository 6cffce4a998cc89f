"""The decorator that declares an agent."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from ._context import AgentContext
from ._result import AgentResult
from ._schema import as_schema
from ._wire import Json, given

FILE_VARIABLE = "FRIDAY_DEV_AGENT_FILE"

Handler = Callable[[str, AgentContext], AgentResult | Awaitable[AgentResult]]
H = TypeVar("H", bound=Handler)


@dataclass
class Declared:
    declaration: Json
    handler: Handler


declared: list[Declared] = []


def agent(
    *,
    id: str,
    version: str,
    description: str,
    display_name: str | None = None,
    summary: str | None = None,
    constraints: str | None = None,
    examples: list[str] | None = None,
    input_schema: type | Json | None = None,
    output_schema: type | Json | None = None,
    environment: Json | None = None,
    mcp: Json | None = None,
    llm: Json | None = None,
    use_workspace_skills: bool = False,
) -> Callable[[H], H]:
    """Makes the function below it, sync or async, the agent of its file. It takes `(prompt, ctx)`."""
    declaration = given(
        id=id,
        version=version,
        description=description,
        displayName=display_name,
        summary=summary,
        constraints=constraints,
        examples=examples,
        inputSchema=as_schema(input_schema),
        outputSchema=as_schema(output_schema),
        environment=environment,
        mcp=mcp,
        llm=llm,
        useWorkspaceSkills=use_workspace_skills,
    )

    def declare(handler: H) -> H:
        declared.append(Declared(declaration, handler))
        return handler

    return declare


def run() -> None:
    """May end an agent's file. friday-dev starts the agent itself, so this only tells a plain `python` what to do."""
    if FILE_VARIABLE not in os.environ:
        raise SystemExit("Run this agent with: friday-dev exec FILE PROMPT")
