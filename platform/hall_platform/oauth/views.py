import json
from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe
from oauth2_provider import views
from oauth2_provider.models import Application, DeviceGrant
from oauth2_provider.views.device import DeviceGrantForm

from hall_platform.callers.policy import BASE_SCOPE
from hall_platform.digests import digest_of

DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
GRANT_TYPES = ["client_credentials", "authorization_code", "refresh_token", DEVICE_GRANT]


def public_json(document: dict[str, Any]) -> JsonResponse:
    return JsonResponse(document, headers={"Access-Control-Allow-Origin": "*"})


@require_safe
def server_metadata(request: HttpRequest) -> HttpResponse:
    """RFC 8414. The toolkit's own document has no device endpoint."""
    base = f"{settings.PUBLIC_URL}/oauth"
    methods = ["client_secret_basic", "client_secret_post", "none"]
    return public_json(
        {
            "issuer": settings.PUBLIC_URL,
            "authorization_endpoint": f"{base}/authorize/",
            "token_endpoint": f"{base}/token/",
            "device_authorization_endpoint": f"{base}/device-authorization/",
            "revocation_endpoint": f"{base}/revoke_token/",
            "scopes_supported": [BASE_SCOPE],
            "response_types_supported": ["code"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": methods,
            "revocation_endpoint_auth_methods_supported": methods,
            "authorization_response_iss_parameter_supported": True,
        }
    )


class TokenView(views.TokenView):  # type: ignore[misc]
    def post(self, request: HttpRequest) -> Any:
        grant_type = request.POST.get("grant_type")
        if grant_type not in GRANT_TYPES:
            description = f"Send a form whose grant_type is one of {', '.join(GRANT_TYPES)}."
            return JsonResponse({"error": "unsupported_grant_type", "error_description": description}, status=400)
        # The toolkit's separate path for device codes fails on a request that has none.
        response = self.authorization_flow_token_response(request)
        response["Content-Type"] = "application/json"  # it labels some errors as HTML
        return response


class AuthorizationView(views.AuthorizationView):  # type: ignore[misc]
    def form_valid(self, form: Any) -> Any:
        """The client may have been deleted while the person was deciding."""
        get_object_or_404(Application, client_id=form.cleaned_data["client_id"])
        return super().form_valid(form)


class UserCodeForm(DeviceGrantForm):  # type: ignore[misc]
    def clean_user_code(self) -> Any:
        """People copy it from another screen, in any case and with spaces or hyphens."""
        self.cleaned_data["user_code"] = "".join(filter(str.isalnum, self.cleaned_data["user_code"])).upper()
        return super().clean_user_code()


class DeviceAuthorizationView(views.DeviceAuthorizationView):  # type: ignore[misc]
    @transaction.atomic
    def post(self, request: HttpRequest) -> Any:
        """Keeps only the device code's digest: once approved, the code is as good as a token."""
        response = super().post(request)
        if code := json.loads(response.content).get("device_code"):
            DeviceGrant.objects.filter(device_code=code).update(device_code=digest_of(code))
        return response
