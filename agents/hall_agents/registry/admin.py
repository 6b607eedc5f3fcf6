from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from hall_agents.registry import actions, outside
from hall_agents.registry.models import Listing, OutsideAgent, VerifiedDomain
from hall_platform.administration import TenantRowsAdmin


@admin.register(Listing)
class ListingAdmin(TenantRowsAdmin):
    list_display = ["slug", "visibility", "serving", "drifting", "grade", "provider", "provider_verified"]
    list_filter = ["visibility", "serving", "drifting", "grade"]
    search_fields = ["slug", "name", "provider"]
    fields = ["tenant", "slug", "card_url", "visibility", "shared", "cost", "success_rate", "median_seconds"]
    readonly_fields = ["tenant", "slug", "card_url", "shared", "success_rate", "median_seconds"]
    update = staticmethod(actions.set_listing)

    @admin.display(description="Shared with")
    def shared(self, listing: Listing) -> str:
        return ", ".join(actions.shared_slugs(listing))


@admin.register(OutsideAgent)
class OutsideAgentAdmin(TenantRowsAdmin):
    list_display = ["slug", "card_url", "checked_at", "drift"]
    search_fields = ["slug", "card_url"]
    readonly_fields = ["checked_at", "drift"]
    actions = ["recheck"]
    remove = staticmethod(outside.unregister_outside)

    @admin.action(description="Check again")
    def recheck(self, request: HttpRequest, rows: Any) -> None:
        actor: Any = request.user
        for row in rows:
            self.message_user(request, f"{row}: {outside.recheck_outside(actor, row).summary}.")


@admin.register(VerifiedDomain)
class VerifiedDomainAdmin(TenantRowsAdmin):
    list_display = ["domain"]
    search_fields = ["domain"]
    create = staticmethod(actions.verify_domain)
    remove = staticmethod(actions.withdraw_domain)
