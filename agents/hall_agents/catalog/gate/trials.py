"""The rows that exist while the gate runs: an unlisted address, a short-lived key and a webhook's posts."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from hall_agents.catalog.directory import TRIAL_PREFIX
from hall_agents.catalog.models import AgentVersion, Trial, TrialDelivery
from hall_agents.conformance.receiver import Delivery
from hall_platform.callers.models import ApiKey, Caller, CallerKind
from hall_platform.callers.principals import caller_on_first_use
from hall_platform.database import in_database
from hall_platform.digests import digest_of, new_secret

# Only matters when a gate's process dies. One that ends removes its address and key itself.
LIFETIME = timedelta(minutes=10)
MAX_DELIVERIES = 5000


@contextmanager
def open_trial(tenant_id: int, version: AgentVersion | None = None) -> Iterator[Trial]:
    with scope(tenant=tenant_id):
        # Durable, because the web process must see it: the gate cannot run inside a transaction.
        with transaction.atomic(durable=True):
            Trial.objects.filter(expires_at__lt=Now()).delete()
            trial = Trial.objects.create(
                tenant_id=tenant_id,
                version=version,
                address=TRIAL_PREFIX + secrets.token_hex(16),
                expires_at=timezone.now() + LIFETIME,
            )
        try:
            yield trial
        finally:
            with transaction.atomic():
                if Trial.objects.select_for_update().filter(pk=trial.pk):  # waits for a late delivery
                    trial.delete()


@contextmanager
def gate_key(trial: Trial, version: AgentVersion) -> Iterator[str]:
    """A key of the gate's own caller, which has the scopes that the version's skills need."""
    caller = caller_on_first_use(trial.tenant_id, "gate", "publishing gate", CallerKind.GATE, all_agents=True)
    needed = {name for contract in version.manifest["skills"].values() for name in contract["scopes"]}
    secret = new_secret("ahk")
    with transaction.atomic():
        caller = Caller.objects.select_for_update(no_key=True).get(pk=caller.pk)
        caller.scopes = sorted(needed.union(caller.scopes))
        caller.save(update_fields=["scopes"])
        caller.keys.filter(expires_at__lt=Now()).delete()
        key = ApiKey.objects.create(
            tenant_id=trial.tenant_id, caller=caller, digest=digest_of(secret), expires_at=trial.expires_at
        )
    try:
        yield secret
    finally:
        key.delete()


def store_delivery(address: str, hook: str, authorization: bytes, body: bytes) -> None:
    with scopes_disabled(), transaction.atomic():
        trial = Trial.objects.select_for_update().filter(address=address, expires_at__gt=Now()).first()
        if trial and trial.deliveries.count() < MAX_DELIVERIES:
            trial.deliveries.create(tenant_id=trial.tenant_id, hook=hook, authorization=authorization, body=body)


@dataclass
class TrialReceiver:
    trial: Trial
    base_url: str
    linger: float

    def url(self, hook: str) -> str:
        return f"{self.base_url}/gate/{self.trial.address}/{hook}"

    async def deliveries(self, hook: str) -> list[Delivery]:
        return await in_database(self._read, hook)

    def _read(self, hook: str) -> list[Delivery]:
        with scope(tenant=self.trial.tenant_id):
            rows = TrialDelivery.objects.filter(trial=self.trial, hook=hook).order_by("pk")
            return [Delivery(bytes(row.authorization).decode("latin-1"), bytes(row.body)) for row in rows]
