"""The Python agents that the operator installed. Tenants choose among them by name, and never supply code."""

import functools
import importlib
import importlib.util
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType

from django.conf import settings

from agenthall import Agent
from hall_platform.tenants.models import SLUG_PATTERN

BUILT_IN = ["hall_agents.demo.probe", "hall_agents.demo.expenses", "hall_agents.demo.contracts"]


class BrokenAgent(Exception):
    """Its text is one sentence for the operator."""


@functools.cache
def installed_agents() -> dict[str, Agent]:
    agents: dict[str, Agent] = {}
    for source in [*BUILT_IN, *settings.AGENTS]:
        for agent in load_agents(source):
            if agents.setdefault(agent.name, agent) is not agent:
                raise BrokenAgent(f"{source} defines an agent named {agent.name}, and that name is taken.")
    return agents


def load_agents(source: str) -> list[Agent]:
    """The agents in a `.py` file or an importable module."""
    is_file = source.endswith(".py")
    if is_file and not Path(source).is_file():
        raise BrokenAgent(f"There is no file {source}.")
    try:
        module = _import_file(Path(source).resolve()) if is_file else importlib.import_module(source)
        agents = list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, Agent)))
        for agent in agents:
            agent.manifest()
    except (Exception, SystemExit) as error:
        raise BrokenAgent(f"{source} could not be loaded{_line_of(error, source)}: {_summary(error)}") from error
    if not agents:
        raise BrokenAgent(f'{source} defines no agent; create one with `agent = Agent("name")`.')
    for agent in agents:
        if not re.fullmatch(SLUG_PATTERN, agent.name):
            raise BrokenAgent(
                f'The name "{agent.name}" in {source} becomes part of an address, '
                "so use lower-case letters, digits, hyphens and underscores."
            )
    return agents


@functools.cache
def _import_file(path: Path) -> ModuleType:
    # A module of its own name would hide a library when the file is called, say, email.py.
    name = f"agent_file_{path.stem}".replace(".", "_")
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # so that it can import the files beside it
    spec.loader.exec_module(module)
    return module


def _line_of(error: BaseException, source: str) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if _same(frame.filename, source)]
    if isinstance(error, SyntaxError) and _same(error.filename or "", source):
        lines.append(error.lineno)
    return f" (line {lines[-1]})" if lines else ""


def _same(filename: str, source: str) -> bool:
    return Path(filename).name == Path(source).name


def _summary(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {' '.join(text.split())}"
