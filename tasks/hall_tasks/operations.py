"""A2A's eleven operations. Every binding decodes a request, calls `perform`, and encodes the outcome."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from agenthall import wire
from hall_agents.catalog.cards import Capability
from hall_tasks import listing, service
from hall_tasks.calls import Call
from hall_tasks.decoding import validate
from hall_tasks.streams import TaskStream
from hall_tasks.telemetry.requests import observed
from hall_tasks.webhooks import configs

Outcome = str | TaskStream  # the text is ProtoJSON


class Operation(NamedTuple):
    request_type: type[wire.Request]
    run: Callable[[Call, Any], Awaitable[Outcome]]
    needs: Capability | None = None


_STREAMING, _PUSH = Capability.STREAMING, Capability.PUSH

OPERATIONS = {
    "SendMessage": Operation(wire.SendMessageRequest, service.send_message),
    "SendStreamingMessage": Operation(wire.SendMessageRequest, service.send_streaming_message, _STREAMING),
    "GetTask": Operation(wire.GetTaskRequest, service.get_task),
    "ListTasks": Operation(wire.ListTasksRequest, listing.list_tasks),
    "CancelTask": Operation(wire.CancelTaskRequest, service.cancel_task),
    "SubscribeToTask": Operation(wire.SubscribeToTaskRequest, service.subscribe_to_task, _STREAMING),
    "CreateTaskPushNotificationConfig": Operation(wire.TaskPushNotificationConfig, configs.create_config, _PUSH),
    "GetTaskPushNotificationConfig": Operation(wire.GetTaskPushNotificationConfigRequest, configs.get_config, _PUSH),
    "ListTaskPushNotificationConfigs": Operation(
        wire.ListTaskPushNotificationConfigsRequest, configs.list_configs, _PUSH
    ),
    "DeleteTaskPushNotificationConfig": Operation(
        wire.DeleteTaskPushNotificationConfigRequest, configs.delete_config, _PUSH
    ),
    "GetExtendedAgentCard": Operation(wire.GetExtendedAgentCardRequest, service.get_card, Capability.EXTENDED_CARD),
}


async def perform(call: Call, name: str, fields: object) -> Outcome:
    """`fields` is the request as parsed ProtoJSON."""
    operation = OPERATIONS[name]
    if operation.needs:
        call.require(operation.needs)
    request = validate(operation.request_type, fields)
    call.check_tenant(request)
    return await observed(call, name, request, operation.run(call, request))
