"""OAuth2 clients. A secret is never stored, so it is shown once."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from oauth2_provider.models import AccessToken, Application, DeviceGrant, Grant, RefreshToken

from hall_platform.audit.log import Actor, record
from hall_platform.callers.actions import require_application
from hall_platform.callers.models import Caller
from hall_platform.digests import new_secret
from hall_platform.oauth.models import GRANTS, Flow, OAuthClient
from hall_platform.people.models import User
from hall_platform.saving import save_valid
from hall_platform.tenants.access import Permission, acting


def register_client(
    actor: User | None,
    caller: Caller,
    flow: str = Flow.CLIENT_CREDENTIALS,
    *,
    redirect_uris: Iterable[str] = (),
    public: bool = False,
) -> tuple[OAuthClient, str]:
    """Returns the client and its secret. A public client, such as a command-line tool, has none."""
    with acting(actor, caller.tenant_id, Permission.MANAGE):
        require_application(caller)
        if flow not in GRANTS:
            raise ValidationError({"flow": f"Choose one of {', '.join(GRANTS)}."})
        if public and flow == Flow.CLIENT_CREDENTIALS:
            raise ValidationError({"public": "A client that acts for itself needs a secret."})
        secret = new_secret("ahc")
        application = Application(
            name=caller.name,
            client_type=Application.CLIENT_PUBLIC if public else Application.CLIENT_CONFIDENTIAL,
            authorization_grant_type=GRANTS[flow],
            redirect_uris=" ".join(redirect_uris),
            client_secret=secret,
        )
        save_valid(application)
        if not all(map(_protects_the_code, application.redirect_uris.split())):
            raise ValidationError({"redirect_uris": "Use https, or http on a loopback address."})
        client = OAuthClient.objects.create(
            tenant_id=caller.tenant_id, caller=caller, application=application, created_by=actor
        )
        record(caller.tenant_id, actor, "client.registered", client, caller=caller.name, flow=flow)
        return client, "" if public else secret


def _protects_the_code(redirect_uri: str) -> bool:
    uri = urlsplit(redirect_uri)
    return uri.scheme == "https" or uri.hostname in ("localhost", "127.0.0.1", "::1")


def revoke_tokens(actor: Actor, client: OAuthClient) -> None:
    """Ends every token that the client holds. It can still get new ones."""
    with acting(actor, client.tenant_id, Permission.MANAGE):
        forget_tokens([client])
        record(client.tenant_id, actor, "client.tokens_revoked", client, caller=client.caller.name)


def delete_client(actor: Actor, client: OAuthClient) -> None:
    with acting(actor, client.tenant_id, Permission.MANAGE):
        record(client.tenant_id, actor, "client.deleted", client, caller=client.caller.name)
        forget_tokens([client])
        client.application.delete()


def forget_tokens(clients: Iterable[OAuthClient], **whose: object) -> None:
    for client in clients:
        DeviceGrant.objects.filter(client_id=client.client_id, **whose).delete()
        for model in (Grant, RefreshToken, AccessToken):
            model.objects.filter(application=client.application, **whose).delete()
