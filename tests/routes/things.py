"""What the placeholders of the route table stand for. Whatever a request may use up is made anew for it."""

import inspect
import re
import secrets
import uuid
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django_scopes import scopes_disabled
from oauth2_provider.models import DeviceGrant

from hall_agents.catalog.models import Agent, AgentVersion
from hall_agents.conformance.report import Report
from hall_agents.registry.models import Listing, OutsideAgent
from hall_console.api.models import PersonalToken
from hall_console.api.tokens import issue_token
from hall_console.web.tasks.waiting import wait_url
from hall_platform.callers import actions as callers
from hall_platform.callers.keys import issue_key
from hall_platform.callers.models import ApiKey, Issuer
from hall_platform.oauth.actions import register_client
from hall_platform.people.models import User
from hall_platform.secrets.actions import set_secret
from hall_platform.tenants.invitations import invite
from hall_platform.tenants.members import create_group
from hall_platform.tenants.models import Member, Tenant
from hall_tasks.approvals.models import Approval
from hall_tasks.delegation.actions import grant_agent
from hall_tasks.schedules.actions import create_schedule
from hall_tasks.store.models import Task
from hall_tasks.webhooks.models import Webhook


def unique():
    return f"n{secrets.token_hex(5)}"


class Things:
    """One request's things. Each placeholder is made once, however often the request names it."""

    def __init__(self, team, **given):
        self.team, self.made = team, given

    async def fill(self, template):
        if isinstance(template, dict):
            return {name: await self.fill(value) for name, value in template.items()}
        if isinstance(template, list):
            return [await self.fill(value) for value in template]
        if not isinstance(template, str):
            return template
        for name in re.findall(r"<(\w+)>", template):
            template = template.replace(f"<{name}>", str(await self.get(name)))
        return template

    async def get(self, name):
        if name not in self.made:
            with self.team.scope():
                thing = getattr(self, name)()
                thing = await thing if inspect.isawaitable(thing) else thing
            self.made[name] = getattr(thing, "pk", thing)
        return self.made[name]

    def name(self):
        return unique()

    def tenant(self):
        return self.team.slug

    def agent(self):
        return "probe"

    def source(self):
        return "probe"

    def number(self):
        return 1

    def spare_agent(self):
        """Its code is not installed, so the gate refuses it at once."""
        agent = Agent.objects.create(tenant=self.team.tenant, slug=unique())
        with scopes_disabled():  # the other tenant has no probe
            manifest = Agent.objects.get(tenant__slug="acme", slug="probe").published.manifest
        AgentVersion.objects.create(tenant=self.team.tenant, agent=agent, number=1, source="gone", manifest=manifest)
        return agent.slug

    def grant(self):
        return grant_agent(None, Agent.objects.get(slug=self.spare_agent()), "acme")

    def schedule(self):
        return create_schedule(self.team.owner, Agent.objects.get(slug="probe"), "0 9 29 2 *", "hello")

    def task(self):
        """It has ended, and its first message holds a file."""
        return self.team.tasks["scripts"]

    def seq(self):
        return 1

    def index(self):
        return 1

    def spare_tenant(self):
        """It has the same people."""
        tenant = Tenant.objects.create(slug=unique(), name="Spare")
        people = Member.objects.exclude(user__username__startswith="passing-").values("user_id", "role")
        Member.objects.bulk_create([Member(tenant=tenant, **member) for member in people])
        return tenant.slug

    def outside(self):
        """A registered agent at whose address nothing answers."""
        report = Report(url="").model_dump(mode="json")
        fields = {"tenant": self.team.tenant, "slug": unique()}
        outside = OutsideAgent.objects.create(card_url=self.unused_url(), report=report, **fields)
        return Listing.objects.create(outside=outside, **fields).slug

    def username(self):
        return User.objects.create(username=f"passing-{unique()}").username

    def personal_token(self):
        issue_token(None, self.team.owner, name := unique(), "read", 1)
        return PersonalToken.objects.get(name=name)

    def ticket(self):
        task = Task.objects.get(pk=self.team.tasks["asking"])
        task.last_seq -= 1  # so that there is news
        return wait_url(task).removeprefix("/wait/")

    def approval_id(self):
        """It is put to the group finance, which holds the approver."""
        return Approval.objects.get(task=self.team.tasks["waiting"])

    async def new_approval(self):
        return Approval.objects.get(task=(await self.team.client("desk").send({"group": "finance"}))["id"])

    async def new_question(self):
        task = await self.team.client("desk").send({"ask": "number", "group": "finance"})
        return Approval.objects.get(task=task["id"])

    def webhook(self):
        return Webhook.objects.filter(task=self.team.tasks["paid"]).get()

    def member(self):
        return Member.objects.create(
            tenant=self.team.tenant, user=User.objects.get(username=self.username()), role="viewer"
        )

    def group(self):
        return create_group(None, self.team.tenant, unique())

    def invitation(self):
        return invite(None, self.team.tenant, f"{unique()}@example.com", "viewer")[0]

    def token(self):
        return self.team.invitation_link.split("/")[-2]

    def secret(self):
        return set_secret(None, self.team.tenant, unique(), "value")

    def secret_name(self):
        return self.secret().name

    def caller(self):
        return callers.create_caller(None, self.team.tenant, unique())

    def key(self):
        caller = self.caller()
        issue_key(None, caller)
        return ApiKey.objects.get(caller=caller)

    def client(self):
        return register_client(None, self.caller())[0]

    def client_id(self):
        return self.team.rows["client"].client_id

    def device(self):
        """A client's id, and a user code that the owner has entered."""
        client = register_client(None, self.caller(), "device_code", public=True)[0].client_id
        code, expires = unique()[:8].upper(), timezone.now() + timedelta(minutes=5)
        grant = {"client_id": client, "expires": expires, "scope": "a2a", "user": self.team.owner}
        DeviceGrant.objects.create(device_code=unique(), user_code=code, **grant)
        return f"{client}/{code}"

    def issuer(self):
        return Issuer.objects.create(tenant=self.team.tenant, url=self.unused_url())

    def unused_url(self):
        return f"{settings.PUBLIC_URL}/{unique()}"

    def issuer_client(self):
        return callers.link_issuer_client(None, self.caller(), self.issuer(), unique())

    def certificate(self):
        return callers.link_certificate(None, self.caller(), f"{unique()}.example.com")

    def task_id(self):
        return self.team.tasks["credential"]

    def wait_key(self):
        return Task.objects.get(pk=self.team.tasks["credential"]).asking

    def stored_file(self):
        return self.team.file_link.removeprefix(settings.PUBLIC_URL)

    def message_id(self):
        return uuid.uuid4()
