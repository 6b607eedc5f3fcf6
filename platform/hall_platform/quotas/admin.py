from django.contrib import admin

from hall_platform.callers.admin import OfCallerAdmin
from hall_platform.people.models import User
from hall_platform.quotas.actions import set_quota
from hall_platform.quotas.models import LIMITS, Quota


@admin.register(Quota)
class QuotaAdmin(OfCallerAdmin):
    list_display = ["__str__", "caller", *LIMITS]
    search_fields = ["caller__name"]
    fixed = ["tenant", "caller"]
    create = staticmethod(set_quota)

    def update(self, actor: User, quota: Quota, **limits: int | None) -> None:
        set_quota(actor, quota.tenant, quota.caller, **limits)
