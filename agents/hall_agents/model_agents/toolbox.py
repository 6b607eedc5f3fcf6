"""What the model may call: the tools of the agent's MCP servers."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from pydantic_ai.messages import ToolCallPart, ToolReturnPart
from pydantic_ai.tools import ToolDefinition

from agenthall import Context, NotApproved, OutcomeUnknown
from agenthall.tools import McpServer, Tool, call_tool
from agenthall.tools.servers import portable_name
from hall_agents.model_agents.definition import Definition

ANSWER_TOOL = "final_answer"
MAX_RESULT_LENGTH = 100_000

_DOUBT = "an earlier call was cut off, and may have taken effect"


class Toolbox:
    def __init__(self, ctx: Context, offered: Sequence[tuple[McpServer, Tool]]) -> None:
        self._ctx = ctx
        taken = Counter([ANSWER_TOOL, *(tool.name for _, tool in offered)])
        self._tools = {
            portable_name(tool.name if taken[tool.name] == 1 else f"{server.name}_{tool.name}"): (server, tool)
            for server, tool in offered
        }
        self._in_doubt: set[str] = set()

    @classmethod
    async def open(cls, ctx: Context, definition: Definition) -> "Toolbox":
        return cls(ctx, [(server, tool) for server in definition.mcp_servers for tool in await ctx.tools(server)])

    def definitions(self) -> list[ToolDefinition]:
        return [
            ToolDefinition(name=name, description=tool.description, parameters_json_schema=tool.input_schema)
            for name, (_, tool) in self._tools.items()
        ]

    async def run(self, calls: Sequence[ToolCallPart]) -> list[ToolReturnPart]:
        """Side by side, so that their approvals wait in the inbox together."""
        async with asyncio.TaskGroup() as group:
            running = [group.create_task(self._run(call, call.tool_name in self._in_doubt)) for call in calls]
        return [task.result() for task in running]

    async def _run(self, call: ToolCallPart, in_doubt: bool) -> ToolReturnPart:
        if call.tool_name not in self._tools:
            return failed(call, "There is no such tool.")
        try:
            arguments = call.args_as_dict(raise_if_invalid=True)
        except (ValueError, AssertionError):
            return failed(call, "The arguments are not a JSON object.")
        server, tool = self._tools[call.tool_name]
        await self._ctx.progress(f"Using {tool.name}")
        try:
            result = await call_tool(self._ctx, server, tool.name, arguments, warning=_DOUBT if in_doubt else "")
        except NotApproved as refusal:
            return failed(call, f"The tool did not run. {refusal}")
        except OutcomeUnknown as doubt:
            # A model is apt to just try again, so from here on a person decides.
            self._in_doubt.add(call.tool_name)
            return failed(call, str(doubt))
        text = result.text
        if len(text) > MAX_RESULT_LENGTH:
            text = f"{text[:MAX_RESULT_LENGTH]}\n[{len(text) - MAX_RESULT_LENGTH} more characters left out]"
        return failed(call, text) if result.is_error else ToolReturnPart(call.tool_name, text, call.tool_call_id)


def failed(call: ToolCallPart, reason: str) -> ToolReturnPart:
    return ToolReturnPart(call.tool_name, reason, call.tool_call_id, outcome="failed")
