"""The door opens to what the card declares, and to nothing else."""

import asyncio

from hall_agents.conformance.dialects import SEND
from hall_agents.conformance.lines import BROKEN, REFUSED, TIMED_OUT, Answer, Envelope
from hall_agents.conformance.samples import Sample
from hall_agents.conformance.subject import Subject

_NO_CREDENTIAL = "the verifier has no credential for it"


async def check_auth(subject: Subject, sample: Sample | None) -> None:
    schemes = [
        check(subject, names[0], f"the scheme {' or '.join(names)}")
        for names in subject.keyring.lookalikes()
        for check in (_good, _bad, _misplaced)
    ]
    await asyncio.gather(_missing(subject, sample), *schemes)


async def _missing(subject: Subject, sample: Sample | None) -> None:
    answers = {"GetTask with no credential": await subject.knock(Envelope())}
    if not subject.keyring.required:
        [answer] = answers.values()
        if subject.keyring.slots and answer.error not in (BROKEN, TIMED_OUT):
            subject.notes.judge("auth.declared", answer.error != REFUSED, "that no credential is required", answer)
        return
    if sample:
        answers["SendMessage with no credential"] = await subject.send(SEND, sample, Envelope())
    _expect_refusals(subject, "auth.missing", "that a credential is required", answers)


async def _good(subject: Subject, scheme: str, declared: str) -> None:
    if not (envelope := _sendable(subject, subject.keyring.good(scheme))):
        subject.notes.untested("auth.good", declared, _NO_CREDENTIAL)
    elif (answer := await subject.knock(envelope)).served or answer.error == REFUSED:
        subject.notes.judge("auth.good", answer.served, declared, f"the given credential got {answer}")
    else:
        subject.notes.untested("auth.good", declared, answer)


async def _bad(subject: Subject, scheme: str, declared: str) -> None:
    if not subject.keyring.required:
        return
    if envelope := _sendable(subject, subject.keyring.bad(scheme)):
        _expect_refusals(subject, "auth.bad", declared, {"a made-up credential": await subject.knock(envelope)})
    else:
        subject.notes.untested("auth.bad", declared, "the verifier cannot present this kind of credential here")


async def _misplaced(subject: Subject, scheme: str, declared: str) -> None:
    if not subject.keyring.required:
        return
    tries = {slot: sent for slot, sent in subject.keyring.misplaced(scheme).items() if _sendable(subject, sent)}
    if not tries:
        reason = "no other place to try" if subject.keyring.good(scheme) else _NO_CREDENTIAL
        subject.notes.untested("auth.misplaced", declared, reason)
        return
    answers = await asyncio.gather(*map(subject.knock, tries.values()))
    named = {f"the credential in {slot}": answer for slot, answer in zip(tries, answers, strict=True)}
    _expect_refusals(subject, "auth.misplaced", f"{declared}, in {subject.keyring.slots[scheme]}", named)


def _sendable(subject: Subject, envelope: Envelope | None) -> Envelope | None:
    """gRPC has no query string."""
    return None if envelope and envelope.query and subject.line.interface.protocol_binding == "GRPC" else envelope


def _expect_refusals(subject: Subject, check: str, declared: str, answers: dict[str, Answer]) -> None:
    faults = [f"{attempt} was served" for attempt, answer in answers.items() if answer.served]
    silent = [answer for answer in answers.values() if answer.error in (BROKEN, TIMED_OUT)]
    if silent and not faults:
        subject.notes.untested(check, declared, silent[0])
    else:
        subject.notes.faults(check, declared, faults)
