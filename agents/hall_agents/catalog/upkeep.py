"""Keeps published agents true to their cards: when the installed code changes, and on a schedule."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from django import db
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models.functions import Now
from django.utils import timezone
from django_scopes import scope, scopes_disabled

from hall_agents.catalog.agents import lock
from hall_agents.catalog.listener import is_listening
from hall_agents.catalog.models import AgentVersion, VersionState
from hall_agents.catalog.publishing import is_unchanged, publish_installed, publish_version, verify_version
from hall_agents.catalog.standing import RETRY_INTERVAL, set_standing
from hall_agents.catalog.versions import draft_version
from hall_platform.database import in_database
from hall_platform.tenants.models import Tenant

Row = TypeVar("Row", bound=models.Model)

GATES_AT_ONCE = 6


def publish_at_start(wanted: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Publishes the (tenant, installed agent) pairs, and brings every published Python agent in line with its code.

    Returns why, for each pair that takes no tasks. Agents whose code is unchanged are not gated again.
    """
    tenants = {tenant.slug: tenant for tenant in Tenant.objects.filter(suspended=False)}
    jobs: dict[tuple[str, str], Callable[[], object]] = {
        (slug, name): partial(publish_installed, None, tenants[slug], name) for slug, name in wanted if slug in tenants
    }
    with scopes_disabled():
        published = AgentVersion.objects.filter(state=VersionState.PUBLISHED, kind="python", tenant__suspended=False)
        for version in published.select_related("agent", "tenant"):
            jobs[version.tenant.slug, version.agent.slug] = partial(follow_code, version)
    with ThreadPoolExecutor(GATES_AT_ONCE) as threads:
        return {pair: why for pair, why in zip(jobs, threads.map(attempt, jobs.values()), strict=True) if why}


def follow_code(version: AgentVersion) -> None:
    """Publishes what the installed code now says of itself, with the same settings, or else halts the agent."""
    if is_unchanged(version):
        return
    agent = version.agent
    try:
        publish_version(
            None, draft_version(None, agent, kind=version.kind, source=version.source, settings=version.settings)
        )
    except ValidationError as error:
        reasons = " ".join(error.messages)
        with scope(tenant=agent.tenant_id), transaction.atomic():
            lock(agent)
            if agent.published_id == version.pk:  # or else someone has published another meanwhile
                set_standing(agent, drift=reasons, halted=reasons)
                agent.versions.filter(pk=version.pk).update(recheck_at=timezone.now() + RETRY_INTERVAL)
        raise


def attempt(job: Callable[[], object]) -> str:
    """Runs a job on a thread of its own, and returns why it was refused, if it was."""
    try:
        job()
    except ValidationError as error:
        return " ".join(error.messages)
    finally:
        db.connection.close()
    return ""


def claim_due(model: type[Row]) -> Row | None:
    """Takes a row whose `recheck_at` has come, so that no other sweeper does. If this one dies, it comes due again."""
    with scopes_disabled(), transaction.atomic():
        due = model._default_manager.filter(recheck_at__lte=Now(), tenant__suspended=False).order_by("recheck_at")
        row: Any = due.select_for_update(skip_locked=True, no_key=True, of=["self"]).first()
        if row:
            due.filter(pk=row.pk).update(recheck_at=timezone.now() + RETRY_INTERVAL)
        return row  # type: ignore[no-any-return]


async def recheck_one(model: type[Row], recheck: Callable[[Row], object]) -> bool:
    """Returns whether there may be more to do."""
    row = await in_database(claim_due, model)
    if row is None or not await asyncio.to_thread(is_listening):
        return False
    await asyncio.to_thread(attempt, partial(recheck, row))
    return True


async def recheck_versions() -> bool:
    return await recheck_one(AgentVersion, _recheck)


def _recheck(version: AgentVersion) -> None:
    if version.agent.halted:
        follow_code(version)
    else:
        verify_version(None, version)
