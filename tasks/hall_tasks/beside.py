"""Django views that stand beside an agent's A2A address, and take the same credentials."""

from collections.abc import Callable, Coroutine
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from hall_agents.catalog.directory import find_served
from hall_platform.callers.authentication import Presented
from hall_platform.refusals import Refusal
from hall_tasks.bindings.faults import fault_of
from hall_tasks.calls import open_call
from hall_tasks.errors import NoSuchAddress

View = Callable[..., Coroutine[Any, Any, HttpResponse]]


def caller_view(handle: View) -> View:
    """`handle` is given the request, the `Call` and the rest of the route, which has `tenant` and `agent`."""

    @csrf_exempt  # no cookie counts here
    @never_cache
    async def view(request: HttpRequest, tenant: str, agent: str, **route: Any) -> HttpResponse:
        headers = {name.lower(): value for name, value in request.headers.items()}
        try:
            served = await find_served(tenant, agent)
            if served is None:
                raise NoSuchAddress
            call = await open_call(served, Presented(headers, request.META.get("REMOTE_ADDR", "")))
            return await handle(request, call, **route)
        except Refusal as refusal:
            fault = fault_of(refusal)
            error = {"code": fault.http_status, "status": fault.grpc_status, "message": fault.message}
            return JsonResponse({"error": error}, status=fault.http_status, headers=fault.headers)

    return view
