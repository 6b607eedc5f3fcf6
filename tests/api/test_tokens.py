import re
from io import StringIO

import httpx
import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import call_command
from django.utils import timezone
from playwright.async_api import expect

from hall_console.api.models import PersonalToken
from hall_console.api.tokens import issue_token
from hall_platform.people.models import User
from tests.api.stocked import Api
from tests.approvals.office import browser_of


def test_a_token_is_shown_once_stored_hashed_and_revocable(team, hall):
    browser, api = browser_of(team.owner), Api(team.owner)
    made = browser.post("/tokens/", data={"name": "CI", "reach": "read", "days": 7})
    api.token = re.search(r"ahp_[\w-]{40,}", made.text)[0]
    assert api("GET", "me")["username"] == team.owner.username
    assert api.token not in browser.get("/tokens/").text + str(hall.sql("SELECT * FROM api_personaltoken"))
    revoke = f"/tokens/{PersonalToken.objects.get(user=team.owner, name='CI').pk}/revoke/"
    assert browser_of(team.add_member("owner")).post(revoke).status_code == 404
    browser.post(revoke)
    api("GET", "me", 401)


def test_a_command_makes_a_token(team):
    api = Api(team.owner, team)
    api.token = call_command("create_token", team.owner.username, stdout=StringIO())
    api("POST", "groups", 201, name="scripted")


def test_a_token_ends_with_its_time_or_its_person(team):
    expired, orphaned = Api(team.owner), Api(leaver := team.add_member("owner"))
    PersonalToken.objects.filter(user=team.owner).update(expires_at=timezone.now())
    User.objects.filter(pk=leaver.pk).update(is_active=False)
    for api in (expired, orphaned):
        api("GET", "me", 401)


def test_not_even_an_operator_makes_a_token_for_someone_else(team):
    with pytest.raises(PermissionDenied):
        issue_token(User.objects.get(username="admin"), team.owner, "Theirs", "decide", 1)


async def test_a_token_does_only_what_it_is_for(stocked):
    team, approve = stocked.team, f"approvals/{(await stocked.approval()).pk}/approve"
    reader, manager = Api(team.owner, team, "read"), Api(team.owner, team, "manage")
    reader("GET", "audit")
    reader("POST", "groups", 403, name="readers")
    manager("POST", "groups", 201, name="managers")
    for api in (reader, manager):
        assert "decide" in api("POST", approve, 403)["detail"]
    assert (await team.client("desk", manager.token).post("ListTasks")).status_code == 401


async def test_a_callers_key_neither_manages_nor_approves(stocked):
    api, approval = Api(stocked.team.owner, stocked.team), await stocked.approval()
    api.token = api("POST", "keys", 201, caller=stocked.team.caller.pk)["key"]
    for headers in ({}, {"Authorization": "", "X-API-Key": api.token}):
        for method, path in (("GET", "members"), ("POST", f"approvals/{approval.pk}/approve")):
            response = api.request(method, path, headers=headers)
            assert (response.status_code, response.headers["WWW-Authenticate"][:6]) == (401, "Bearer")


def test_a_session_needs_its_csrf_token(team):
    browser = browser_of(team.owner)
    for name, end in (("plain", ""), ("slashed", "/")):
        url = f"/api/v1/tenants/{team.slug}/groups{end}"
        assert browser.post(url, json={"name": name}, headers={"X-CSRFToken": ""}).status_code == 403
        assert browser.post(url, json={"name": name}).status_code == 201


async def test_the_docs_page_works_with_nothing_from_elsewhere(hall, page):
    faults, hosts = [], set()
    page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    page.on("request", lambda request: hosts.add(httpx.URL(request.url).host))
    await page.goto(f"{hall.url}/api/v1/")
    await page.get_by_text("/approve", exact=False).filter(has_text=re.compile("approve$")).first.click(timeout=120_000)
    await expect(page.get_by_text("It stays open until its quorum is met.")).to_be_visible(timeout=60_000)
    assert (faults, hosts - {""}) == ([], {"127.0.0.1"})
