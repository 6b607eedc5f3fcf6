"""What a person looks at before publishing a version."""

from dataclasses import dataclass
from typing import Any

from hall_agents.catalog.cards import build_card
from hall_agents.catalog.changes import Change, diff
from hall_agents.catalog.directory import serve
from hall_agents.catalog.models import AgentVersion
from hall_agents.conformance.report import Report


@dataclass(frozen=True)
class Review:
    card: dict[str, Any]  # with its private skills
    baseline: AgentVersion | None
    changes: list[Change]
    report: Report | None


def review(version: AgentVersion) -> Review:
    """Compares it with the published version or, if it is that one, with the one before."""
    agent = version.agent
    baseline = agent.published
    if baseline in (None, version):
        baseline = agent.versions.filter(number__lt=version.number).order_by("number").last()
    return Review(
        card=build_card(serve(agent, version), extended=True),
        baseline=baseline,
        changes=diff(baseline, version) if baseline else [],
        report=Report.model_validate(version.report) if version.report else None,
    )
