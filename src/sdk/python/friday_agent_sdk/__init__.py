"""Write agents for friday-dev in Python. Run one with `friday-dev exec`."""

from ._agent import agent, run
from ._capabilities import HttpError, HttpResponse, LlmError, LlmResponse, ToolCallError, ToolDefinition
from ._context import AgentContext
from ._parse import parse_input, parse_operation
from ._result import AgentExtras, AgentResult, ArtifactRef, ErrResult, OkResult, OutlineRef, err, ok

__all__ = [
    "AgentContext",
    "AgentExtras",
    "AgentResult",
    "ArtifactRef",
    "ErrResult",
    "HttpError",
    "HttpResponse",
    "LlmError",
    "LlmResponse",
    "OkResult",
    "OutlineRef",
    "ToolCallError",
    "ToolDefinition",
    "agent",
    "err",
    "ok",
    "parse_input",
    "parse_operation",
    "run",
]
