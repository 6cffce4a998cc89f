"""Loads an agent's file, and plays its part on the wire."""

import importlib
import os
import reprlib
import sys
import traceback
from collections.abc import Coroutine

from ._agent import FILE_VARIABLE, Declared, declared
from ._capabilities import LlmError
from ._hosted import create_context
from ._result import ErrResult, OkResult
from ._wire import Json, connect, given, to_json

_MODULE = "friday_agent_sdk._loaded"


def _load(file: str) -> Declared | None:
    # Last, so that an agent named time.py or email.py takes no module's place.
    sys.path.append(os.path.dirname(file))
    os.environ[FILE_VARIABLE] = file
    importlib.import_module(_MODULE)
    own = [found for found in declared if found.handler.__module__ == _MODULE] or declared
    if len(own) > 1:
        raise RuntimeError(f"The file declares {len(own)} agents. Give each a file of its own.")
    return own[0] if own else None


def _outcome(result: object) -> Json:
    if isinstance(result, ErrResult):
        return {"type": "err", "error": str(result.error)}
    if not isinstance(result, OkResult):
        return {"type": "misreturn", "what": reprlib.repr(result)}
    try:
        text = to_json(result.data)
    except (TypeError, ValueError) as error:
        return {"type": "misreturn", "what": f"data that is not JSON ({error})"}
    extras = result.extras and given(
        reasoning=result.extras.reasoning,
        artifactRefs=result.extras.artifact_refs,
        outlineRefs=result.extras.outline_refs,
    )
    return {"type": "ok", "json": text, "extras": extras}


def _crash(error: BaseException, file: str) -> Json:
    """What was raised, after the innermost place in the agent's own code."""
    folder = os.path.dirname(file) + os.sep
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    words = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
        words = error.msg
    own = [f"{name}:{line}" for name, line in places if name.startswith(folder) and "friday_agent_sdk" not in name]
    reason = error.reason if isinstance(error, LlmError) and error.reason in ("auth", "rate_limited") else None
    return given(
        type="err", error=f"{own[-1] if own else file}: {type(error).__name__}: {words[:100_000]}", reason=reason
    )


def serve() -> None:
    channel = connect()
    file = channel.load["file"]
    try:
        agent = _load(file)
        channel.send(type="declared", declaration=agent and agent.declaration)
        run = channel.run.get()
        result: object = agent and agent.handler(run["prompt"], create_context(run["context"]))
        if isinstance(result, Coroutine):
            import asyncio  # Slow to import, and most handlers do not need it.

            result = asyncio.run(result)
        channel.send(**_outcome(result))
    except BaseException as error:
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
        channel.send(**_crash(error, file))
