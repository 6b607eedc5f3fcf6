"""What the model may call: the tools of the agent's MCP servers, and other agents."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_ai.messages import ToolCallPart, ToolReturnPart
from pydantic_ai.tools import ToolDefinition

from agenthall import CallFailed, Context, NotApproved, OutcomeUnknown, Part
from agenthall.tools import McpServer, Tool, ToolResult, call_tool
from agenthall.tools.servers import portable_name
from agenthall.values import to_json
from hall_agents.model_agents.definition import Definition
from hall_agents.model_agents.skill_tools import SkillTool, published_tools
from hall_platform.database import patiently

ANSWER_TOOL = "final_answer"
MAX_RESULT_LENGTH = 100_000

_DOUBT = "an earlier call was cut off, and may have taken effect"


@dataclass
class _ServerTool:
    server: McpServer
    about: Tool
    in_doubt: bool = False

    @property
    def owner(self) -> str:
        return self.server.name

    async def run(self, ctx: Context, arguments: dict[str, Any], warning: str) -> ToolResult:
        try:
            return await call_tool(ctx, self.server, self.about.name, arguments, warning=warning)
        except NotApproved as refusal:
            return ToolResult(text=f"The tool did not run. {refusal}", is_error=True)
        except OutcomeUnknown as doubt:
            self.in_doubt = True  # a model is apt to just try again, so from here on a person decides
            return ToolResult(text=str(doubt), is_error=True)


@dataclass
class _Helper:
    skill: SkillTool
    owner = "agent"
    in_doubt = False

    @property
    def about(self) -> Tool:
        skill = self.skill
        return Tool(name=f"ask_{skill.name}", description=skill.description, input_schema=skill.arguments_schema())

    async def run(self, ctx: Context, arguments: dict[str, Any], warning: str) -> ToolResult:
        try:
            part = Part.model_validate(self.skill.part_for(arguments))
        except ValueError as error:
            return ToolResult(text=str(error), is_error=True)
        try:
            result = await ctx.call(self.skill.agent, part, skill=self.skill.skill)
        except CallFailed as failure:
            return ToolResult(text=str(failure), is_error=True)
        data = [to_json(part.data) for part in result.parts if part.is_data]
        return ToolResult(text="\n".join(filter(None, [result.text, *data])))


class Toolbox:
    def __init__(self, ctx: Context, tools: Sequence[_ServerTool | _Helper]) -> None:
        self._ctx = ctx
        taken = Counter([ANSWER_TOOL, *(tool.about.name for tool in tools)])
        self._tools: dict[str, _ServerTool | _Helper] = {}
        for tool in tools:
            name = tool.about.name
            self._tools[portable_name(name if taken[name] == 1 else f"{tool.owner}_{name}")] = tool

    @classmethod
    async def open(cls, ctx: Context, definition: Definition, tenant_id: int) -> "Toolbox":
        async def find_helpers() -> list[SkillTool]:
            return await patiently(published_tools, tenant_id, definition.agents)

        tools = [_ServerTool(server, tool) for server in definition.mcp_servers for tool in await ctx.tools(server)]
        skills = await ctx.step("list the other agents", find_helpers) if definition.agents else []
        return cls(ctx, [*tools, *map(_Helper, skills)])

    def definitions(self) -> list[ToolDefinition]:
        return [
            ToolDefinition(
                name=name, description=tool.about.description, parameters_json_schema=tool.about.input_schema
            )
            for name, tool in self._tools.items()
        ]

    async def run(self, calls: Sequence[ToolCallPart]) -> list[ToolReturnPart]:
        """Side by side, so that their approvals wait in the inbox together."""
        # Decided before any of them runs, because a replay may run them in another order.
        doubted = {name for name, tool in self._tools.items() if tool.in_doubt}
        async with asyncio.TaskGroup() as group:
            running = [
                group.create_task(self._run(call, _DOUBT if call.tool_name in doubted else "")) for call in calls
            ]
        return [task.result() for task in running]

    async def _run(self, call: ToolCallPart, warning: str) -> ToolReturnPart:
        if (tool := self._tools.get(call.tool_name)) is None:
            return failed(call, "There is no such tool.")
        try:
            arguments = call.args_as_dict(raise_if_invalid=True)
        except (ValueError, AssertionError):
            return failed(call, "The arguments are not a JSON object.")
        await self._ctx.progress(f"Using {tool.about.name}")
        result = await tool.run(self._ctx, arguments, warning)
        text = result.text
        if len(text) > MAX_RESULT_LENGTH:
            text = f"{text[:MAX_RESULT_LENGTH]}\n[{len(text) - MAX_RESULT_LENGTH} more characters left out]"
        return failed(call, text) if result.is_error else ToolReturnPart(call.tool_name, text, call.tool_call_id)


def failed(call: ToolCallPart, reason: str) -> ToolReturnPart:
    return ToolReturnPart(call.tool_name, reason, call.tool_call_id, outcome="failed")
