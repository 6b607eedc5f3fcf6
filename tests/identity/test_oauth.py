import base64
import hashlib
import json
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from django.core.exceptions import ValidationError
from oauth2_provider.models import Application, DeviceGrant

from hall_platform.callers.actions import update_caller
from hall_platform.oauth.actions import delete_client, register_client
from hall_platform.oauth.views import DEVICE_GRANT
from hall_platform.refusals import Unauthenticated
from hall_platform.tenants.members import remove_member
from hall_platform.tenants.models import Member
from tests.harness import Client
from tests.identity.support import ask_for_token, bearer, door_of, post_form, principal_at, token_for, visitor

REDIRECT = "http://127.0.0.1/back"
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


def consent(user, client, **changes):
    """The query that the browser brings back to the client."""
    asked = {
        **{"client_id": client.client_id, "response_type": "code", "redirect_uri": REDIRECT, "scope": "a2a"},
        **{"code_challenge": CHALLENGE, "code_challenge_method": "S256", **changes},
    }
    browser = visitor(user)
    response = browser.get("/oauth/authorize/", asked)
    if response.status_code == 200:
        assert "Call agents on your behalf" in response.text
        response = browser.post("/oauth/authorize/", asked | {"allow": "Authorize"})
    return {name: values[0] for name, values in parse_qs(urlsplit(response.url).query).items()}


def redeem(client, code, verifier=VERIFIER):
    form = {"grant_type": "authorization_code", "code": code, "redirect_uri": REDIRECT, "code_verifier": verifier}
    return ask_for_token(client, "", **form).json()


@pytest.fixture
def app(quiet_team):
    return register_client(None, quiet_team.caller, "authorization_code", redirect_uris=[REDIRECT], public=True)[0]


async def test_a_generic_client_gets_from_the_card_or_a_401_to_a_task(team, hall):
    team.publish("probe")
    made = json.loads(hall.run("create_client", team.slug, "robot", "--agent", "probe"))
    async with httpx.AsyncClient(trust_env=False, timeout=60) as http:
        card = (await http.get(f"{team.url()}/.well-known/agent-card.json")).json()
        scheme = card["securitySchemes"]["oauth2"]["oauth2SecurityScheme"]
        server = (await http.get(scheme["oauth2MetadataUrl"])).json()
        assert server["token_endpoint"] == scheme["flows"]["clientCredentials"]["tokenUrl"]

        challenge = (await Client(team.url()).post("ListTasks")).headers["WWW-Authenticate"]
        resource = (await http.get(challenge.split('resource_metadata="')[1].split('"')[0])).json()
        assert (resource["resource"], resource["authorization_servers"]) == (team.url(), [server["issuer"]])

        form = {"grant_type": "client_credentials"}
        token = (await http.post(server["token_endpoint"], data=form, auth=tuple(made.values()))).json()
    task = await Client(team.url(), headers=bearer(token["access_token"])).send("hello")
    assert task["status"]["state"] == "TASK_STATE_COMPLETED"


def test_the_token_endpoint_gives_no_more_than_the_caller_has(quiet_team, new_team):
    update_caller(None, quiet_team.caller, scopes=["pay"])
    client, secret = register_client(None, quiet_team.caller)

    def error(secret=secret, **form):
        return ask_for_token(client, secret, **form).json().get("error")

    assert ask_for_token(client, secret).json()["scope"] == "a2a"
    assert error(scope="a2a pay") is None
    assert error(scope="a2a admin") == "invalid_scope"
    assert error(resource=new_team().url()) == "invalid_target"
    assert error("wrong") == error("") == error(client.application.client_secret) == "invalid_client"
    assert error(grant_type="password", username="admin", password="x") == "unsupported_grant_type"
    assert error(grant_type=DEVICE_GRANT) == "unauthorized_client"
    update_caller(None, quiet_team.caller, disabled=True)
    assert error() == "invalid_client"


def test_an_application_of_no_tenant_gets_no_token(database):
    kind = {"client_type": "confidential", "authorization_grant_type": "client-credentials"}
    assert ask_for_token(Application.objects.create(client_secret="s", **kind), "s").status_code == 401


async def test_a_clients_token_is_its_caller_and_its_maker_is_the_requester(quiet_team):
    principal = await principal_at(door_of(quiet_team), bearer(token_for(quiet_team.caller, quiet_team.owner)))
    assert (principal.caller_id, principal.requester_id) == (quiet_team.caller.pk, quiet_team.owner.pk)


async def test_deleting_a_client_ends_its_tokens(quiet_team):
    client, secret = register_client(None, quiet_team.caller)
    token = ask_for_token(client, secret).json()["access_token"]
    delete_client(quiet_team.owner, client)
    with pytest.raises(Unauthenticated):
        await principal_at(door_of(quiet_team), bearer(token))


async def test_each_user_of_an_application_is_a_lasting_caller_of_their_own(quiet_team, app):
    door, colleague = door_of(quiet_team), quiet_team.add_member("viewer")
    tokens = [redeem(app, consent(user, app)["code"]) for user in (quiet_team.owner, colleague)]
    mine, theirs = [await principal_at(door, bearer(token["access_token"])) for token in tokens]
    assert (mine.requester_id, theirs.requester_id) == (quiet_team.owner.pk, colleague.pk)
    assert len({mine.caller_id, theirs.caller_id, quiet_team.caller.pk}) == 3

    def refresh(token):
        return ask_for_token(app, "", grant_type="refresh_token", refresh_token=token["refresh_token"]).json()

    renewed = refresh(tokens[0])
    assert await principal_at(door, bearer(renewed["access_token"])) == mine
    assert refresh(tokens[0])["error"] == refresh(renewed)["error"] == "invalid_grant"  # reuse ends the family
    with quiet_team.scope():
        remove_member(None, Member.objects.get(user=colleague))
    assert refresh(tokens[1])["error"] == "invalid_grant"


def test_authorization_needs_a_member_a_code_and_pkce(quiet_team, app, new_team):
    owner = quiet_team.owner
    assert consent(new_team().owner, app)["error"] == "access_denied"
    assert consent(owner, app, code_challenge="", code_challenge_method="")["error"] == "invalid_request"
    assert consent(owner, app, code_challenge_method="plain")["error"] == "invalid_request"
    assert consent(owner, app, response_type="token").get("access_token") is None
    assert redeem(app, consent(owner, app)["code"], "w" * 50)["error"] == "invalid_grant"
    with pytest.raises(ValidationError, match="https"):
        register_client(None, quiet_team.caller, "authorization_code", redirect_uris=["http://example.com/back"])


async def test_a_device_code_works_once_and_only_for_a_member(quiet_team, new_team):
    client, _ = register_client(None, quiet_team.caller, "device_code", public=True)

    def poll(code):
        return ask_for_token(client, "", grant_type=DEVICE_GRANT, device_code=code).json()

    def approved_by(user):
        grant = post_form("/oauth/device-authorization/", {"client_id": client.client_id}).json()
        assert poll(grant["device_code"])["error"] == "authorization_pending"
        browser = visitor(user)
        confirmation = browser.post(grant["verification_uri"], {"user_code": f" {grant['user_code'].lower()}-"}).url
        assert "Call agents on your behalf" in browser.get(confirmation).text
        assert browser.post(confirmation, {"action": "accept"}, follow=True).status_code == 200
        return grant["device_code"]

    code = approved_by(quiet_team.owner)
    assert poll(DeviceGrant.objects.get(client_id=client.client_id).device_code)["error"] == "invalid_grant"
    principal = await principal_at(door_of(quiet_team), bearer(poll(code)["access_token"]))
    assert principal.requester_id == quiet_team.owner.pk
    assert "error" in poll(code)
    assert poll(approved_by(new_team().owner))["error"] == "invalid_grant"
