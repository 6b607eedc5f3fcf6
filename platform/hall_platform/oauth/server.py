"""Ties the toolkit's clients, scopes and tokens to callers and tenants."""

import re
from typing import Any

from django.conf import settings
from django.db import transaction
from django_scopes import scopes_disabled
from oauth2_provider.models import DeviceGrant
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauth2_provider.scopes import BaseScopes
from oauthlib.oauth2.rfc6749.errors import AccessDeniedError, CustomOAuth2Error, InvalidGrantError

from hall_platform.audit.log import record
from hall_platform.callers.models import Caller
from hall_platform.callers.policy import BASE_SCOPE
from hall_platform.digests import digest_of
from hall_platform.tenants.access import permissions_of
from hall_platform.tenants.models import SLUG_PATTERN


def _caller_of(application: Any) -> Caller | None:
    with scopes_disabled():
        callers = Caller.objects.select_related("tenant").filter(disabled=False, tenant__suspended=False)
        return callers.filter(oauth_clients__application=application).first()


class CallerScopes(BaseScopes):  # type: ignore[misc]
    """A client may ask for its caller's scopes, and gets none of them unasked."""

    def get_all_scopes(self) -> dict[str, str]:
        class Descriptions(dict[str, str]):
            def __missing__(self, scope: str) -> str:
                return scope

        return Descriptions({BASE_SCOPE: "Call agents on your behalf"})

    def get_available_scopes(self, application: Any = None, *args: Any, **kwargs: Any) -> list[str]:
        caller = _caller_of(application) if application else None
        return [BASE_SCOPE, *(caller.scopes if caller else [])]

    def get_default_scopes(self, *args: Any, **kwargs: Any) -> list[str]:
        return [BASE_SCOPE]


class TenantValidator(OAuth2Validator):  # type: ignore[misc]
    def validate_client_id(self, client_id: str, request: Any, *args: Any, **kwargs: Any) -> bool:
        return super().validate_client_id(client_id, request) and _caller_of(request.client) is not None

    def authenticate_client_id(self, client_id: str, request: Any, *args: Any, **kwargs: Any) -> bool:
        return super().authenticate_client_id(client_id, request) and _caller_of(request.client) is not None

    def authenticate_client(self, request: Any, *args: Any, **kwargs: Any) -> bool:
        return super().authenticate_client(request) and _caller_of(request.client) is not None

    def validate_device_code(self, client_id: str, code: str, request: Any, *args: Any, **kwargs: Any) -> Any:
        return super().validate_device_code(request.client.client_id, digest_of(code), request)

    def save_authorization_code(self, client_id: str, code: Any, request: Any, *args: Any, **kwargs: Any) -> None:
        _require_membership(request, AccessDeniedError)
        super().save_authorization_code(client_id, code, request)

    @transaction.atomic
    def save_bearer_token(self, token: dict[str, Any], request: Any, *args: Any, **kwargs: Any) -> None:
        client = request.client.hall_client
        if request.grant_type != "client_credentials":
            _require_membership(request, InvalidGrantError)
        if grant := vars(request).get("device_grant"):
            _spend(grant, request)
        super().save_bearer_token(token, request)
        _require_own_resources(request, client.tenant.slug)
        if request.grant_type not in ("client_credentials", "refresh_token"):
            record(client.tenant_id, request.user, "client.authorized", client, scope=token["scope"])

    @transaction.atomic
    def revoke_token(self, token: str, token_type_hint: str, request: Any, *args: Any, **kwargs: Any) -> None:
        super().revoke_token(token, token_type_hint, request)
        # Anyone can speak as a public client, and must not be able to fill the log.
        if request.client.client_type == request.client.CLIENT_CONFIDENTIAL:
            client = request.client.hall_client
            record(client.tenant_id, client.caller, "client.token_revoked", client)


def _require_membership(request: Any, error: Any) -> None:
    if not request.user or not permissions_of(request.user, request.client.hall_client.tenant_id):
        raise error("This person is not a member of the application's tenant.", request=request)


def _spend(grant: Any, request: Any) -> None:
    """The toolkit would exchange one device code any number of times."""
    if not DeviceGrant.objects.filter(pk=grant.pk, status=grant.AUTHORIZED).update(status=grant.EXPIRED):
        raise InvalidGrantError(request=request)


def _require_own_resources(request: Any, tenant_slug: str) -> None:
    base = settings.PUBLIC_URL
    own = re.compile(rf"{re.escape(base)}/(a2a/{tenant_slug}(/{SLUG_PATTERN})?|mcp/{tenant_slug})/?")
    if not all(map(own.fullmatch, request.resource)):
        description = f"A resource is {base}/a2a/{tenant_slug}, an agent below it, or {base}/mcp/{tenant_slug}."
        raise CustomOAuth2Error("invalid_target", description, request=request)
