"""The JSON that the log stores. It is encoded once, here; readers only put pieces of it side by side."""

from typing import Any

import msgspec

from agenthall.journal import Chunk
from agenthall.values import to_json
from hall_tasks.store.rows import TaskRow

_PARTS = '"parts":['


class _Parts(msgspec.Struct):
    parts: list[msgspec.Raw]


def message(task: TaskRow, fields: dict[str, Any]) -> str:
    return to_json(fields | {"taskId": task.id, "contextId": task.context_id})


def said(task: TaskRow, message_id: str, parts: list[str]) -> str:
    """A message from the agent."""
    return message(task, {"messageId": message_id, "role": "ROLE_AGENT", "parts": list(map(msgspec.Raw, parts))})


def status(state: str, message: str | None, timestamp: str) -> str:
    with_message = f'"message":{message},' if message else ""
    return f'{{"state":"{state}",{with_message}"timestamp":"{timestamp}"}}'


def artifact(chunk: Chunk) -> str:
    """Its parts come last, which `joined_artifact` relies on."""
    return f"{to_json({'artifactId': chunk.artifact_id, **chunk.about})[:-1]},{_PARTS}{','.join(chunk.parts)}]}}"


def joined_artifact(bodies: list[str]) -> str:
    """An artifact with the chunks that were appended to it."""
    if len(bodies) == 1:
        return bodies[0]
    return ",".join([bodies[0][:-2], *(chunk[chunk.index(_PARTS) + len(_PARTS) : -2] for chunk in bodies[1:])]) + "]}"


def parts_of(body: str) -> list[str]:
    return [bytes(part).decode() for part in msgspec.json.decode(body, type=_Parts).parts]
