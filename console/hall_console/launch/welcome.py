"""What `up` says once it is ready."""

import json
import shlex
import uuid

from django.conf import settings

from hall_agents.catalog.installed import installed_agents
from hall_platform.embedded.datadir import DataDir, read_json

_PEOPLE = {"admin": "the operator", "employee": "makes claims in the playground", "finance-1": "approves them"}


def welcome(published: list[tuple[str, str]]) -> str:
    """`published` holds (tenant, agent) pairs. The first is the one to try."""
    path = DataDir(settings.DATA_DIR).credentials
    credentials = read_json(path)
    lines = ["", f"Agenthall is ready at {settings.PUBLIC_URL}", ""]
    for name, purpose in _PEOPLE.items():
        if password := credentials["users"].get(name):
            lines.append(f"  Sign in as {name} with password {password} ({purpose})")
    lines += [f"  All passwords and API keys are in {path}", ""]
    lines += [f"  Agent at {settings.PUBLIC_URL}/a2a/{tenant}/{agent}" for tenant, agent in published]
    if not published:
        lines += ["Write an agent with `agenthall new NAME`, or see some with `agenthall up --demo`."]
        lines += ["", f"curl {settings.PUBLIC_URL}/readyz"]
    elif key := credentials["api_keys"].get(f"{published[0][0]}/app"):
        lines += ["", "Ctrl-C stops everything. Try an agent from another terminal:", "", _curl(*published[0], key)]
    return "\n".join([*lines, ""])


def _curl(tenant: str, agent: str, key: str) -> str:
    skill = installed_agents()[agent].manifest()["card"]["skills"][0]
    text = skill["examples"][0] if skill.get("examples") else "hello"
    message = {"messageId": uuid.uuid4().hex[:8], "role": "ROLE_USER", "parts": [{"text": text}]}
    body = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
    headers = [f"X-API-Key: {key}", "A2A-Version: 1.0", "Content-Type: application/json"]
    options = [word for header in headers for word in ("-H", header)]
    return shlex.join(["curl", f"{settings.PUBLIC_URL}/a2a/{tenant}/{agent}", *options, "-d", json.dumps(body)])
