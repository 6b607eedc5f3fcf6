"""What the checks found."""

from collections import Counter
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, computed_field


class Level(StrEnum):
    MUST = "must"
    SHOULD = "should"


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNTESTED = "untested"


# Every check, with its level and the section of the A2A specification behind it.
CHECKS = {
    "card.served": (Level.MUST, "8.2"),
    "card.required-fields": (Level.MUST, "5.7"),
    "card.skill-ids": (Level.MUST, "4.4.5"),
    "card.urls": (Level.MUST, "4.4.6"),
    "card.https": (Level.SHOULD, "7.1"),
    "card.modes": (Level.SHOULD, "4.4.1"),
    "card.no-secrets": (Level.SHOULD, "14.3"),
    "card.no-internal-addresses": (Level.SHOULD, "14.3"),
    "card.security": (Level.MUST, "7.3"),
    "card.skill-security": (Level.SHOULD, "4.4.5"),
    "card.signature": (Level.MUST, "8.4.3"),
    "interface.answers": (Level.MUST, "8.3.1"),
    "interface.undeclared": (Level.MUST, "5.2"),
    "interface.version": (Level.MUST, "3.6.2"),
    "interface.agreement": (Level.MUST, "5.1"),
    "tenant.accepted": (Level.MUST, "8.3.2"),
    "tenant.routes": (Level.SHOULD, "4.4.6"),
    "auth.declared": (Level.MUST, "7.3"),
    "auth.missing": (Level.MUST, "7.4"),
    "auth.bad": (Level.MUST, "7.4"),
    "auth.misplaced": (Level.MUST, "7.4"),
    "auth.good": (Level.MUST, "7.4"),
    "skill.sample": (Level.MUST, "3.1.1"),
    "skill.output-modes": (Level.SHOULD, "4.4.5"),
    "extension.required": (Level.MUST, "3.3.4"),
    "streaming.on": (Level.MUST, "3.1.2"),
    "streaming.off": (Level.MUST, "3.3.4"),
    "streaming.content-type": (Level.MUST, "11.7"),
    "streaming.order": (Level.MUST, "3.1.2"),
    "push.on": (Level.MUST, "3.1.7"),
    "push.off": (Level.MUST, "3.3.4"),
    "push.delivered": (Level.MUST, "4.3.3"),
    "push.authentication": (Level.MUST, "4.3.3"),
    "push.task-id": (Level.MUST, "4.3.3"),
    "push.payloads": (Level.MUST, "4.3.3"),
    "push.no-resend": (Level.SHOULD, "4.3.3"),
    "extended-card.on": (Level.MUST, "3.1.11"),
    "extended-card.off": (Level.MUST, "3.3.4"),
    "extended-card.authentication": (Level.MUST, "13.3"),
    "version.matches-code": (Level.MUST, "8.1"),  # only the gate can see the code
}


class Finding(BaseModel, frozen=True):
    check: str
    outcome: Outcome
    level: Level
    section: str
    interface: str = ""
    declared: str
    observed: str

    def __str__(self) -> str:
        where = f" on {self.interface}" if self.interface else ""
        return f"{self.check}{where}: the card declares {self.declared}; observed: {self.observed}"


class Report(BaseModel):
    url: str
    card: dict[str, Any] | None = None
    findings: list[Finding] = []
    seconds: float = 0

    @classmethod
    def failing(cls, url: str, check: str, declared: str, faults: list[str]) -> "Report":
        """For an agent that could not even be tried."""
        report = cls(url=url)
        Notes(report.findings, []).faults(check, declared, faults)
        return report

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.outcome == Outcome.FAILED]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def reasons(self) -> str:
        """The first failure of each check, as sentences. Empty if it passed."""
        first = {finding.check: finding for finding in reversed(self.failures)}
        return " ".join(f"{str(finding).rstrip('.')}." for finding in reversed(first.values()))

    @property
    def summary(self) -> str:
        counts = Counter(finding.outcome for finding in self.findings)
        return ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome)


class Notes:
    """Collects the findings about the card, or about one of its interfaces."""

    def __init__(self, findings: list[Finding], secrets: list[str], interface: str = "") -> None:
        self._findings, self._secrets, self._interface = findings, secrets, interface

    def about(self, interface: str) -> "Notes":
        return Notes(self._findings, self._secrets, interface)

    def judge(self, check: str, holds: bool, declared: str, observed: object) -> bool:
        self._add(check, Outcome.PASSED if holds else Outcome.FAILED, declared, observed)
        return holds

    def faults(self, check: str, declared: str, faults: list[str]) -> bool:
        return self.judge(check, not faults, declared, "; ".join(dict.fromkeys(faults)) or "no fault")

    def untested(self, check: str, declared: str, reason: object) -> None:
        self._add(check, Outcome.UNTESTED, declared, reason)

    def _add(self, check: str, outcome: Outcome, declared: str, observed: object) -> None:
        level, section = CHECKS[check]
        self._findings.append(
            Finding(
                check=check,
                outcome=outcome,
                level=level,
                section=section,
                interface=self._tidy(self._interface),
                declared=self._tidy(declared),
                observed=self._tidy(str(observed)),
            )
        )

    def _tidy(self, text: str) -> str:
        """An agent's words end up in terminals, XML and logs: no control characters, and no echoed credential."""
        for secret in self._secrets:
            text = text.replace(secret, "[credential]")
        return "".join(character if character.isprintable() else " " for character in text[:600])
