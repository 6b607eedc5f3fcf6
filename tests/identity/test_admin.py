import io
import re
import zipfile

import pytest
from django.contrib import admin
from django.urls import reverse
from django_scopes import scopes_disabled

from hall_platform.administration import WritingAdmin
from hall_platform.callers.models import ApiKey, Caller, Issuer
from hall_platform.people.models import User
from hall_platform.secrets.actions import read_secret
from hall_platform.secrets.models import Secret
from hall_platform.tenants.models import Member, Tenant
from tests.identity.support import audited, unique, visitor


@pytest.fixture
def client(operator):
    return visitor(operator)


def row(model, **lookup):
    with scopes_disabled():
        return model.objects.get(**lookup)


def act(client, path, action, *rows, **extra):
    return client.post(f"/admin/{path}/", {"action": action, "_selected_action": [row.pk for row in rows], **extra})


def test_the_operator_sets_up_a_tenant_and_every_page_shows_it(client):
    slug = unique("made")

    def add(path, **fields):
        response = client.post(f"/admin/{path}/add/", fields, follow=True)
        assert not re.findall(r'class="error(?:list|">).*', response.text)
        return response.text

    add("people/user", username=slug, email=f"{slug}@example.com")
    add("tenants/tenant", slug=slug, name="Made", owner=row(User, username=slug).pk)
    tenant = row(Tenant, slug=slug)
    add("tenants/approvergroup", tenant=tenant.pk, name="finance", members=[row(Member, tenant=tenant).pk])
    assert "/accounts/invitations/" in add("tenants/invitation", tenant=tenant.pk, email="a@example.com", role="viewer")
    add("callers/caller", tenant=tenant.pk, name="app", agents="probe, expenses", scopes="pay")
    caller = row(Caller, tenant=tenant)
    key = re.search(r"ahk_[\w-]{43}", add("callers/apikey", caller=caller.pk))[0]
    assert "ahc_" in add("oauth/oauthclient", caller=caller.pk, flow="client_credentials")
    add("callers/issuer", tenant=tenant.pk, url="http://127.0.0.1:1/realm", algorithms="RS256", scope_claim="scp")
    add("callers/issuerclient", caller=caller.pk, issuer=row(Issuer, tenant=tenant).pk, client_id="robot")
    add("callers/certificate", caller=caller.pk, identity="spiffe://example.com/robot")
    add("secrets/secret", tenant=tenant.pk, name="BANK", new_value="first-value")
    add("quotas/quota", tenant=tenant.pk, open_tasks=5)
    client.post(f"/admin/secrets/secret/{row(Secret, tenant=tenant).pk}/change/", {"new_value": "second-value"})
    assert read_secret(tenant.pk, "BANK") == "second-value"
    assert [action.partition(".")[0] for action in audited(tenant)] == [
        *["tenant", "member", "group", "invitation", "caller", "key", "client"],
        *["issuer", "issuerclient", "certificate", "secret", "quota", "secret"],
    ]

    for model, pages in admin.site._registry.items():
        if isinstance(pages, WritingAdmin) and model.__module__.startswith("hall_platform"):
            listing = client.get(
                reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist"), {"q": slug}
            )
            page = client.get(re.search(r'<th class="field-[^>]*><a href="([^"?]+)', listing.text)[1])
            assert page.status_code == 200
            assert not any(secret in listing.text + page.text for secret in (key, "second-value"))


def test_a_refused_change_is_explained_and_not_made(client, quiet_team):
    member = row(Member, user=quiet_team.owner)
    page = client.post(f"/admin/tenants/member/{member.pk}/change/", {"role": "viewer"}, follow=True)
    assert "is the last owner" in page.text
    assert row(Member, pk=member.pk).role == "owner"


def test_keys_are_rotated_and_revoked(client, quiet_team):
    key = row(ApiKey, caller=quiet_team.caller)
    assert re.search(r"ahk_[\w-]{43}", act(client, "callers/apikey", "rotate", key).text)
    act(client, "callers/apikey", "revoke", key)
    assert row(ApiKey, pk=key.pk).status == "revoked"


def test_a_tenant_is_suspended_exported_and_deleted(client, quiet_team):
    tenant = quiet_team.tenant
    act(client, "tenants/tenant", "suspend", tenant)
    assert row(Tenant, pk=tenant.pk).suspended
    archive = zipfile.ZipFile(io.BytesIO(act(client, "tenants/tenant", "export", tenant).getvalue()))
    assert b'"app"' in archive.read("callers.caller.jsonl")
    assert "Are you sure" in act(client, "tenants/tenant", "delete_selected", tenant).text
    act(client, "tenants/tenant", "delete_selected", tenant, post="yes")
    assert not Tenant.objects.filter(pk=tenant.pk).exists()


def test_no_library_page_changes_credentials_past_the_audit_log():
    assert all(model.__module__.startswith("hall_") for model in admin.site._registry)
