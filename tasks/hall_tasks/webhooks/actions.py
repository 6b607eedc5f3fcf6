"""What a tenant's people can do about webhooks."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django_scopes import scope

from hall_platform.audit.log import Actor, record
from hall_platform.callers.models import Caller
from hall_platform.tenants.access import Permission, acting, require
from hall_tasks.webhooks.cursors import tell_senders
from hall_tasks.webhooks.models import Attempt, SigningSecret, Webhook
from hall_tasks.webhooks.signing import new_secret, secret_of


def access_attempts(actor: Actor, webhook: Webhook) -> QuerySet[Attempt]:
    """Newest first."""
    require(actor, webhook.tenant_id, Permission.VIEW)
    with scope(tenant=webhook.tenant_id):
        return Attempt.objects.filter(webhook=webhook).order_by("-at", "-seq")


def redeliver(actor: Actor, webhook: Webhook, from_seq: int | None = None) -> None:
    """Sends that event and all later ones again, with the ids that they had.

    By default it tries at once what is outstanding or, if nothing is, sends everything again.
    """
    with acting(actor, webhook.tenant_id, Permission.DEVELOP):
        rows = Webhook.objects.filter(pk=webhook.pk)
        for row in rows.select_for_update(no_key=True):
            if from_seq is None:
                from_seq = row.cursor + 1 if row.cursor < row.last_seq else row.first_seq
            if not row.first_seq <= from_seq <= row.last_seq:
                raise ValidationError(f"This webhook's events are numbered {row.first_seq} to {row.last_seq}.")
            rewind_to = from_seq - 1 if row.rewind_to is None else min(row.rewind_to, from_seq - 1)
            # A sender that has it now finishes first, so that two never send at once.
            rows.update(rewind_to=rewind_to, failing_since=None, due_at=row.due_at if row.lease else Now())
            record(row.tenant_id, actor, "webhook.redelivered", row, from_seq=from_seq)
            tell_senders()


def reveal_signing_secret(actor: Actor, caller: Caller) -> str:
    with acting(actor, caller.tenant_id, Permission.MANAGE):
        record(caller.tenant_id, actor, "signing_secret.revealed", caller)
        return secret_of(caller.tenant_id, caller.pk).secret


def rotate_signing_secret(actor: Actor, caller: Caller, overlap: timedelta = timedelta(days=1)) -> str:
    """Returns the new secret. Deliveries carry the old one's signature too, for `overlap`."""
    with acting(actor, caller.tenant_id, Permission.MANAGE):
        row = SigningSecret.objects.select_for_update().get(pk=secret_of(caller.tenant_id, caller.pk).pk)
        row.secret, row.previous, row.previous_until = new_secret(), row.secret, timezone.now() + overlap
        row.save()
        record(caller.tenant_id, actor, "signing_secret.rotated", caller)
        return row.secret
