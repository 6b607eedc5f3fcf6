"""A2A's eleven operations. Every binding decodes a request, calls `perform`, and encodes the outcome."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from agenthall import wire
from hall_agents.catalog.cards import Capability
from hall_tasks import listing, service
from hall_tasks.calls import Call
from hall_tasks.decoding import validate
from hall_tasks.errors import PushNotificationNotSupported
from hall_tasks.streams import TaskStream

Outcome = str | TaskStream  # the text is ProtoJSON


class Operation(NamedTuple):
    request_type: type[wire.Request]
    run: Callable[[Call, Any], Awaitable[Outcome]]
    needs: Capability | None = None


async def _no_push(call: Call, request: wire.Request) -> str:
    raise PushNotificationNotSupported("This agent does not send push notifications.")


_STREAMING, _PUSH = Capability.STREAMING, Capability.PUSH

OPERATIONS = {
    "SendMessage": Operation(wire.SendMessageRequest, service.send_message),
    "SendStreamingMessage": Operation(wire.SendMessageRequest, service.send_streaming_message, _STREAMING),
    "GetTask": Operation(wire.GetTaskRequest, service.get_task),
    "ListTasks": Operation(wire.ListTasksRequest, listing.list_tasks),
    "CancelTask": Operation(wire.CancelTaskRequest, service.cancel_task),
    "SubscribeToTask": Operation(wire.SubscribeToTaskRequest, service.subscribe_to_task, _STREAMING),
    "CreateTaskPushNotificationConfig": Operation(wire.TaskPushNotificationConfig, _no_push, _PUSH),
    "GetTaskPushNotificationConfig": Operation(wire.GetTaskPushNotificationConfigRequest, _no_push, _PUSH),
    "ListTaskPushNotificationConfigs": Operation(wire.ListTaskPushNotificationConfigsRequest, _no_push, _PUSH),
    "DeleteTaskPushNotificationConfig": Operation(wire.DeleteTaskPushNotificationConfigRequest, _no_push, _PUSH),
    "GetExtendedAgentCard": Operation(wire.GetExtendedAgentCardRequest, service.get_card, Capability.EXTENDED_CARD),
}


async def perform(call: Call, name: str, fields: object) -> Outcome:
    """`fields` is the request as parsed ProtoJSON."""
    operation = OPERATIONS[name]
    if operation.needs:
        call.require(operation.needs)
    request = validate(operation.request_type, fields)
    call.check_tenant(request)
    return await operation.run(call, request)
