"""A tenant that belongs to one test. Import it only once Django is set up."""

import functools
import secrets

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django_scopes import scope

from hall_platform.callers.keys import issue_key
from hall_platform.callers.models import Caller
from hall_platform.people.models import User
from hall_platform.tenants.models import ApproverGroup, Member, Role, Tenant
from tests.harness.client import Client

_hashed = functools.cache(make_password)  # slow by design


class Team:
    password = secrets.token_hex(12)

    def __init__(self):
        self.slug = f"team-{secrets.token_hex(4)}"
        self.tenant = Tenant.objects.create(slug=self.slug, name=self.slug.title())
        self.owner = self.add_member(Role.OWNER)
        self.caller, self.key = self.add_caller("app")

    def scope(self):
        return scope(tenant=self.tenant)

    def add_member(self, role, groups=()):
        """Returns a new user, whose password is `self.password`."""
        user = User.objects.create(username=f"{role}-{secrets.token_hex(4)}", password=_hashed(self.password))
        with self.scope():
            member = Member.objects.create(tenant=self.tenant, user=user, role=role)
            for name in groups:
                ApproverGroup.objects.get_or_create(tenant=self.tenant, name=name)[0].members.add(member)
        return user

    def add_caller(self, name, created_by=None):
        """Returns (caller, key). `created_by` becomes the requester of its tasks."""
        with self.scope():
            caller = Caller.objects.create(tenant=self.tenant, name=name, all_agents=True)
            return caller, issue_key(created_by, caller)

    def publish(self, name):
        """Publishes a demo agent or one from tests/agents, and returns its row."""
        from hall_agents.catalog.publishing import publish_installed

        return publish_installed(None, self.tenant, name)

    def url(self, agent="probe"):
        return f"{settings.PUBLIC_URL}/a2a/{self.slug}/{agent}"

    def client(self, agent="probe", key=None):
        return Client(self.url(agent), key or self.key)
