"""The toolkit's tables have no tenant column, so they are cleared from here."""

from typing import Any

from django.db.models.signals import post_delete
from django.dispatch import receiver
from django_scopes import scope
from oauth2_provider.models import Application

from hall_platform.oauth.actions import forget_tokens
from hall_platform.oauth.models import OAuthClient
from hall_platform.tenants.deleting import deleting_tenant
from hall_platform.tenants.models import Member, Tenant


@receiver(post_delete, sender=Member)
def forget_tokens_of_former_member(instance: Member, **_: Any) -> None:
    """Otherwise they would work again if the person came back."""
    with scope(tenant=instance.tenant_id):
        forget_tokens(OAuthClient.objects.select_related("application"), user=instance.user_id)


@receiver(deleting_tenant)
def delete_applications(tenant: Tenant, **_: Any) -> None:
    forget_tokens(OAuthClient.objects.filter(tenant=tenant))
    Application.objects.filter(hall_client__tenant=tenant).delete()
