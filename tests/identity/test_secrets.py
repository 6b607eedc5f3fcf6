import hashlib
import subprocess

import pytest
from aiohttp import web
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from django.test import override_settings
from django.utils import timezone
from oauth2_provider.models import AccessToken

from hall_platform.callers.actions import update_caller
from hall_platform.digests import digest_of
from hall_platform.embedded.programs import program
from hall_platform.encryption import decrypt
from hall_platform.expiry import forget_expired
from hall_platform.oauth.actions import register_client
from hall_platform.secrets.actions import MissingSecret, read_secret, set_secret
from hall_platform.tenants.invitations import invite
from tests.harness import artifact_text, message
from tests.identity.support import ask_for_token, post_form, serving, token_for, unique, visitor
from tests.identity.test_oauth import REDIRECT, consent, redeem


def test_a_secret_is_its_tenants_alone(quiet_team, new_team):
    for value in ("first", "second \0 ✓"):
        set_secret(quiet_team.owner, quiet_team.tenant, "BANK", value)
        assert read_secret(quiet_team.tenant.pk, "BANK") == value
    with pytest.raises(MissingSecret, match="BANK"):
        read_secret(new_team().tenant.pk, "BANK")


def test_after_rotation_only_the_new_key_is_needed(quiet_team):
    set_secret(None, quiet_team.tenant, "BANK", "value")
    totp = TOTP.activate(quiet_team.owner, seed := generate_totp_secret()).instance
    new = Fernet.generate_key().decode()
    with transaction.atomic():
        with override_settings(ENCRYPTION_KEYS=[new]), pytest.raises(InvalidToken):
            read_secret(quiet_team.tenant.pk, "BANK")
        with override_settings(ENCRYPTION_KEYS=[new, *settings.ENCRYPTION_KEYS]):
            call_command("reencrypt")
        with override_settings(ENCRYPTION_KEYS=[new]):
            totp.refresh_from_db()
            assert (read_secret(quiet_team.tenant.pk, "BANK"), decrypt(totp.data["secret"])) == ("value", seed)
        transaction.set_rollback(True)  # other tests share this database


async def accept(request):
    return web.Response()


async def test_a_dump_and_the_log_hold_nothing_usable(team, hall):
    tenant, owner, caller = team.tenant, team.owner, team.caller
    update_caller(None, caller, scopes=["vault:open"])
    team.publish("vault")
    set_secret(owner, tenant, "BANK", bank := unique("bank-secret"))
    assert artifact_text(await team.client("vault").send("use BANK")) == hashlib.sha256(bank.encode()).hexdigest()
    assert (await team.client("vault").send("use BANK and fail"))["status"]["state"] == "TASK_STATE_FAILED"

    in_url = unique("hook")
    async with serving(accept) as port:
        push = {"taskPushNotificationConfig": {"url": f"http://127.0.0.1:{port}/?token={in_url}"}}
        await team.client("vault").call("SendMessage", {"message": message("hello"), "configuration": push})

    robot, client_secret = register_client(None, caller)
    app, _ = register_client(None, caller, "authorization_code", redirect_uris=[REDIRECT], public=True)
    device, _ = register_client(None, caller, "device_code", public=True)
    tokens = redeem(app, consent(owner, app)["code"])
    TOTP.activate(owner, totp := generate_totp_secret())
    secrets = {
        "tenant secret": bank,
        "webhook's URL": in_url,
        "API key": team.key,
        "password": team.password,
        "client secret": client_secret,
        "client's token": ask_for_token(robot, client_secret).json()["access_token"],
        "user's token": tokens["access_token"],
        "refresh token": tokens["refresh_token"],
        "device code": post_form("/oauth/device-authorization/", {"client_id": device.client_id}).json()["device_code"],
        "invitation": invite(owner, tenant, "new@example.com", "viewer")[1].split("/")[-2],
        "session": visitor(owner).session.session_key,
        "TOTP secret": totp,
        "recovery seed": decrypt(RecoveryCodes.activate(owner).instance.data["seed"]),
        "encryption key": settings.ENCRYPTION_KEYS[0],
    }
    dump = subprocess.run([program("pg_dump"), hall.data.database_url], capture_output=True, text=True, check=True)
    assert team.slug in dump.stdout
    assert [name for name, secret in secrets.items() if secret in dump.stdout] == []
    assert [name for name, secret in secrets.items() if secret in hall.log()] == []
    assert "PRIVATE KEY" not in dump.stdout


def test_only_expired_credentials_are_swept_away(quiet_team):
    old, fresh = (digest_of(token_for(quiet_team.caller)) for _ in range(2))
    AccessToken.objects.filter(token_checksum=old).update(expires=timezone.now())
    browser = visitor(quiet_team.owner)
    forget_expired()
    assert [token.token_checksum for token in AccessToken.objects.filter(token_checksum__in=[old, fresh])] == [fresh]
    assert browser.get("/accounts/2fa/").status_code == 200
