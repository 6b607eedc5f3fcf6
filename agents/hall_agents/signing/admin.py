from datetime import timedelta

from django.contrib import admin

from hall_agents.signing.keys import rotate_signing_key
from hall_agents.signing.models import SigningKey
from hall_platform.administration import TenantRowsAdmin, action


@admin.register(SigningKey)
class SigningKeyAdmin(TenantRowsAdmin):
    list_display = ["kid", "created_at", "retires_at"]
    search_fields = ["kid"]
    readonly_fields = ["kid", "public_key", "created_at", "retires_at"]
    actions = [
        action("Rotate with a week of overlap", lambda actor, key: rotate_signing_key(actor, key.tenant)),
        action("Rotate at once", lambda actor, key: rotate_signing_key(actor, key.tenant, overlap=timedelta(0))),
    ]
