from uuid import UUID

import msgspec
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_POST
from django_scopes import scope

from hall_platform.callers.models import Caller
from hall_platform.database import in_database
from hall_tasks.beside import caller_view
from hall_tasks.calls import Call
from hall_tasks.credentials.actions import MAX_LENGTH, supply_credential
from hall_tasks.errors import InvalidParams, TaskNotFound, UnsupportedOperation
from hall_tasks.snapshots import read_snapshot


class _Supplied(msgspec.Struct):
    credential: str


@require_POST
@caller_view
async def supply(request: HttpRequest, call: Call, task_id: UUID, key: str) -> HttpResponse:
    await read_snapshot(call.wanted(str(task_id), history=False, artifacts=False))  # it must be this agent's
    try:
        supplied = msgspec.json.decode(request.read(8 * MAX_LENGTH), type=_Supplied)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise InvalidParams({"": f'Send {{"credential": "…"}}, with up to {MAX_LENGTH} characters'}) from None
    try:
        await in_database(_supply, call, task_id, key, supplied.credential)
    except Http404:
        raise TaskNotFound from None
    except ValidationError as error:
        if error.code == "conflict":
            raise UnsupportedOperation(error.message) from None
        raise InvalidParams({"credential": error.messages[0]}) from None
    return HttpResponse(status=204)


def _supply(call: Call, task_id: UUID, key: str, secret: str) -> None:
    with scope(tenant=call.served.agent.tenant_id):
        supply_credential(Caller.objects.get(pk=call.principal.caller_id), task_id, key, secret)


urlpatterns = [
    path("credentials/<slug:tenant>/<slug:agent>/<uuid:task_id>/<slug:key>", supply, name="supply_credential")
]
