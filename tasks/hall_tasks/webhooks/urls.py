from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.http import require_GET

from hall_platform.database import in_database
from hall_platform.refusals import Forbidden
from hall_tasks.beside import caller_view
from hall_tasks.calls import Call
from hall_tasks.webhooks.signing import secret_of


@require_GET
@caller_view
async def signing_secret(request: HttpRequest, call: Call) -> HttpResponse:
    if call.principal.anonymous:
        raise Forbidden("Anonymous callers share one signing secret, so none is told it. Check your own `token`.")
    row = await in_database(secret_of, call.served.agent.tenant_id, call.principal.caller_id)
    return JsonResponse({"secret": row.secret})


urlpatterns = [path("webhooks/<slug:tenant>/<slug:agent>/secret", signing_secret, name="webhook_secret")]
