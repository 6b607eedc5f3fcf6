"""An MCP server as an author or a tenant describes it, and what comes back from one."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, field_validator

from agenthall.errors import Failed, Rejected
from agenthall.values import digest_of_text

ALLOW, DENY, APPROVE, CONFIRM, APPROVE_BY = "allow", "deny", "approve", "confirm", "approve by "


class ToolDenied(Rejected):
    """The tool's rule is `deny`."""


class ToolServerUnavailable(Failed):
    """The server could not be used, and no tool ran."""


def _checked_rule(text: str) -> str:
    rule = " ".join(text.split()).lower()
    if rule in (ALLOW, DENY, APPROVE, CONFIRM):
        return rule
    if rule.startswith(APPROVE_BY):
        return APPROVE_BY + text.split(maxsplit=2)[2].strip()
    raise ValueError('A rule is allow, deny, approve, confirm or "approve by GROUP"')


def _checked_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or " " in url or not url.isprintable():
        raise ValueError("A URL begins with https:// or http:// and names a host")
    if parts.username is not None:
        raise ValueError("Keep credentials out of the URL, and name a secret instead")
    return url


def _checked_secret_name(name: str) -> str:
    if not re.fullmatch(r"[\w.-]{0,100}", name, re.ASCII):
        raise ValueError("Give the name of one of the tenant's secrets, and not its value")
    return name


Rule = Annotated[str, AfterValidator(_checked_rule)]
Url = Annotated[str, Field(max_length=2000), AfterValidator(_checked_url)]
SecretName = Annotated[str, AfterValidator(_checked_secret_name)]


class McpServer(BaseModel, frozen=True, extra="forbid", str_strip_whitespace=True, defer_build=True):
    name: str = Field(min_length=1, max_length=63, description="What approvers and callers see it called.")
    url: Url = Field(description="Its streamable HTTP endpoint.")
    secret: SecretName = Field("", description="The tenant secret that is sent to it as a bearer token.")
    header: str = Field("", pattern=r"^[A-Za-z0-9-]*$", description="Sends the secret in this header instead.")
    default: Rule = Field(APPROVE, description="The rule of every tool that has none of its own.")
    tools: dict[str, Rule] = Field(default_factory=dict, description="Rules, by the name of the tool.")
    timeout: float = Field(120, gt=0, le=900, description="The seconds that one call may take.")

    @field_validator("tools", mode="before")
    @classmethod
    def _none_is_empty(cls, tools: object) -> object:
        return {} if tools is None else tools

    def rule_for(self, tool: str) -> str:
        return self.tools.get(tool, self.default)


class Tool(BaseModel, defer_build=True):
    name: str
    description: str
    input_schema: dict[str, Any]


class ToolResult(BaseModel, defer_build=True):
    text: str
    data: Any = None  # its structured content
    is_error: bool = False


def portable_name(name: str) -> str:
    """A tool's name in a form that every model provider takes."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name):
        return name
    return f"_{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:54]}_{digest_of_text(name)[:8]}"
