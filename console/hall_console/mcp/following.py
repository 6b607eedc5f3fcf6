"""Starting a task and following it up, through the same service functions as A2A."""

import asyncio
import uuid
from contextlib import closing, suppress
from typing import Any

import msgspec
from django.conf import settings
from pydantic import BaseModel, Field

from agenthall.wire import INTERRUPTED_STATES, TERMINAL_STATES, SubscribeToTaskRequest, Task
from hall_console.mcp.visitors import Visitor
from hall_tasks import service
from hall_tasks.calls import Call
from hall_tasks.errors import UnsupportedOperation
from hall_tasks.operations import perform

_SETTLED_STATES = TERMINAL_STATES | INTERRUPTED_STATES


class GetTask(BaseModel, extra="forbid"):
    """Reads a task that another tool started. If it is still working, this first waits a while for it."""

    task_id: str

    async def run(self, visitor: Visitor) -> Task:
        return await _await_task(await visitor.call_about(self.task_id), self.task_id)


class AnswerTask(BaseModel, extra="forbid"):
    """Answers the question of a task that is input-required. It cannot decide an approval."""

    task_id: str
    answer: Any = Field(description="Text, or data that fits the question's schema.")

    async def run(self, visitor: Visitor) -> Task:
        part = {"text" if isinstance(self.answer, str) else "data": self.answer}
        return await send(await visitor.call_about(self.task_id), {"taskId": self.task_id, "parts": [part]})


class CancelTask(BaseModel, extra="forbid"):
    """Cancels a task that has not ended."""

    task_id: str

    async def run(self, visitor: Visitor) -> Task:
        call = await visitor.call_about(self.task_id)
        return Task.model_validate_json(str(await perform(call, "CancelTask", {"id": self.task_id})))


FOLLOW_UPS: dict[str, type[GetTask | AnswerTask | CancelTask]] = {
    "get_task": GetTask,
    "answer_task": AnswerTask,
    "cancel_task": CancelTask,
}


async def send(call: Call, message: dict[str, Any]) -> Task:
    request = {
        "message": {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", **message},
        "configuration": {"returnImmediately": True, "historyLength": 0},
    }
    accepted = msgspec.json.decode(str(await perform(call, "SendMessage", request)))
    return await _await_task(call, accepted["task"]["id"])


async def _await_task(call: Call, task_id: str) -> Task:
    with suppress(TimeoutError, UnsupportedOperation):  # the second: it has ended
        async with asyncio.timeout(settings.MCP_WAIT_SECONDS):
            with closing(await service.subscribe_to_task(call, SubscribeToTaskRequest(id=task_id))) as stream:
                async for frames in stream:
                    if any(_state_in(frame.json) in _SETTLED_STATES for frame in frames):
                        break
    return Task.model_validate_json(str(await perform(call, "GetTask", {"id": task_id, "historyLength": 0})))


def _state_in(event_json: str) -> object:
    (event,) = msgspec.json.decode(event_json).values()
    return event.get("status", {}).get("state")
