"""Agent files: YAML in which each document names an agent and gives its settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pydantic
from django.core.exceptions import ValidationError
from django_scopes import scope

from agenthall import Failed
from hall_agents.catalog import kinds
from hall_agents.catalog.agents import create_agent
from hall_agents.catalog.models import Agent, AgentVersion
from hall_agents.catalog.versions import draft_version
from hall_agents.model_agents.definition import Definition, Slug, faults_by_path
from hall_agents.model_agents.kind import KIND
from hall_agents.model_agents.prerequisites import Path, find_missing
from hall_console.yaml_text import BadYaml, Document, place_at, read_documents
from hall_platform.audit.log import Actor
from hall_platform.tenants.models import Tenant

MAX_FILE_BYTES = 2**20


class Heading(pydantic.BaseModel):
    """The keys that are not settings."""

    name: Slug
    kind: str = KIND
    source: str | None = None


@dataclass(frozen=True)
class Entry:
    document: Document
    heading: Heading
    settings: dict[str, Any]


class Mistakes(Exception):
    def __init__(self, mistakes: Sequence[BadYaml]) -> None:
        self.mistakes = sorted(mistakes, key=lambda mistake: mistake.place)


def read_entries(content: bytes) -> list[Entry]:
    """Raises `Mistakes`."""
    try:
        documents = read_documents(_decoded(content))
    except BadYaml as mistake:
        raise Mistakes([mistake]) from None
    if not documents:
        raise Mistakes([BadYaml((1, 1), "The file defines no agent.")])
    entries: dict[str, Entry] = {}
    mistakes: list[BadYaml] = []
    for document in documents:
        try:
            entry = _read_entry(document)
            if entries.setdefault(entry.heading.name, entry) is not entry:
                raise _at(document, [(("name",), "An agent of this name is defined above.")])
        except Mistakes as found:
            mistakes += found.mistakes
    if mistakes:
        raise Mistakes(mistakes)
    return list(entries.values())


def draft_entries(actor: Actor, tenant: Tenant, entries: Sequence[Entry]) -> Iterator[AgentVersion]:
    """Raises `Mistakes`. Run it in a transaction, so that a file with one changes nothing."""
    with scope(tenant=tenant):
        # All of them first, because they may name each other.
        agents = [
            Agent.objects.filter(slug=entry.heading.name).first() or create_agent(actor, tenant, entry.heading.name)
            for entry in entries
        ]
    for entry, agent in zip(entries, agents, strict=True):
        heading = entry.heading
        if agent.published and agent.published.kind != heading.kind:
            taken = f"{agent} is a {agent.published.kind} agent. Retire it first, or choose another name."
            raise _at(entry.document, [(("name",), taken)])
        if heading.kind == KIND and (missing := list(find_missing(tenant, Definition.model_validate(entry.settings)))):
            raise _at(entry.document, missing)
        try:
            yield draft_version(actor, agent, kind=heading.kind, source=_source(heading), settings=entry.settings)
        except ValidationError as error:
            raise _at(entry.document, [((), message) for message in error.messages]) from None


def _decoded(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise BadYaml((1, 1), f"An agent file has at most {MAX_FILE_BYTES // 2**20} MiB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        raise BadYaml(place_at(before, len(before)), "This is not UTF-8. Save the file as UTF-8.") from None


def _read_entry(document: Document) -> Entry:
    if not isinstance(document.value, dict):
        raise _at(document, [((), "An agent is a set of keys and values, such as `name: helpdesk`.")])
    # A key whose entries have all been commented out has no value.
    given = {key: value for key, value in document.value.items() if value is not None}
    settings = {key: value for key, value in given.items() if key not in Heading.model_fields}
    try:
        heading = Heading.model_validate(given)
        if heading.kind not in kinds.BUILDERS:
            raise _at(document, [(("kind",), f"The kinds of agent are {', '.join(kinds.BUILDERS)}.")])
        agent = kinds.build_agent(heading.kind, _source(heading), settings)
        if agent.settings:
            agent.settings.model_validate(settings)
    except pydantic.ValidationError as error:
        unknown = {fault["loc"] for fault in error.errors() if fault["type"] == "extra_forbidden"}
        raise _at(document, faults_by_path(error), unknown) from None
    except (Failed, ValueError) as error:
        raise _at(document, [((), str(error))]) from None
    return Entry(document, heading, settings)


def _source(heading: Heading) -> str:
    return heading.source or heading.name


def _at(document: Document, faults: Sequence[tuple[Path, str]], keys: set[Path] | None = None) -> Mistakes:
    """`keys` are the paths at which the key is wrong, and not its value."""
    mistakes = []
    for path, problem in faults:
        name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
        place = document.place_of(path, key=path in (keys or ()))
        mistakes.append(BadYaml(place, f"{name}: {problem}" if name else problem))
    return Mistakes(mistakes)
