import pytest
from a2a.client.card_resolver import parse_agent_card
from a2a.types import AgentCard
from django.core.exceptions import ValidationError
from google.protobuf.json_format import ParseDict

from hall_agents.catalog.cards import build_card
from hall_agents.catalog.directory import find_served
from hall_agents.catalog.models import validate_host_name
from tests.harness import Client, artifact_text, message

CARD = "/.well-known/agent-card.json"


async def test_the_card_has_two_names_and_is_open_to_any_page(plain, http):
    forwarded = {"Origin": "https://other.example", "X-Forwarded-Host": "evil.example", "X-Forwarded-Proto": "https"}
    card, alias = [await http.get(plain.url + path, headers=forwarded) for path in (CARD, "/.well-known/agent.json")]
    assert card.json() == alias.json()
    assert card.json()["url"] == card.json()["supportedInterfaces"][0]["url"] == plain.url
    preflight = await http.options(plain.url + CARD, headers={"Access-Control-Request-Headers": "a2a-version"})
    for response in (card, preflight):
        assert (response.status_code, response.headers["Access-Control-Allow-Origin"]) == (200, "*")


async def test_the_http_card_has_only_interfaces_of_its_own_origin(plain, http):
    card = (await http.get(f"{plain.url}/.well-known/http-agent-card.json")).json()
    assert [interface["url"] for interface in card["supportedInterfaces"]] == [plain.url] * 3


async def test_the_card_can_be_cached(plain, http):
    card = await http.get(plain.url + CARD)
    assert "max-age=60" in card.headers["Cache-Control"]
    again = await http.get(plain.url + CARD, headers={"If-None-Match": f"W/{card.headers['ETag']}"})
    assert (again.status_code, again.content) == (304, b"")
    assert (await http.get(plain.url + CARD, headers={"If-None-Match": '"stale"'})).content == card.content
    assert (await http.head(plain.url + CARD)).headers["ETag"] == card.headers["ETag"]


async def test_both_generations_read_every_security_scheme_from_one_card(connect, http, hall):
    caller = connect("0.3", access={"jwt": True, "openid_connect": hall.url, "mutual_tls": True})
    (old,) = [card async for card in caller.untranslated("public_card")]
    kinds = {"apiKey", "oauth2", "http", "openIdConnect", "mutualTLS"}
    assert {scheme["type"] for scheme in old["securitySchemes"].values()} == kinds
    assert old["securitySchemes"]["apiKey"] == {"type": "apiKey", "in": "header", "name": "X-API-Key"}
    assert {"apiKey": ["a2a"]} in old["security"]

    current = parse_agent_card((await http.get(caller.url + CARD)).json())
    current.ClearField("signatures")
    assert current == ParseDict(build_card(await find_served(*caller.url.split("/")[-2:])), AgentCard())


async def test_an_agent_answers_at_the_root_of_its_own_host_name(connect, http, hall):
    caller = connect("JSONRPC", host_name="probe.localhost")
    headers = caller.headers | {"Host": f"Probe.Localhost:{hall.port}", "A2A-Version": "1.0"}
    card = (await http.get(hall.url + CARD, headers=headers)).json()
    urls = {f"http://probe.localhost:{hall.port}", f"probe.localhost:{hall.port + 1}"}
    assert {interface["url"] for interface in card["supportedInterfaces"]} == urls
    assert artifact_text(await Client(hall.url, headers=headers).send("hello")) == "hello"
    response = await http.post(f"{hall.url}/message:send", headers=headers, json={"message": message("there")})
    assert artifact_text(response.json()["task"]) == "there"
    assert (await http.get(f"{hall.url}/accounts/login/", headers=headers)).status_code == 400
    assert (await http.get(hall.url + CARD, headers={"Host": "nobody.example.com"})).status_code == 404


@pytest.mark.parametrize("name", ["127.0.0.1", "web", "https://a.example.com", "a.example.com:80", "hall.example.com"])
def test_a_host_name_is_a_plain_name_and_not_the_platforms(name, monkeypatch):
    monkeypatch.setattr("django.conf.settings.ALLOWED_HOSTS", ["hall.example.com"])
    with pytest.raises(ValidationError):
        validate_host_name(name)
