"""What a tenant writes to define a model agent. The form, the API and YAML files all end up here."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError, ValidationInfo, field_validator

from agenthall.tools import McpServer
from agenthall.tools.servers import SecretName, Url
from hall_agents.model_agents.answers import checked_schema
from hall_platform.tenants.models import SLUG_PATTERN

BASE_URLS = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com",
}

_WORDING = {
    "missing": "This is required",
    "extra_forbidden": "There is no such setting",
    "model_type": "Expected keys and values here",
    "dict_type": "Expected keys and values here",
    "list_type": "Expected a list here",
    "string_type": "Expected text here; put it in quotes if it looks like something else",
}


def _checked_slug(name: str) -> str:
    if not re.fullmatch(SLUG_PATTERN, name):
        raise ValueError("An agent's name holds only lower-case letters, digits, hyphens and underscores")
    return name


Slug = Annotated[str, AfterValidator(_checked_slug)]
Line = Annotated[str, Field(min_length=1, max_length=1000)]


class Section(BaseModel, frozen=True, extra="forbid", str_strip_whitespace=True):
    pass


class ModelChoice(Section):
    provider: Literal["openai", "anthropic", "google"] = "openai"
    name: str = Field(min_length=1, max_length=200)
    base_url: Url | None = Field(None, description="Another address than the provider's own.")
    secret: SecretName = Field("", validate_default=True, description="The tenant secret that holds the key.")
    temperature: float | None = Field(None, ge=0, le=2)
    max_output_tokens: int | None = Field(None, gt=0)

    @field_validator("provider", mode="before")
    @classmethod
    def _in_any_case(cls, provider: object) -> object:
        return provider.strip().lower() if isinstance(provider, str) else provider

    @field_validator("secret")
    @classmethod
    def _needed_by_providers(cls, secret: str, info: ValidationInfo) -> str:
        if not secret and info.data.get("base_url", "") is None:
            raise ValueError("Name the secret that holds the provider's key, or give a server of your own")
        return secret

    @property
    def url(self) -> str:
        return self.base_url or BASE_URLS[self.provider]


class Limits(Section):
    turns: int = Field(20, gt=0, le=200, description="The model's replies in one task.")
    tokens_per_task: int = Field(500_000, gt=0)
    tokens_per_day: int | None = Field(None, gt=0, description="Over all the agent's tasks, from midnight UTC.")
    remembered_messages: int = Field(40, ge=0, le=1000)


class Definition(Section):
    title: str = Field("", max_length=200, description="The name on the card.")
    description: Line
    instructions: str = Field(min_length=1, max_length=200_000)
    model: ModelChoice
    mcp_servers: list[McpServer] = Field([], max_length=20)
    agents: list[Slug] = Field([], max_length=50, description="The tenant's agents that it may ask for help.")
    output_schema: Annotated[dict[str, Any], AfterValidator(checked_schema)] | None = None
    limits: Limits = Limits()
    tags: list[Line] = Field([], max_length=20)
    examples: list[Line] = Field([], max_length=20)
    safe_sample: str = Field("", max_length=10_000, description="A message that checks may send before publishing.")

    @field_validator("mcp_servers")
    @classmethod
    def _told_apart(cls, servers: list[McpServer]) -> list[McpServer]:
        if len({server.name for server in servers}) < len(servers):
            raise ValueError("Two MCP servers have the same name")
        return servers


def faults_by_path(error: ValidationError) -> list[tuple[tuple[str | int, ...], str]]:
    """In words for whoever wrote the settings. No value is quoted, since one may be a key."""
    return [
        (fault["loc"], _WORDING.get(fault["type"], fault["msg"].removeprefix("Value error, ")).rstrip(".") + ".")
        for fault in error.errors()
    ]
