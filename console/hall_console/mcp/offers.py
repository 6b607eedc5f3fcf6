"""The skills of a visitor's agents, as tools."""

from dataclasses import dataclass
from typing import Any

from mcp_types import Tool

from agenthall.tools.servers import portable_name
from hall_agents.catalog.cards import visible_skills
from hall_agents.catalog.directory import Served
from hall_console.mcp.following import FOLLOW_UPS
from hall_console.mcp.visitors import Visitor
from hall_tasks.errors import InvalidParams

_CONTEXT = {"type": "string", "description": "An earlier result's context_id, to carry on that conversation."}


@dataclass(frozen=True)
class Offer:
    served: Served
    skill: dict[str, Any]

    @property
    def _schema(self) -> dict[str, Any] | None:
        schema: dict[str, Any] | None = self.served.version.manifest["skills"][self.skill["id"]]["inputSchema"]
        return schema

    @property
    def _takes_fields(self) -> bool:
        """Whether the skill's own fields can be the tool's arguments."""
        fields = (self._schema or {}).get("properties")
        return bool(fields and "context_id" not in fields)

    def tool(self, name: str) -> Tool:
        schema = self._schema
        if schema is None:
            schema = _object_of("message", {"type": "string", "description": "What to tell the agent."})
        elif not self._takes_fields:
            inner = dict(schema)
            definitions = {"$defs": inner.pop("$defs")} if "$defs" in inner else {}
            schema = _object_of("input", inner) | definitions
        schema = schema | {"properties": {**schema["properties"], "context_id": _CONTEXT}}
        return Tool(name=name, title=self.skill["name"], description=self.skill["description"], input_schema=schema)

    def message(self, arguments: dict[str, Any]) -> dict[str, Any]:
        given = dict(arguments)
        context_id = given.pop("context_id", None)
        if self._takes_fields:
            part: dict[str, Any] = {"data": given}
        else:
            field, content = ("input", "data") if self._schema else ("message", "text")
            if given.keys() != {field}:
                raise InvalidParams({"": f"The arguments are {field} and, if wanted, context_id"})
            part = {content: given[field]}
        return {"parts": [part], "contextId": context_id, "metadata": {"skillId": self.skill["id"]}}


async def offers_to(visitor: Visitor) -> dict[str, Offer]:
    """By name: the agent's, followed by the skill's if the agent has several."""
    offers: dict[str, Offer] = {}
    for served in await visitor.agents():
        slug, manifest = served.agent.slug, served.version.manifest
        skills = visible_skills(manifest, extended=True)
        for skill in skills:
            if set(manifest["skills"][skill["id"]]["scopes"]) <= visitor.principal.scopes:
                name = portable_name(slug if len(skills) == 1 else f"{slug}__{skill['id']}")
                taken = name in offers or name in FOLLOW_UPS
                offers[portable_name(f"{slug}/{skill['id']}") if taken else name] = Offer(served, skill)
    return offers


def _object_of(field: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": {field: schema}, "required": [field]}
