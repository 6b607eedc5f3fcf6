"""The skills of a visitor's agents, as tools."""

from dataclasses import dataclass
from typing import Any

from mcp_types import Tool

from agenthall.tools.servers import portable_name
from hall_agents.catalog.directory import Served
from hall_agents.model_agents.skill_tools import CONTEXT_ID, SkillTool, tools_of
from hall_console.mcp.following import FOLLOW_UPS
from hall_console.mcp.visitors import Visitor
from hall_tasks.errors import InvalidParams

_CONTEXT = {"type": "string", "description": "An earlier result's context_id, to carry on that conversation."}


@dataclass(frozen=True)
class Offer:
    served: Served
    skill: SkillTool

    def tool(self, name: str) -> Tool:
        schema = self.skill.arguments_schema()
        schema["properties"] = schema["properties"] | {CONTEXT_ID: _CONTEXT}
        return Tool(name=name, title=self.skill.title, description=self.skill.description, input_schema=schema)

    def message(self, arguments: dict[str, Any]) -> dict[str, Any]:
        given = dict(arguments)
        context_id = given.pop(CONTEXT_ID, None)
        try:
            part = self.skill.part_for(given)
        except ValueError as error:
            raise InvalidParams({"": str(error)}) from None
        return {"parts": [part], "contextId": context_id, "metadata": {"skillId": self.skill.skill}}


async def offers_to(visitor: Visitor) -> dict[str, Offer]:
    offers: dict[str, Offer] = {}
    for served in await visitor.agents():
        for skill in tools_of(served.agent.slug, served.version.manifest, private=True):
            if skill.scopes <= visitor.principal.scopes:
                name = portable_name(skill.name)
                taken = name in offers or name in FOLLOW_UPS
                offers[portable_name(f"{skill.agent}/{skill.skill}") if taken else name] = Offer(served, skill)
    return offers
