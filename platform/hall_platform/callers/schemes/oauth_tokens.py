"""Tokens from this platform's own OAuth2 server."""

from oauth2_provider.models import AccessToken

from hall_platform.callers.models import CallerKind
from hall_platform.callers.principals import caller_on_first_use, standing_of
from hall_platform.callers.schemes.proof import Proof, Rejected, kept_if_genuine
from hall_platform.digests import digest_of


@kept_if_genuine
def verify(tenant_id: int, secret: str) -> Proof | Rejected:
    tokens = AccessToken.objects.select_related("user", "application__hall_client__caller__tenant")
    token = tokens.filter(token_checksum=digest_of(secret), application__hall_client__tenant_id=tenant_id).first()
    if token is None:
        return Rejected("The token is unknown or revoked.")
    client = token.application.hall_client
    caller, requester_id = client.caller, client.created_by_id
    if user := token.user:
        subject, name = f"oauth {client.client_id} {user.pk}", f"{user} via {caller}"
        caller = caller_on_first_use(tenant_id, subject, name, CallerKind.TOKEN_USER, application=caller, user=user)
        requester_id = user.pk
    audiences = frozenset(resource.rstrip("/") for resource in token.resource) or None
    return Proof(standing_of(caller, requester_id, token.scope.split()), token.expires.timestamp(), audiences)
