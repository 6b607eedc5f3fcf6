"""Runs the conformance checks for callers that are not async, on a version of ours or on an outside agent."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import aiohttp
import jwt
from django.conf import settings
from django.core.exceptions import ValidationError
from google.protobuf.json_format import MessageToDict

from hall_agents.catalog.gate.networks import Guarded, OwnListener
from hall_agents.catalog.gate.trials import TrialReceiver, gate_key, open_trial
from hall_agents.catalog.models import AgentVersion
from hall_agents.conformance.discovery import WELL_KNOWN, read_card
from hall_agents.conformance.lines import UNREADABLE
from hall_agents.conformance.network import Network
from hall_agents.conformance.report import Notes, Outcome, Report
from hall_agents.conformance.samples import Sample
from hall_agents.conformance.verifier import Options, verify
from hall_agents.signing.keys import public_keys


def try_version(version: AgentVersion) -> Report:
    with open_trial(version.tenant_id, version) as trial, gate_key(trial, version) as key:
        options = Options(
            api_key=key,
            trusted_keys=jwt.PyJWKSet.from_dict(public_keys(version.tenant_id)),
            receiver=TrialReceiver(trial, settings.LISTENER_URL, linger=0.1),
        )
        url = f"{settings.PUBLIC_URL}/a2a/{version.tenant.slug}/{trial.address}{WELL_KNOWN}"
        report = _run(url, OwnListener, options)
    # Whether the public address has TLS is the operator's choice, which no version can mend.
    report.findings = [finding for finding in report.findings if finding.check != "card.https"]
    if report.passed and not any(
        f.check == "interface.answers" and f.outcome == Outcome.PASSED for f in report.findings
    ):
        Notes(report.findings, []).judge("interface.answers", False, "an agent", "the gate was not let in")
    report.card = None
    return Report.model_validate_json(report.model_dump_json().replace(trial.address, version.agent.slug))


def try_outside(
    tenant_id: int, url: str, sample: str, jwks: Any, *, api_key: str | None = None, token: str | None = None
) -> Report:
    """The report's card is in 1.0's fields, whichever generation the agent speaks."""
    try:
        trusted = jwt.PyJWKSet.from_dict(dict(jwks)) if jwks else None
    except (jwt.PyJWTError, *UNREADABLE):
        raise ValidationError({"trusted_keys": 'Give a key set: {"keys": […]}, with a usable key.'}) from None
    samples = [Sample({"parts": [{"text": sample}]})] if sample else []
    with open_trial(tenant_id) as trial:
        receiver = TrialReceiver(trial, settings.PUBLIC_URL, linger=1)
        report = _run(url, Guarded, Options(api_key, token, samples, trusted, receiver))
    if report.passed and report.card:
        report.card = MessageToDict(read_card(report.card))
        if "\\u0000" in json.dumps(report.card):
            return Report.failing(url, "card.served", "an agent card", ["it holds a NUL, which cannot be stored"])
    return report


def _run(url: str, network: type[Network], options: Options) -> Report:
    async def run() -> Report:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
            return await verify(url, network(session), replace(options, timeout=settings.GATE_TIMEOUT))

    with ThreadPoolExecutor(1) as thread:  # this one may have an event loop already
        return thread.submit(asyncio.run, run()).result()
