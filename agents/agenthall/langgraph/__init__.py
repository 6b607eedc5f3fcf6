"""Hosts a compiled LangGraph graph: `agent = graph_agent("name", graph)`."""

from importlib.util import find_spec

from agenthall.extras import advice_on

if find_spec("langgraph") is None:
    raise ModuleNotFoundError(advice_on("langgraph"))

from agenthall.langgraph.adapter import graph_agent

__all__ = ["graph_agent"]
