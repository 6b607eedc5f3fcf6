"""A tenant with something on every page. Import it only once Django is set up."""

import base64
import secrets
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from hall_agents.catalog.versions import draft_version
from hall_platform.callers import actions as callers
from hall_platform.callers.keys import issue_key
from hall_platform.callers.models import Issuer
from hall_platform.oauth.actions import register_client
from hall_platform.people.models import User
from hall_platform.secrets.actions import set_secret
from hall_platform.tenants.invitations import invite
from hall_tasks.approvals.actions import approve
from hall_tasks.approvals.models import Approval
from hall_tasks.usage.rollup import roll_up
from hall_tasks.webhooks.models import Attempt
from tests.delivery import receivers
from tests.harness import eventually

CLAIM = {"payee": "Conference hotel", "amount": 900, "purpose": "Three nights in Lisbon"}
SCRIPTS = "## 출장 보고서\n\n**승인**이 필요합니다.\n\nمرحبا بالعالم، هذا تقرير السفر (2027).\n\n- one\n- `two`"
FILE = {"raw": base64.b64encode(b"%PDF-1.7 receipt").decode(), "filename": "영수증.pdf", "mediaType": "application/pdf"}


def new_operator():
    return User.objects.create(username=f"operator-{secrets.token_hex(4)}", is_superuser=True, is_staff=True)


async def furnish(team):
    """Adds to the team: `approver`, `tasks` and `rows` by name, and `invitation_link`."""
    agents = {name: team.publish(name) for name in ("probe", "expenses", "scribe")}
    team.approver = team.add_member("approver", ["finance"])
    owner, tenant = team.owner, team.tenant
    draft_version(owner, agents["scribe"], settings={"greeting": "Hej"})
    invitation, team.invitation_link = invite(owner, tenant, f"{team.slug}@example.com", "developer")
    issue_key(owner, team.caller, expires_at=timezone.now() + timedelta(days=3))
    issuer = Issuer(tenant=tenant, url=f"{settings.PUBLIC_URL}/issuer")
    issuer.save()
    team.rows = {
        "invitation": invitation,
        "issuer": issuer,
        "secret": set_secret(owner, tenant, "BANK_TOKEN", "never shown"),
        "client": register_client(owner, team.caller, "authorization_code", redirect_uris=["http://127.0.0.1/cb"])[0],
        "issuer_client": callers.link_issuer_client(owner, team.caller, issuer, "billing"),
        "certificate": callers.link_certificate(owner, team.caller, "spiffe://example.com/billing"),
    }
    probe = team.client()
    tasks = {
        "failed": await probe.send("fail"),
        "streamed": await probe.send("chunks 40"),
        "asking": await probe.send("ask"),
        "scripts": await probe.send([{"text": SCRIPTS}, FILE]),
        "waiting": await team.client("expenses").send(CLAIM | {"payee": "Print shop", "cost_center": "Sales"}),
        "paid": await _paid_claim(team),
    }
    team.tasks = {name: task["id"] for name, task in tasks.items()}
    roll_up()
    return team


async def _paid_claim(team):
    expenses = team.client("expenses")
    async with receivers.receiving() as receiver:
        task = await expenses.send(CLAIM)
        await expenses.send("Research", taskId=task["id"])
        with team.scope():
            approve(
                team.approver, Approval.objects.get(task=task["id"]), revision=1, comment="Within the travel budget."
            )
            await expenses.until(task["id"], "completed")
            await expenses.call("CreateTaskPushNotificationConfig", {"taskId": task["id"], "url": receiver.url})
            await eventually(lambda: Attempt.objects.filter(webhook__task=task["id"]).exists())
    return task
