"""Callers and their grants, and the outside identities that stand for them."""

import re
from collections.abc import Iterable
from typing import Any

from asgiref.sync import async_to_sync
from cryptography import x509
from django.core.exceptions import ValidationError

from hall_platform.audit.log import Actor, record
from hall_platform.callers.models import Caller, CallerKind, Certificate, Issuer, IssuerClient
from hall_platform.people.models import User
from hall_platform.saving import save_changes, save_valid
from hall_platform.tenants.access import Permission, acting
from hall_platform.tenants.models import Tenant


def create_caller(
    actor: Actor,
    tenant: Tenant,
    name: str,
    *,
    all_agents: bool = False,
    agents: Iterable[str] = (),
    scopes: Iterable[str] = (),
) -> Caller:
    grants = {"all_agents": all_agents, "agents": list(agents), "scopes": list(scopes)}
    with acting(actor, tenant.pk, Permission.MANAGE):
        caller = save_valid(Caller(tenant=tenant, name=name.strip(), **grants))
        record(tenant.pk, actor, "caller.created", caller, **grants)
        return caller


def update_caller(actor: Actor, caller: Caller, **changes: object) -> None:
    """A token's user has its application's grants, so it can only be disabled."""
    allowed = ["disabled"] if caller.application_id else ["name", "all_agents", "agents", "scopes", "disabled"]
    with acting(actor, caller.tenant_id, Permission.MANAGE):
        save_changes(caller, changes, allowed=allowed)
        record(caller.tenant_id, actor, "caller.changed", caller, **changes)


def require_application(caller: Caller) -> None:
    if caller.kind != CallerKind.APPLICATION:
        raise ValidationError({"caller": "Only an application can be given credentials."})


def trust_issuer(actor: Actor, tenant: Tenant, url: str, **options: Any) -> Issuer:
    """`options` are the other fields of `Issuer`."""
    with acting(actor, tenant.pk, Permission.MANAGE):
        issuer = save_valid(Issuer(tenant=tenant, url=url.strip(), **options))
        _check_key_source(issuer)
        record(tenant.pk, actor, "issuer.trusted", issuer, **options)
        return issuer


def update_issuer(actor: Actor, issuer: Issuer, **changes: object) -> None:
    with acting(actor, issuer.tenant_id, Permission.MANAGE):
        save_changes(issuer, changes, allowed=["jwks_url", "audience", "algorithms", "scope_claim"])
        _check_key_source(issuer)
        record(issuer.tenant_id, actor, "issuer.changed", issuer, **changes)


def _check_key_source(issuer: Issuer) -> None:
    from hall_platform import outbound  # slow to import, and every process loads this module

    try:
        async_to_sync(outbound.check_url)(issuer.jwks_url or issuer.url)
    except outbound.Refused as refusal:
        raise ValidationError({"jwks_url" if issuer.jwks_url else "url": str(refusal)}) from None


def link_issuer_client(actor: User | None, caller: Caller, issuer: Issuer, client_id: str) -> IssuerClient:
    with acting(actor, caller.tenant_id, Permission.MANAGE):
        require_application(caller)
        if issuer.tenant_id != caller.tenant_id:
            raise ValidationError({"issuer": "Choose one of this tenant's issuers."})
        link = IssuerClient(tenant_id=caller.tenant_id, caller=caller, issuer=issuer, client_id=client_id.strip())
        link.created_by = actor
        record(caller.tenant_id, actor, "issuerclient.linked", save_valid(link), caller=caller.name, issuer=issuer.url)
        return link


def link_certificate(actor: User | None, caller: Caller, identity: str, *, authority: str = "") -> Certificate:
    identity = identity.strip()
    if re.fullmatch("[0-9a-f]{64}", fingerprint := identity.lower().replace(":", "").rpartition("=")[2]):
        identity = f"sha256:{fingerprint}"  # as OpenSSL prints it, or bare
    elif "://" not in identity:
        identity = identity.lower()
    with acting(actor, caller.tenant_id, Permission.MANAGE):
        require_application(caller)
        try:
            if authority:
                x509.load_pem_x509_certificates(authority.encode())
        except ValueError:
            raise ValidationError({"authority": "This is not a certificate in PEM form."}) from None
        link = Certificate(tenant_id=caller.tenant_id, caller=caller, identity=identity, authority=authority)
        link.created_by = actor
        record(caller.tenant_id, actor, "certificate.linked", save_valid(link), caller=caller.name)
        return link


def distrust(actor: Actor, trusted: Issuer | IssuerClient | Certificate) -> None:
    with acting(actor, trusted.tenant_id, Permission.MANAGE):
        record(trusted.tenant_id, actor, f"{trusted._meta.model_name}.removed", trusted)
        trusted.delete()
