"""Tools as a skill uses them: under their rules, and as recorded steps."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from agenthall.errors import Failed
from agenthall.extras import load
from agenthall.tools.servers import ALLOW, APPROVE_BY, CONFIRM, DENY, McpServer, Tool, ToolDenied, ToolResult
from agenthall.values import to_json

if TYPE_CHECKING:
    from agenthall.context import Context

_SESSIONS = "agenthall.tools.sessions"


async def list_tools(ctx: Context, server: McpServer) -> list[Tool]:
    async def fetch() -> list[Tool]:
        tools: list[Tool] = await (await load(_SESSIONS)).fetch_tools(ctx, server)
        return tools

    tools = await ctx.step(f"list the tools of {server.name}", fetch, returns=list[Tool])
    guarded = {name for name, rule in server.tools.items() if rule != ALLOW}
    if server.default == ALLOW and (unknown := guarded - {tool.name for tool in tools}):
        # The rule may be misspelt, and the tool that it was meant for would then run unchecked.
        raise Failed(f"The MCP server {server.name} has no tool {min(unknown)}, for which the agent has a rule.")
    return [tool for tool in tools if server.rule_for(tool.name) != DENY]


async def call_tool(ctx: Context, server: McpServer, tool: str, arguments: object, *, warning: str = "") -> ToolResult:
    """With a `warning` for the approver, even an allowed tool needs approval."""
    rule = server.rule_for(tool)
    if rule == DENY:
        raise ToolDenied(f"The tool {tool} of {server.name} may not be used.")
    # A copy as JSON holds it, so that nothing can differ between what is approved and what is sent.
    exact: dict[str, Any] = json.loads(to_json(to_jsonable_python(arguments or {})))
    if rule != ALLOW or warning:
        group = rule.removeprefix(APPROVE_BY) if rule.startswith(APPROVE_BY) else None
        title = f"Run {tool} on {server.name}" + (f" ({warning})" if warning else "")
        await ctx.approve(title, details=exact, group=group, confirm=rule == CONFIRM)

    async def run(arguments: dict[str, Any]) -> ToolResult:
        result: ToolResult = await (await load(_SESSIONS)).run_tool(ctx, server, tool, arguments)
        return result

    return await ctx.step(f"{tool} on {server.name}", run, exact, at_most_once=True, returns=ToolResult)
