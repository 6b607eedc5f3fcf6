"""An agent's skills as tools that a model can call, be it a model agent's or an MCP client's."""

from typing import Any

from django_scopes import scope
from pydantic import BaseModel

from hall_agents.catalog.cards import visible_skills
from hall_agents.catalog.models import Agent

CONTEXT_ID = "context_id"  # an argument that `/mcp` adds to every tool


class SkillTool(BaseModel):
    agent: str
    skill: str
    name: str  # the agent's, followed by the skill's if the agent has several
    title: str
    description: str
    scopes: frozenset[str]
    input_schema: dict[str, Any] | None

    @property
    def _takes_fields(self) -> bool:
        """Whether the skill's own fields can be the tool's arguments."""
        fields = (self.input_schema or {}).get("properties")
        return bool(fields and CONTEXT_ID not in fields)

    def arguments_schema(self) -> dict[str, Any]:
        if self.input_schema is None:
            return _object_of("message", {"type": "string", "description": "What to tell the agent."})
        schema = dict(self.input_schema)
        if self._takes_fields:
            return schema
        definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
        return _object_of("input", schema) | definitions

    def part_for(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The skill checks its own input. This raises `ValueError` only if the input cannot be found."""
        if self._takes_fields:
            return {"data": arguments}
        if self.input_schema is None:
            if arguments.keys() != {"message"} or not isinstance(arguments["message"], str):
                raise ValueError("The tool takes text as `message`")
            return {"text": arguments["message"]}
        if arguments.keys() != {"input"}:
            raise ValueError("The tool takes a value as `input`")
        return {"data": arguments["input"]}


def tools_of(slug: str, manifest: dict[str, Any], *, private: bool) -> list[SkillTool]:
    skills = visible_skills(manifest, extended=private)
    return [
        SkillTool(
            agent=slug,
            skill=skill["id"],
            name=slug if len(skills) == 1 else f"{slug}__{skill['id']}",
            title=skill["name"],
            description=skill["description"],
            scopes=manifest["skills"][skill["id"]]["scopes"],
            input_schema=manifest["skills"][skill["id"]]["inputSchema"],
        )
        for skill in skills
    ]


def published_tools(tenant_id: int, slugs: list[str]) -> list[SkillTool]:
    """Without private skills, since a model may repeat to any caller what it was offered."""
    with scope(tenant=tenant_id):
        agents = Agent.objects.filter(slug__in=slugs, published__isnull=False).order_by("slug")
        manifests = agents.values_list("slug", "published__manifest")
        return [tool for slug, manifest in manifests for tool in tools_of(slug, manifest, private=False)]


def _object_of(field: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": {field: schema}, "required": [field]}
