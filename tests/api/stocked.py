"""A tenant with one of everything, and a client of the management API."""

import httpx
from django.conf import settings

from hall_console.api.tokens import issue_token
from hall_tasks.approvals.models import Approval
from hall_tasks.webhooks.models import Webhook
from tests.delivery.receivers import receiving, send
from tests.harness.client import trusted


class Api:
    """`api("POST", "groups", 201, name="x")` checks the status and returns the body."""

    def __init__(self, user, team=None, reach="decide"):
        self.token = issue_token(None, user, "Tests", reach, 1)
        self.base = f"{settings.PUBLIC_URL}/api/v1/" + (f"tenants/{team.slug}/" if team else "")

    def request(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}", **options.pop("headers", {})}
        url = path if "://" in path else self.base + path
        return httpx.request(method, url, headers=headers, timeout=120, verify=trusted(), trust_env=False, **options)

    def __call__(self, method, path, status=200, /, **body):
        response = self.request(method, path, json=body or None)
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    def all(self, path):
        while path:
            page = self("GET", path)
            yield from page["results"]
            path = page["next"]


class Stocked:
    def __init__(self, team):
        self.team = team
        self.api = Api(team.owner, team)

    async def fill(self):
        self.team.publish("desk")
        self.client = self.team.client("desk")
        async with receiving() as receiver:
            self.task = await send(self.client, {"timeout": 0.1}, receiver.url)
            await receiver.until("TASK_STATE_REJECTED")
        with self.team.scope():
            self.webhook = Webhook.objects.get(task=self.task["id"])
        return self

    async def approval(self, **wish):
        task = await self.client.send(wish or {"title": "Buy it"})
        with self.team.scope():
            return Approval.objects.get(task=task["id"])
