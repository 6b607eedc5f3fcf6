"""`/healthz` and `/readyz`, as middleware: a load balancer asks by address and in plain HTTP, which views refuse."""

from collections.abc import Awaitable, Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.decorators import async_only_middleware

from hall_platform.database import in_database
from hall_platform.embedded.datadir import DataDir
from hall_platform.refusals import Unavailable
from hall_platform.tenants.models import Tenant
from hall_tasks.readiness import workers_alive

Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]


def obstacle() -> str | None:
    """Why tasks cannot be accepted and run now."""
    if DataDir(settings.DATA_DIR).starting.exists():
        return "Starting."
    Tenant.objects.exists()
    return None if workers_alive() else "No worker has been heard from through Redis."


@async_only_middleware
def probes(get_response: Handler) -> Handler:
    async def middleware(request: HttpRequest) -> HttpResponseBase:
        path = request.path.rstrip("/")
        if path not in ("/healthz", "/readyz"):
            return await get_response(request)
        try:
            reason = await in_database(obstacle) if path == "/readyz" else None
        except Unavailable:
            reason = "The database is unavailable."
        headers = {"Content-Type": "text/plain", "Cache-Control": "no-store"}
        return HttpResponse(f"{reason or 'ok'}\n", status=503 if reason else 200, headers=headers)

    return middleware
