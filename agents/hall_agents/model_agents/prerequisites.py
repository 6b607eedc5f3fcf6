"""What a definition relies on in its tenant. Checking it early spares the author a failed task."""

from collections.abc import Iterator

from asgiref.sync import async_to_sync
from django_scopes import scope

from agenthall.tools.servers import APPROVE_BY
from hall_agents.catalog.models import Agent
from hall_agents.model_agents.definition import Definition
from hall_platform.outbound.guard import Refused, check_url
from hall_platform.secrets.models import Secret
from hall_platform.tenants.models import ApproverGroup, Tenant

Path = tuple[str | int, ...]


def find_missing(tenant: Tenant, definition: Definition) -> Iterator[tuple[Path, str]]:
    with scope(tenant=tenant):
        secrets = {"", *Secret.objects.values_list("name", flat=True)}
        groups = set(ApproverGroup.objects.values_list("name", flat=True))
        agents = set(Agent.objects.values_list("slug", flat=True))
    services: list[tuple[Path, str, str | None, str]] = [
        (("model",), "base_url", definition.model.base_url, definition.model.secret),
        *((("mcp_servers", n), "url", server.url, server.secret) for n, server in enumerate(definition.mcp_servers)),
    ]
    for path, field, url, secret in services:
        if secret not in secrets:
            yield (*path, "secret"), f"Tenant {tenant.slug} has no secret of this name. Set the secret first."
        try:
            if url:
                async_to_sync(check_url)(url)
        except Refused as refusal:
            yield (*path, field), str(refusal)
    for number, server in enumerate(definition.mcp_servers):
        rules: dict[Path, str] = {("tools", tool): rule for tool, rule in server.tools.items()}
        for path, rule in {("default",): server.default, **rules}.items():
            if rule.startswith(APPROVE_BY) and (group := rule.removeprefix(APPROVE_BY)) not in groups:
                yield ("mcp_servers", number, *path), f"There is no approver group {group}."
    for number, name in enumerate(definition.agents):
        if name not in agents:
            yield ("agents", number), f"Tenant {tenant.slug} has no agent {name}."
