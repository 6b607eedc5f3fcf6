"""The kinds of agent. Each turns a version's source and settings into something that the runtime can run."""

from typing import Any

from django.utils.module_loading import import_string

from agenthall import Agent, Failed
from hall_agents.catalog.installed import installed_agents

# Imported on first use, because some kinds need heavy extras or the task store.
BUILDERS = {
    "python": "hall_agents.catalog.kinds.installed_agent",
    "remote": "hall_agents.remote.kind.build_remote_agent",
    "model": "hall_agents.model_agents.kind.build_model_agent",
}


def build_agent(kind: str, source: str, settings: dict[str, Any]) -> Agent:
    agent: Agent = import_string(BUILDERS[kind])(source, settings)
    return agent


def installed_agent(source: str, settings: dict[str, Any]) -> Agent:
    try:
        return installed_agents()[source]
    except KeyError:
        raise Failed(f"The agent {source} is not installed on this server.") from None
