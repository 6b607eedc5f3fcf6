"""A tenant's signing keys."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone
from django_scopes import scope
from jwcrypto.jwk import JWK

from hall_agents.signing.models import SigningKey
from hall_platform.audit.log import Actor, record
from hall_platform.tenants.access import Permission, acting
from hall_platform.tenants.models import Tenant


def jwks_url(tenant_slug: str) -> str:
    return f"{settings.PUBLIC_URL}/keys/{tenant_slug}/jwks.json"


def signing_keys(tenant_id: int) -> list[SigningKey]:
    """The keys in force, newest first. The first is made when it is first needed."""
    with scope(tenant=tenant_id):
        in_force = SigningKey.objects.filter(Q(retires_at=None) | Q(retires_at__gt=Now())).order_by("-pk")
        if not in_force:
            SigningKey.objects.bulk_create([_generate(tenant_id)], ignore_conflicts=True)
        return list(in_force or in_force.all())


def public_keys(tenant_id: int) -> dict[str, Any]:
    return {"keys": [key.public_key for key in signing_keys(tenant_id)]}


def rotate_signing_key(actor: Actor, tenant: Tenant, *, overlap: timedelta = timedelta(days=7)) -> SigningKey:
    """Older keys stay in force for `overlap` at most. Give none if one may have leaked."""
    with acting(actor, tenant.pk, Permission.MANAGE):
        if not timedelta(0) <= overlap <= timedelta(days=365):
            raise ValidationError({"overlap": "The overlap must be between nothing and a year."})
        Tenant.objects.select_for_update(no_key=True).get(pk=tenant.pk)  # one rotation at a time
        end = timezone.now() + overlap
        SigningKey.objects.filter(Q(retires_at=None) | Q(retires_at__gt=end)).update(retires_at=end)
        SigningKey.objects.filter(retires_at__lte=timezone.now()).delete()
        key = _generate(tenant.pk)
        key.save()
        record(tenant.pk, actor, "signing_key.rotated", key, overlap=str(overlap))
        return key


def _generate(tenant_id: int) -> SigningKey:
    pair = JWK.generate(kty="EC", crv="P-256")
    kid = pair.thumbprint()
    return SigningKey(
        tenant_id=tenant_id,
        kid=kid,
        private_key=pair.export_to_pem(private_key=True, password=None).decode(),
        public_key=pair.export_public(as_dict=True) | {"kid": kid, "alg": "ES256", "use": "sig"},
    )
