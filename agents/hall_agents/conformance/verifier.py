"""Tests any A2A agent against its own card, from outside. Needs no database."""

import asyncio
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import jwt
from a2a.types import AgentCard, AgentInterface

from hall_agents.conformance.addresses import Reach, is_internal, reach_of
from hall_agents.conformance.checks import auth, capabilities, interfaces, tasks, updates
from hall_agents.conformance.credentials import Keyring
from hall_agents.conformance.dialects import Json
from hall_agents.conformance.discovery import NoCard, fetch_card, read_card
from hall_agents.conformance.lines import LINES
from hall_agents.conformance.lint import is_usable, lint, lint_leaks
from hall_agents.conformance.network import Network
from hall_agents.conformance.receiver import Receiver
from hall_agents.conformance.report import CHECKS, Level, Notes, Report
from hall_agents.conformance.samples import Sample, declared_samples
from hall_agents.conformance.subject import NO_SAMPLE, Subject
from hall_agents.signing import jws

# A stranger's card must not be able to make the verifier send requests without end.
MAX_INTERFACES, MAX_SCHEMES, MAX_SAMPLES = 12, 12, 50


@dataclass(frozen=True)
class Options:
    api_key: str | None = None
    token: str | None = None
    samples: Sequence[Sample] = ()
    trusted_keys: jwt.PyJWKSet | None = None
    receiver: Receiver | None = None
    bindings: Collection[str] = tuple(LINES)
    levels: Collection[Level] = tuple(Level)
    timeout: float = 15


async def verify(url: str, network: Network, options: Options) -> Report:
    started = time.monotonic()
    report = Report(url=url)
    notes = Notes(report.findings, [secret for secret in (options.api_key, options.token) if secret])
    headers = {"X-API-Key": options.api_key} if options.api_key else {}
    headers = headers or ({"Authorization": f"Bearer {options.token}"} if options.token else {})
    try:
        report.url, document = await fetch_card(url, network, headers, options.timeout)
        card = read_card(document)
    except NoCard as error:
        notes.judge("card.served", False, "an agent card", error)
    else:
        report.card = document
        notes.judge("card.served", True, "an agent card", report.url)
        await _Run(report.url, document, card, network, options, notes).check()
    order = list(CHECKS)
    # Without a card nothing was checked, which no filter may hide.
    kept = [finding for finding in report.findings if finding.level in options.levels or report.card is None]
    report.findings = sorted(kept, key=lambda finding: (finding.interface, order.index(finding.check)))
    report.seconds = time.monotonic() - started
    return report


@dataclass
class _Run:
    card_url: str
    document: Json
    card: AgentCard
    network: Network
    options: Options
    notes: Notes

    async def check(self) -> None:
        lint(self.document, self.card, self.card_url, self.notes)
        self._check_signature(self.document, "a signed card")
        if len(self.card.security_schemes) > MAX_SCHEMES or len(self.card.supported_interfaces) > MAX_INTERFACES:
            limits = f"the verifier takes {MAX_INTERFACES} interfaces and {MAX_SCHEMES} security schemes at most"
            self.notes.judge("interface.answers", False, "too many interfaces or schemes", limits)
            return
        keyring = Keyring(self.card, self.options.api_key, self.options.token)
        subjects = []
        for interface in self.card.supported_interfaces:
            if obstacle := self._obstacle(interface):
                self.notes.untested("interface.answers", f"{interface.protocol_binding} at {interface.url}", obstacle)
            elif interface.protocol_binding in self.options.bindings:
                line = LINES[interface.protocol_binding](interface, self.network, self.options.timeout)
                subjects.append(Subject(self.card, line, keyring, self.notes.about(str(line))))
        try:
            await self._check_interfaces(subjects)
        finally:
            for subject in subjects:
                subject.line.close()

    def _obstacle(self, interface: AgentInterface) -> str | None:
        if interface.protocol_binding not in LINES or not interface.protocol_version.startswith(("1.", "0.3")):
            return f"the verifier does not speak this binding at version {interface.protocol_version}"
        if not is_usable(interface.url, interface.protocol_binding):
            return "its URL is not usable"
        if is_internal(interface.url, seen_from=self.card_url):
            return "the verifier does not follow a card to an internal address"
        return None

    async def _check_interfaces(self, subjects: list[Subject]) -> None:
        openings = await asyncio.gather(*map(self._open, subjects))
        admitted = [subject for subject, (is_in, _) in zip(subjects, openings, strict=True) if is_in]
        extended = next((document for _, document in openings if document), None)
        samples = self._samples(self._check_extended(extended) if extended else self.document)
        sample = samples[0] if samples else None
        await asyncio.gather(
            *(auth.check_auth(subject, sample) for subject in subjects),
            *(self._check_admitted(subject, sample) for subject in admitted),
            self._check_samples(admitted, samples),
        )

    async def _open(self, subject: Subject) -> tuple[bool, Json | None]:
        admitted = await interfaces.check_answers(subject)
        if not admitted:
            for name in ("streaming", "push_notifications"):
                declared = getattr(self.card.capabilities, name)
                check = f"{name.partition('_')[0]}.{'on' if declared else 'off'}"
                subject.notes.untested(check, f"{name.replace('_', ' ')}: {declared}", "the verifier did not get in")
        return admitted, await capabilities.check_extended_card(subject, admitted=admitted)

    async def _check_admitted(self, subject: Subject, sample: Sample | None) -> None:
        receiver = self.options.receiver
        agent_url = self.network.locate(self.card_url)
        if receiver and reach_of(agent_url) != Reach.MACHINE and is_internal(receiver.url(""), seen_from=agent_url):
            receiver = None
        await asyncio.gather(
            interfaces.check_version(subject),
            interfaces.check_undeclared(subject),
            capabilities.check_streaming_switch(subject, sample),
            capabilities.check_push_switch(subject),
            tasks.check_required_extensions(subject, sample),
            updates.check_updates(subject, sample, receiver),
        )

    async def _check_samples(self, subjects: list[Subject], samples: list[Sample]) -> None:
        """The first sample runs on every interface, and the others on the preferred one."""
        for skill in self.card.skills:
            if not (subjects and any(sample.skill == skill.id for sample in samples)):
                reason = "the verifier did not get in" if samples and not subjects else NO_SAMPLE
                self.notes.untested("skill.sample", f"the skill {skill.id}", reason)
        if not subjects:
            return
        runs = [(subject, sample) for subject in subjects for sample in samples[:1]]
        runs += [(subjects[0], sample) for sample in samples[1:]]
        task, *_ = [*await asyncio.gather(*(tasks.check_sample(*run) for run in runs)), None]
        routing = [interfaces.check_routing(subject, task) for subject in subjects]
        await asyncio.gather(interfaces.check_agreement(subjects, task), *routing)

    def _samples(self, document: Json) -> list[Sample]:
        try:
            declared = declared_samples(document) or declared_samples(self.document)
        except ValueError as error:
            self.notes.judge("skill.sample", False, "safe samples", error)
            declared = []
        return [*self.options.samples, *declared[:MAX_SAMPLES]]

    def _check_extended(self, document: Json) -> Json:
        """Returns the fullest card that can be read. Its private skills are tested like the others."""
        try:
            extended = read_card(document)
        except NoCard as error:
            self.notes.judge("extended-card.on", False, "an extended card", error)
            return self.document
        lint_leaks(document, self.card_url, self.notes, declared="an extended card")
        if extended.signatures:
            self._check_signature(document, "a signed extended card")
        public = {skill.id for skill in self.card.skills}
        self.card.skills.extend(skill for skill in extended.skills if skill.id not in public)
        return document

    def _check_signature(self, document: Json, declared: str) -> None:
        if self.options.trusted_keys:
            try:
                kid = jws.verify(document, self.options.trusted_keys)
            except jws.BadSignature as error:
                self.notes.judge("card.signature", False, declared, error)
            else:
                self.notes.judge("card.signature", True, declared, f"signed by the trusted key {kid}")
        elif document.get("signatures"):
            self.notes.untested("card.signature", declared, "the verifier was given no keys to trust")
