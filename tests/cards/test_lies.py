"""Each lying agent is caught by the check that names its lie, and by no other."""

import asyncio
import json
import random
import sys
from copy import deepcopy
from xml.etree import ElementTree

import aiohttp
import pytest

from hall_agents.conformance import receiver
from hall_agents.conformance.formats import as_junit
from hall_agents.conformance.network import Network
from hall_agents.conformance.report import CHECKS, Outcome
from hall_agents.conformance.verifier import Options, verify
from tests.cards import liar

BEHAVIOURS = {
    "serves no card": "card.served",
    "changes its card after signing": "card.signature",
    "signs with another key": "card.signature",
    "lacks a binding": "interface.answers",
    "takes any version": "interface.version",
    "answers differently by binding": "interface.agreement",
    "refuses its own tenant": "tenant.accepted",
    "ignores the tenant": "tenant.routes",
    "lets strangers in": "auth.missing auth.misplaced extended-card.authentication",
    "lets strangers send": "auth.missing",
    "takes any key": "auth.bad",
    "takes any token": "auth.bad",
    "takes the key in the query": "auth.misplaced",
    "refuses good tokens": "auth.good",
    "fails its sample": "skill.sample",
    "returns another type": "skill.output-modes",
    "waives its required extension": "extension.required",
    "cannot stream": "streaming.on",
    "mislabels its stream": "streaming.content-type",
    "streams no task first": "streaming.order",
    "streams after the end": "streaming.order",
    "hangs up early": "streaming.order",
    "appends to nothing": "streaming.order",
    "never closes its stream": "streaming.order",
    "has no push": "push.on",
    "never pushes": "push.delivered",
    "pushes unauthenticated": "push.authentication",
    "pushes another task": "push.task-id",
    "pushes other content": "push.payloads",
    "pushes its own format": "push.payloads",
    "pushes twice": "push.no-resend",
    "has no extended card": "extended-card.on",
    "shows strangers its extended card": "extended-card.authentication",
}
MANGLINGS = 100
SILENCES = {"never closes its stream", "never pushes"}


def drop_security(card):
    del card["securitySchemes"], card["securityRequirements"], card["capabilities"]["extendedAgentCard"]


def demand_client_certificate(card):
    card["securitySchemes"]["mtls"] = {"mtlsSecurityScheme": {"description": "A client certificate."}}
    card["skills"][0]["securityRequirements"] = [{"schemes": {"mtls": {"list": ["a2a"]}}}]


def add_plain_interface(card):
    # The verifier does not speak this binding, so it never contacts the address.
    card["supportedInterfaces"].append({"url": "http://example.com", "protocolBinding": "X", "protocolVersion": "1.0"})


CARDS = {
    "card.required-fields": lambda card: card["skills"][0].pop("tags"),
    "card.skill-ids": lambda card: card["skills"].append(card["skills"][0]),
    "card.urls": lambda card: card["supportedInterfaces"][1].update(url="/a2a"),
    "card.https": add_plain_interface,
    "card.modes": lambda card: card.update(defaultInputModes=["words"]),
    "card.no-secrets": lambda card: card.update(description="Call with api_key=" + "a1" * 12),
    "card.no-internal-addresses": lambda card: card.update(documentationUrl="https://wiki.corp.internal/echo"),
    "card.security": lambda card: card["securityRequirements"].append({"schemes": {"sso": {"list": ["a2a"]}}}),
    "card.skill-security": demand_client_certificate,
    "interface.undeclared": lambda card: card["supportedInterfaces"].pop(),
    "auth.declared": drop_security,
    "streaming.off": lambda card: card["capabilities"].update(streaming=False),
    "push.off": lambda card: card["capabilities"].update(pushNotifications=False),
    "extended-card.off": lambda card: card["capabilities"].update(extendedAgentCard=False),
}


async def examine(agent, **changes):
    async with aiohttp.ClientSession() as session, receiver.listen(linger=0) as webhook:
        options = {"api_key": liar.API_KEY, "token": liar.TOKEN, "trusted_keys": liar.TRUSTED_KEYS, "receiver": webhook}
        return await verify(agent.url, Network(session), Options(**options | changes))


def checks(report, outcome):
    return {finding.check for finding in report.findings if finding.outcome == outcome}


async def command(*arguments):
    process = await asyncio.create_subprocess_exec(
        sys.executable, "manage.py", "verify", *arguments, stdout=asyncio.subprocess.PIPE, env={}
    )
    output, _ = await process.communicate()
    return process.returncode, output.decode()


async def test_with_no_lie_everything_is_tested_and_passes():
    async with liar.running() as agent:
        report = await examine(agent)
    assert [str(finding) for finding in report.findings if finding.outcome != Outcome.PASSED] == []


@pytest.mark.parametrize("lie", BEHAVIOURS)
async def test_lying_behaviour_is_caught(lie):
    async with liar.running(lie) as agent:
        report = await examine(agent, timeout=3 if lie in SILENCES else 60)
    assert checks(report, Outcome.FAILED) == set(BEHAVIOURS[lie].split())


@pytest.mark.parametrize("check", CARDS)
async def test_lying_card_is_caught(check):
    async with liar.running(edit_card=CARDS[check]) as agent:
        report = await examine(agent)
    assert checks(report, Outcome.FAILED) == {check}


def test_every_check_has_a_liar():
    assert {check for names in BEHAVIOURS.values() for check in names.split()} | set(CARDS) == set(CHECKS) - {
        "version.matches-code"
    }


async def test_without_a_safe_sample_no_task_is_started_and_nothing_passes_for_it():
    async with liar.running(edit_card=lambda card: card["capabilities"]["extensions"].pop()) as agent:
        report = await examine(agent)
    needing_a_task = {"skill.sample", "streaming.order", "push.delivered", "interface.agreement"}
    assert report.passed
    assert agent.tasks == {}
    assert needing_a_task <= checks(report, Outcome.UNTESTED) - checks(report, Outcome.PASSED)


async def test_without_credentials_or_keys_only_refusals_are_tested():
    async with liar.running() as agent:
        report = await examine(agent, api_key=None, token=None, trusted_keys=None)
    assert report.passed
    assert {"auth.missing", "auth.bad"} <= checks(report, Outcome.PASSED)
    assert {"interface.answers", "auth.good", "streaming.on", "card.signature"} <= checks(report, Outcome.UNTESTED)


async def test_the_command_reports_in_each_format_with_no_database():
    async with liar.running("takes any version") as agent:
        base = (agent.url, "--api-key", liar.API_KEY)
        text, document, junit, lenient = await asyncio.gather(
            command(*base),
            command(*base, "--format", "json", "--binding", "jsonrpc"),
            command(*base, "--format", "junit"),
            command(*base, "--level", "should"),
        )
    assert [code for code, _ in (text, document, junit, lenient)] == [1, 1, 1, 0]
    assert "FAILED   interface.version  (must, section 3.6.2)" in text[1]
    assert "\x1b" not in text[1]
    assert liar.API_KEY not in text[1] + document[1] + junit[1]
    [failure] = [finding for finding in json.loads(document[1])["findings"] if finding["outcome"] == "failed"]
    assert (failure["declared"], failure["interface"]) == ("version 1.0", f"JSONRPC 1.0 {agent.url}")
    failed = ElementTree.fromstring(junit[1]).findall("testcase[failure]")
    assert [case.get("name") for case in failed] == ["interface.version"] * 2


def places_in(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(item)


async def test_a_mangled_card_gives_a_report_and_never_a_crash():
    oddities = [None, 7, -1.5, True, "", " ", "a\nb", "ü\0", "http://[", "{x}", [], [None], [[]], {}, {"a": None}]
    chance = random.Random(1)
    async with liar.running() as agent:
        honest = agent.card()
        for _ in range(MANGLINGS):
            card = deepcopy(honest)
            holder, key = chance.choice(list(places_in(card)))
            holder[key] = chance.choice(oddities)
            agent.card = card.copy
            report = await examine(agent, bindings=[chance.choice(["JSONRPC", "HTTP+JSON"])], receiver=None)
            assert report.findings
            ElementTree.fromstring(as_junit(report))
