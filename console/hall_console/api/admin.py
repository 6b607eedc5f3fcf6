from django.contrib import admin

from hall_console.api.models import PersonalToken
from hall_console.api.tokens import revoke_token
from hall_platform.administration import WritingAdmin, action


@admin.register(PersonalToken)
class PersonalTokenAdmin(WritingAdmin):
    list_display = ["name", "user", "hint", "reach", "expires_at", "last_used_on"]
    list_filter = ["reach"]
    search_fields = ["user__username", "hint"]
    actions = [action("Revoke", revoke_token)]
