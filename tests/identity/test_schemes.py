"""What each scheme accepts and refuses, on each binding."""

# ruff: noqa: E501

import time
from datetime import timedelta
from urllib.parse import quote

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from django.conf import settings
from django.utils import timezone
from oauth2_provider.models import AccessToken

from hall_agents.catalog.agents import create_agent, update_agent
from hall_agents.catalog.publishing import publish_version
from hall_agents.catalog.versions import draft_version
from hall_platform.caching import FRESH_SECONDS
from hall_platform.callers import actions
from hall_platform.callers.authentication import Presented, authenticate
from hall_platform.callers.keys import issue_key, revoke_key
from hall_platform.callers.models import ApiKey, Issuer
from hall_platform.digests import digest_of
from hall_platform.oauth.actions import register_client
from hall_platform.refusals import Unauthenticated
from tests.identity.pki import PROXY_ADDRESS, Certified, Nginx
from tests.identity.provider import Provider
from tests.identity.support import ask_for_token, bearer, door_of, post_form, token_for, unique
from tests.identity.wires import BINDINGS, Attempt, runs_as_mcp_tool

SCOPE = "vault:open"
BOTH = f"a2a {SCOPE}"
NONE_OF_THEM = {"api_key": False, "oauth2": False}


class Cast:
    """A tenant whose `vault` takes every scheme and needs a scope, and agents that each take just one scheme."""

    def __init__(self, team, other, provider, nginx):
        self.team, self.other, self.provider, self.nginx = team, other, provider, nginx
        policies = {
            "vault": {"jwt": True, "mutual_tls": True},
            "keys": {"oauth2": False},
            "oidc": NONE_OF_THEM | {"openid_connect": provider.url},
            "other-oidc": NONE_OF_THEM | {"openid_connect": f"{provider.url}-other"},
            "public": NONE_OF_THEM | {"anonymous": True},
        }
        for slug, access in policies.items():
            agent = create_agent(None, team.tenant, slug)
            publish_version(
                None, draft_version(None, agent, kind="python", source="vault" if slug == "vault" else "probe")
            )
            update_agent(None, agent, access=access)
        actions.trust_issuer(None, team.tenant, provider.url)
        actions.trust_issuer(None, other.tenant, provider.url)
        time.sleep(FRESH_SECONDS + 1)  # the gate has just made the hall cache these agents

    def caller(self, team=None, **grants):
        grants = {"all_agents": True, "scopes": [SCOPE], **grants}
        return actions.create_caller(None, (team or self.team).tenant, unique("caller"), **grants)

    def key(self, caller=None, spoil=None):
        secret = issue_key(None, caller or self.caller())
        if spoil:
            with self.team.scope():
                spoil(ApiKey.objects.filter(digest=digest_of(secret)))
        return secret

    def token(self, caller=None, **form):
        return token_for(caller or self.caller(), **{"scope": BOTH, **form})

    def expired_token(self):
        token = self.token()
        AccessToken.objects.filter(token_checksum=digest_of(token)).update(expires=timezone.now())
        return token

    def revoked_token(self):
        client, secret = register_client(None, self.caller())
        token = ask_for_token(client, secret, scope=BOTH).json()["access_token"]
        post_form("/oauth/revoke_token/", {"token": token, "client_id": client.client_id, "client_secret": secret})
        return token

    def jwt(self, caller=None, unlink=False, **claims):
        caller, client_id = caller or self.caller(), unique("client")
        issuer = Issuer.objects.with_scopes_disabled().get(tenant=caller.tenant)
        link = actions.link_issuer_client(None, caller, issuer, client_id)
        if unlink:
            actions.distrust(None, link)
        return self.provider.token(**{"sub": client_id, "aud": self.team.url("vault"), "scope": BOTH, **claims})

    def certificate(self, caller=None, issuer="authority", unlink=False, pinned=None, by_fingerprint=False, days=1):
        name = f"spiffe://example.com/{unique('workload')}"
        made = Certified(name, issuer and getattr(self.nginx, issuer), days)
        identity = made.certificate.fingerprint(hashes.SHA256()).hex(":").upper() if by_fingerprint else name
        authority = getattr(self.nginx, pinned).pem.decode() if pinned else ""
        link = actions.link_certificate(None, caller or self.caller(), identity, authority=authority)
        if unlink:
            actions.distrust(None, link)
        return made

    def sends(self, headers=None, agent="vault", **options):
        return Attempt(self.team.slug, agent, headers or {}, **options)

    def with_key(self, key, agent="vault"):
        return self.sends({"X-API-Key": key}, agent)

    def with_token(self, token, agent="vault"):
        return self.sends(bearer(token), agent)

    def with_certificate(self, certificate, agent="vault", headers=None):
        return self.sends(headers, agent, nginx=self.nginx, certificate=certificate)

    def forged_headers(self):
        return {"X-Client-Cert": quote(self.certificate().pem), "X-Client-Verify": "SUCCESS"}

    def disabled(self):
        actions.update_caller(None, caller := self.caller(), disabled=True)
        return caller


# fmt: off
TABLE = {
    "nothing": (401, lambda c: c.sends()),
    "basic authentication": (401, lambda c: c.sends({"Authorization": "Basic YTpi"})),

    "key": (200, lambda c: c.with_key(c.key())),
    "key granted this agent": (200, lambda c: c.with_key(c.key(c.caller(all_agents=False, agents=["vault"])))),
    "key granted another agent": (403, lambda c: c.with_key(c.key(c.caller(all_agents=False, agents=["keys"])))),
    "key unknown": (401, lambda c: c.with_key("ahk_unknown")),
    "key's digest": (401, lambda c: c.with_key(digest_of(c.key()))),
    "key expired": (401, lambda c: c.with_key(c.key(spoil=lambda k: k.update(expires_at=timezone.now() - timedelta(seconds=1))))),
    "key revoked": (401, lambda c: c.with_key(c.key(spoil=lambda k: revoke_key(None, k.get())))),
    "key of another tenant": (401, lambda c: c.with_key(c.key(c.caller(c.other)))),
    "key of a disabled caller": (403, lambda c: c.with_key(c.key(c.disabled()))),
    "key without the scope": (403, lambda c: c.with_key(c.key(c.caller(scopes=[])))),
    "key in the query": (401, lambda c: c.sends(query=dict.fromkeys(["api_key", "X-API-Key"], c.key()))),
    "key as a bearer token": (401, lambda c: c.with_token(c.key())),
    "key in another header": (401, lambda c: c.sends({"Api-Key": c.key()})),
    "key undeclared": (401, lambda c: c.with_key(c.key(), "oidc")),

    "token": (200, lambda c: c.with_token(c.token())),
    "token for this agent": (200, lambda c: c.with_token(c.token(resource=c.team.url("vault")))),
    "token for another agent": (401, lambda c: c.with_token(c.token(resource=c.team.url("vault-2")))),
    "token expired": (401, lambda c: c.with_token(c.expired_token())),
    "token revoked": (401, lambda c: c.with_token(c.revoked_token())),
    "token of another tenant": (401, lambda c: c.with_token(c.token(c.caller(c.other)))),
    "token not granted the agent": (403, lambda c: c.with_token(c.token(c.caller(all_agents=False)))),
    "token without the skill's scope": (403, lambda c: c.with_token(c.token(scope="a2a"))),
    "token without the base scope": (403, lambda c: c.with_token(c.token(scope=SCOPE))),
    "token in the query": (401, lambda c: c.sends(query={"access_token": c.token()})),
    "token as a key": (401, lambda c: c.with_key(c.token())),
    "token undeclared": (401, lambda c: c.with_token(c.token(), "keys")),

    "jwt": (200, lambda c: c.with_token(c.jwt())),
    "jwt for the tenant": (200, lambda c: c.with_token(c.jwt(aud=["other", c.team.url("").rstrip("/")]))),
    "jwt for another audience": (401, lambda c: c.with_token(c.jwt(aud=c.other.url("vault")))),
    "jwt with no audience": (401, lambda c: c.with_token(c.jwt(aud=None))),
    "jwt expired": (401, lambda c: c.with_token(c.jwt(exp=time.time() - 1))),
    "jwt that never expires": (401, lambda c: c.with_token(c.jwt(exp=None))),
    "jwt that expires at infinity": (401, lambda c: c.with_token(c.jwt(exp=float("inf")))),
    "jwt of an unlinked client": (401, lambda c: c.with_token(c.jwt(unlink=True))),
    "jwt of another tenant's client": (401, lambda c: c.with_token(c.jwt(c.caller(c.other)))),
    "jwt of another issuer": (401, lambda c: c.with_token(c.jwt(iss=f"{c.provider.url}/"))),
    "jwt signed by another key": (401, lambda c: c.with_token(c.jwt(key=rsa.generate_private_key(65537, 2048)))),
    "jwt unsigned": (401, lambda c: c.with_token(c.jwt(algorithm="none"))),
    "jwt with a shared secret": (401, lambda c: c.with_token(c.jwt(algorithm="HS256", key="k" * 32))),
    "jwt with an unpinned algorithm": (401, lambda c: c.with_token(c.jwt(algorithm="PS256"))),
    "jwt malformed": (401, lambda c: c.with_token("a.b.c")),
    "jwt without the skill's scope": (403, lambda c: c.with_token(c.jwt(scope="a2a"))),
    "jwt with a scope that its caller lacks": (403, lambda c: c.with_token(c.jwt(c.caller(scopes=[])))),
    "jwt as a key": (401, lambda c: c.with_key(c.jwt())),
    "jwt undeclared": (401, lambda c: c.with_token(c.jwt(aud=c.team.url("keys")), "keys")),

    "oidc": (200, lambda c: c.with_token(c.jwt(aud=c.team.url("oidc")), "oidc")),
    "oidc for another audience": (401, lambda c: c.with_token(c.jwt(), "oidc")),
    "oidc expired": (401, lambda c: c.with_token(c.jwt(aud=c.team.url("oidc"), exp=time.time() - 60), "oidc")),
    "oidc without the base scope": (403, lambda c: c.with_token(c.jwt(aud=c.team.url("oidc"), scope=None), "oidc")),
    "oidc of an undeclared issuer": (401, lambda c: c.with_token(c.jwt(aud=c.team.url("other-oidc")), "other-oidc")),

    "certificate": (200, lambda c: c.with_certificate(c.certificate())),
    "certificate from its own CA": (200, lambda c: c.with_certificate(c.certificate(pinned="authority"))),
    "certificate from another CA": (401, lambda c: c.with_certificate(c.certificate(pinned="second_authority"))),
    "certificate by fingerprint": (200, lambda c: c.with_certificate(c.certificate(issuer=None, by_fingerprint=True))),
    "certificate self-signed": (401, lambda c: c.with_certificate(c.certificate(issuer=None))),
    "certificate missing": (401, lambda c: c.with_certificate(None)),
    "certificate unlinked": (401, lambda c: c.with_certificate(c.certificate(unlink=True))),
    "certificate of another tenant": (401, lambda c: c.with_certificate(c.certificate(c.caller(c.other)))),
    "certificate without the scope": (403, lambda c: c.with_certificate(c.certificate(c.caller(scopes=[])))),
    "certificate undeclared": (401, lambda c: c.with_certificate(c.certificate(), "keys")),
    "certificate header from an untrusted peer": (401, lambda c: c.sends(c.forged_headers())),
    "certificate header from a peer that claims to be the proxy": (401, lambda c: c.sends(c.forged_headers() | {"X-Forwarded-For": "127.0.0.2"})),
    "certificate header sent through the proxy": (401, lambda c: c.with_certificate(None, headers=c.forged_headers())),

    "anonymous": (200, lambda c: c.sends(agent="public")),
    "anonymous with an undeclared key": (401, lambda c: c.with_key(c.key(), "public")),
}
# fmt: on


@pytest.fixture(scope="module")
def cast(hall, new_team, tmp_path_factory):
    with Provider() as provider, Nginx(tmp_path_factory.mktemp("nginx")).before(hall) as nginx:
        yield Cast(new_team(), new_team(), provider, nginx)


@pytest.mark.parametrize("case", TABLE)
async def test_scheme(cast, case):
    status, make = TABLE[case]
    attempt = make(cast)
    assert {send.__name__: await send(attempt) for send in BINDINGS} == {send.__name__: status for send in BINDINGS}


# MCP always asks for a credential, and is one audience for all the tenant's agents.
OTHERWISE_AT_MCP = {"anonymous": False, "oidc for another audience": True}


@pytest.mark.parametrize("case", TABLE)
async def test_scheme_at_mcp(cast, case, monkeypatch):
    url, mcp = cast.team.url, f"{settings.PUBLIC_URL}/mcp/{cast.team.slug}"
    monkeypatch.setattr(cast.team, "url", lambda agent: url(agent) if agent in ("", "vault-2") else mcp)
    status, make = TABLE[case]
    assert await runs_as_mcp_tool(make(cast)) == OTHERWISE_AT_MCP.get(case, status == 200)


async def test_an_expired_certificate_is_refused_even_if_the_proxy_lets_it_through(cast):
    door = door_of(cast.team, mutual_tls=True)
    headers = {"x-client-cert": quote(cast.certificate(days=-1).pem), "x-client-verify": "SUCCESS"}
    with pytest.raises(Unauthenticated, match="expired"):
        await authenticate(door, Presented(headers, PROXY_ADDRESS))
