# friday-dev exec examples/world_clock.py '{"operation": "now", "zones": ["Asia/Tokyo"]}'
from dataclasses import dataclass

from friday_agent_sdk import AgentContext, AgentResult, ToolCallError, agent, err, ok, parse_operation


@dataclass
class Now:
    zones: list[str]


@dataclass
class Meeting:
    time: str
    zones: list[str]
    source: str = "UTC"


OPERATIONS: dict[str, type[Now | Meeting]] = {"now": Now, "meeting": Meeting}


def local_time(request: Now | Meeting, zone: str, ctx: AgentContext) -> str:
    if isinstance(request, Now):
        return str(ctx.tools.call("get_current_time", {"timezone": zone})["datetime"])
    arguments = {"source_timezone": request.source, "time": request.time, "target_timezone": zone}
    return str(ctx.tools.call("convert_time", arguments)["target"]["datetime"])


@agent(
    id="world-clock",
    version="1.0.0",
    description="Tells the time now, or the time of a meeting, in several zones",
    mcp={"time": {"transport": {"type": "stdio", "command": "uvx", "args": ["mcp-server-time"]}}},
)
def execute(prompt: str, ctx: AgentContext) -> AgentResult:
    try:
        request = parse_operation(prompt, OPERATIONS)
        return ok({zone: local_time(request, zone, ctx) for zone in request.zones})
    except (ValueError, ToolCallError) as error:
        return err(str(error))
