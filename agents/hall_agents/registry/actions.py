"""Sharing a listing, and vouching for a provider."""

import re
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError

from hall_agents.registry.models import Listing, VerifiedDomain
from hall_platform.audit.log import Actor, record
from hall_platform.saving import save_changes, save_valid
from hall_platform.tenants.access import Permission, acting, require_operator
from hall_platform.tenants.models import SLUG_PATTERN, Tenant


def set_listing(actor: Actor, listing: Listing, *, shared_with: Sequence[str] | None = None, **changes: Any) -> None:
    """Changes `visibility`, `cost`, or the slugs of the tenants that a shared listing is shown to."""
    with acting(actor, listing.tenant_id, Permission.DEVELOP):
        record(listing.tenant_id, actor, "listing.changed", listing, shared_with=shared_with, **changes)
        if shared_with is not None:
            changes["shared_with"] = _ids_of(shared_with)
        save_changes(listing, changes, allowed=["visibility", "cost", "shared_with"])


def shared_slugs(listing: Listing) -> list[str]:
    return list(Tenant.objects.filter(pk__in=listing.shared_with).order_by("slug").values_list("slug", flat=True))


def _ids_of(slugs: Sequence[str]) -> list[int]:
    """Ids, so that a later tenant that takes a deleted one's slug inherits nothing."""
    well_formed = [slug for slug in slugs if re.fullmatch(SLUG_PATTERN, slug)]
    ids = dict(Tenant.objects.filter(slug__in=well_formed).values_list("slug", "pk"))
    if unknown := [slug for slug in slugs if slug not in ids]:
        raise ValidationError({"shared_with": f"There is no tenant {unknown[0][:63]!r}."})
    return sorted(ids.values())


def verify_domain(actor: Actor, tenant: Tenant, domain: str) -> VerifiedDomain:
    with acting(actor, tenant.pk, Permission.VIEW):
        require_operator(actor)
        verified = save_valid(VerifiedDomain(tenant=tenant, domain=domain.strip().lower()))
        Listing.objects.filter(provider_domain=verified.domain).update(provider_verified=True)
        record(tenant.pk, actor, "domain.verified", verified)
        return verified


def withdraw_domain(actor: Actor, verified: VerifiedDomain) -> None:
    with acting(actor, verified.tenant_id, Permission.VIEW):
        require_operator(actor)
        Listing.objects.filter(provider_domain=verified.domain).update(provider_verified=False)
        record(verified.tenant_id, actor, "domain.withdrawn", verified)
        verified.delete()
