"""The tokens that an agent has used."""

from datetime import date
from typing import Any

from django.db.models import Count, F, QuerySet, Sum
from django_scopes import scope

from hall_agents.catalog.models import Agent
from hall_agents.model_agents.models import TokenUse


def record_use(use: TokenUse) -> None:
    """Safe to repeat, when it is unknown whether the commit went through."""
    with scope(tenant=use.tenant_id):
        TokenUse.objects.bulk_create([use], ignore_conflicts=True)


def tokens_on(agent: Agent, day: date) -> int:
    with scope(tenant=agent.tenant_id):
        uses = TokenUse.objects.filter(agent=agent, day=day)
        return int(uses.aggregate(total=Sum(F("input_tokens") + F("output_tokens"), default=0))["total"])


def daily_use(agent: Agent) -> QuerySet[TokenUse, Any]:
    """Requests and tokens by day and model, newest first."""
    with scope(tenant=agent.tenant_id):
        days = TokenUse.objects.filter(agent=agent).values("day", "model").order_by("-day", "model")
        return days.annotate(requests=Count("id"), input=Sum("input_tokens"), output=Sum("output_tokens"))
