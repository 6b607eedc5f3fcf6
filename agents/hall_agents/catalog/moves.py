"""The admin's buttons beside a version."""

from collections.abc import Callable
from dataclasses import dataclass

from django.core.exceptions import ValidationError

from hall_agents.catalog import publishing
from hall_agents.catalog.models import AgentVersion, VersionState
from hall_platform.audit.log import Actor


@dataclass(frozen=True)
class Move:
    label: str
    is_open: Callable[[AgentVersion], bool]
    make: Callable[[Actor, AgentVersion], str]  # returns what to tell the person


def _is_published(version: AgentVersion) -> bool:
    return version.state == VersionState.PUBLISHED


def _verify(actor: Actor, version: AgentVersion) -> str:
    report = publishing.verify_version(actor, version)
    if not report.passed:
        raise publishing.GateFailed(version, report)
    return f"{version} passed the gate: {report.summary}."


def _publish(actor: Actor, version: AgentVersion) -> str:
    publishing.publish_version(actor, version)
    return f"{version} is published."


def _roll_back(actor: Actor, version: AgentVersion) -> str:
    return f"Rolled back to {publishing.roll_back(actor, version.agent)}."


def _retire(actor: Actor, version: AgentVersion) -> str:
    publishing.retire_agent(actor, version.agent)
    return f"{version} is retired."


MOVES = {
    "verify": Move("Verify", lambda version: True, _verify),
    "publish": Move("Publish", lambda version: not _is_published(version), _publish),
    "roll-back": Move(
        "Roll back",
        lambda version: _is_published(version) and bool(publishing.previous_version(version.agent)),
        _roll_back,
    ),
    "retire": Move("Retire", _is_published, _retire),
}


def open_moves(version: AgentVersion) -> dict[str, Move]:
    return {name: move for name, move in MOVES.items() if move.is_open(version)}


def make_move(actor: Actor, version: AgentVersion, name: str) -> str:
    """A second click on Roll back finds the version retired, and so does not go back two."""
    if name not in open_moves(version):
        raise ValidationError(f"That cannot be done to {version}, which is {version.state}.")
    return MOVES[name].make(actor, version)
