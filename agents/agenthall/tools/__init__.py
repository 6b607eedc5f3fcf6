"""The tools of MCP servers, with a rule for each: allowed, denied, or run once a person agrees."""

from agenthall.tools.calling import call_tool, list_tools
from agenthall.tools.servers import McpServer, Tool, ToolDenied, ToolResult, ToolServerUnavailable

__all__ = ["McpServer", "Tool", "ToolDenied", "ToolResult", "ToolServerUnavailable", "call_tool", "list_tools"]
