from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from django.views.decorators.http import require_safe

from hall_agents.signing.keys import public_keys
from hall_platform.tenants.models import Tenant


@require_safe
def jwks(request: HttpRequest, tenant: str) -> JsonResponse:
    keys = public_keys(get_object_or_404(Tenant, slug=tenant).pk)
    return JsonResponse(keys, headers={"Cache-Control": "public, max-age=300", "Access-Control-Allow-Origin": "*"})


urlpatterns = [path("keys/<slug:tenant>/jwks.json", jwks, name="jwks")]
