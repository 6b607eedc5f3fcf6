"""A2A 0.3's JSON-RPC dialect, translated to and from 1.0's. Values are parsed JSON.

A request is translated as far as its shape allows. Whatever is wrong with it is left for validation to name.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from agenthall.values import to_json

Json = dict[str, Any]

_ROLES = {"user": "ROLE_USER", "agent": "ROLE_AGENT"}
_FILE_FIELDS = {"bytes": "raw", "uri": "url", "name": "filename", "mimeType": "mediaType"}
# Data is always an object in 0.3. The official SDKs wrap any other value, and say so with this metadata key.
_WRAPPED = "data_part_compat"


def legacy_task_json(task_json: str) -> str:
    """A 1.0 Task as a 0.3 Task."""
    return to_json(_task(msgspec.json.decode(task_json)))


def legacy_event(response: Json, final: bool = False) -> Json:
    """A StreamResponse or a SendMessageResponse as 0.3 tells it."""
    ((kind, value),) = response.items()
    if kind == "artifactUpdate":
        return {"kind": "artifact-update", **value, "artifact": _with_parts(value["artifact"])}
    if kind == "statusUpdate":
        return {"kind": "status-update", **value, "status": _status(value["status"]), "final": final}
    return _task(value) if kind == "task" else _message(value)


def _task(task: Json) -> Json:
    legacy = {"kind": "task", **task, "status": _status(task["status"])}
    if "artifacts" in task:
        legacy["artifacts"] = list(map(_with_parts, task["artifacts"]))
    if "history" in task:
        legacy["history"] = list(map(_message, task["history"]))
    return legacy


def _status(status: Json) -> Json:
    legacy = status | {"state": status["state"].removeprefix("TASK_STATE_").lower().replace("_", "-")}
    return legacy | {"message": _message(status["message"])} if "message" in status else legacy


def _message(message: Json) -> Json:
    return {"kind": "message", **_with_parts(message), "role": message["role"].removeprefix("ROLE_").lower()}


def _with_parts(holder: Json) -> Json:
    return holder | {"parts": list(map(_part, holder["parts"]))}


def _part(part: Json) -> Json:
    metadata = {"metadata": part["metadata"]} if "metadata" in part else {}
    if "text" in part:
        return {"kind": "text", "text": part["text"], **metadata}
    if "data" not in part:
        file = {old: part[new] for old, new in _FILE_FIELDS.items() if new in part}
        return {"kind": "file", "file": file, **metadata}
    if isinstance(part["data"], dict):
        return {"kind": "data", "data": part["data"], **metadata}
    return {"kind": "data", "data": {"value": part["data"]}, "metadata": part.get("metadata", {}) | {_WRAPPED: True}}


def _push_config(config: Json) -> Json:
    inner: Json = {name: config[name] for name in ("id", "url", "token") if name in config}
    if authentication := config.get("authentication"):
        inner["authentication"] = {"schemes": [authentication.pop("scheme")], **authentication}
    return {"taskId": config["taskId"], "pushNotificationConfig": inner}


def _read_send(params: Json) -> Json:
    match params.get("message"):
        case dict(message):
            message["role"] = _ROLES.get(str(message.get("role")), message.get("role"))
            if isinstance(message.get("parts"), list):
                message["parts"] = list(map(_read_part, message["parts"]))
    match params.get("configuration"):
        case dict(configuration):
            configuration["returnImmediately"] = configuration.get("blocking") is False
            configuration["taskPushNotificationConfig"] = _read_push_config(configuration.get("pushNotificationConfig"))
    return params


def _read_part(part: Any) -> Any:
    match part:
        case {"file": dict(file)}:
            return {"metadata": part.get("metadata")} | {new: file.get(old) for old, new in _FILE_FIELDS.items()}
        case {"data": {"value": value}, "metadata": dict(metadata)} if metadata.pop(_WRAPPED, False):
            return {"data": value, "metadata": metadata or None}
    return part


def _read_push_config(config: Any) -> Any:
    match config:
        case {"authentication": {"schemes": [scheme, *_]}}:
            config["authentication"]["scheme"] = scheme
        case {"authentication": {"schemes": []}}:
            del config["authentication"]
    return config


def _read_new_config(params: Json) -> Any:
    config = _read_push_config(params.get("pushNotificationConfig"))
    return config | {"taskId": params.get("taskId")} if isinstance(config, dict) else config


def _read_config_ids(params: Json) -> Json:
    return {"taskId": params.get("id"), "id": params.get("pushNotificationConfigId")}


def _unchanged(value: Json) -> Json:
    return value


class Method(NamedTuple):
    operation: str
    read: Callable[[Json], Any] = _unchanged  # its params as the operation's request
    write: Callable[[Json], Any] = _unchanged  # the operation's result as its own


_PUSH = "tasks/pushNotificationConfig"
METHODS = {
    "message/send": Method("SendMessage", _read_send, legacy_event),
    "message/stream": Method("SendStreamingMessage", _read_send),
    "tasks/get": Method("GetTask", write=_task),
    "tasks/cancel": Method("CancelTask", write=_task),
    "tasks/resubscribe": Method("SubscribeToTask"),
    f"{_PUSH}/set": Method("CreateTaskPushNotificationConfig", _read_new_config, _push_config),
    f"{_PUSH}/get": Method("GetTaskPushNotificationConfig", _read_config_ids, _push_config),
    f"{_PUSH}/list": Method(
        "ListTaskPushNotificationConfigs", _read_config_ids, lambda page: list(map(_push_config, page["configs"]))
    ),
    f"{_PUSH}/delete": Method("DeleteTaskPushNotificationConfig", _read_config_ids, lambda _: None),
    "agent/getAuthenticatedExtendedCard": Method("GetExtendedAgentCard"),
}
