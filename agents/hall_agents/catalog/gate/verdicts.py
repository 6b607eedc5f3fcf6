"""Whether a version may serve."""

from dataclasses import dataclass

from django.core.exceptions import ValidationError

from hall_agents.catalog.changes import changes_between
from hall_agents.catalog.models import AgentVersion
from hall_agents.catalog.versions import read_code
from hall_agents.conformance.report import Notes, Report

MATCHES_CODE = "version.matches-code"


class GateFailed(ValidationError):
    def __init__(self, subject: object, report: Report) -> None:
        super().__init__(f"{subject} did not pass the gate. {report.reasons}")
        self.report = report


@dataclass(frozen=True)
class Verdict:
    report: Report
    code: str = ""  # the fingerprint of the code that was tried


def judge(version: AgentVersion) -> Verdict:
    """Tries the version over the network. Takes a moment, and cannot run inside a transaction."""
    # The A2A SDK and gRPC are slow to import, and most processes never run a gate.
    from hall_agents.catalog.gate.running import try_version

    try:
        code = read_code(version.kind, version.source, version.settings)
    except ValidationError as error:
        return _mismatch(version, error.messages)
    faults = [change.text for change in changes_between(version.manifest, code.manifest) if change.breaking]
    # A sample that the author has since withdrawn may no longer be safe to run.
    for skill, contract in version.manifest["skills"].items():
        if contract["safeSample"] not in (None, code.manifest["skills"].get(skill, contract)["safeSample"]):
            faults.append(f"{skill}: its sample is no longer declared safe.")
    if faults:
        return _mismatch(version, faults)
    report = try_version(version)
    Notes(report.findings, []).faults(MATCHES_CODE, "what the installed code does", [])
    return Verdict(report, code.fingerprint)


def _mismatch(version: AgentVersion, faults: list[str]) -> Verdict:
    return Verdict(Report.failing(str(version), MATCHES_CODE, "what the installed code does", faults))
