import json
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html, format_html_join
from django.views.decorators.http import require_POST

from hall_agents.catalog.agents import EDITABLE, create_agent, update_agent
from hall_agents.catalog.models import Agent, AgentVersion
from hall_agents.catalog.moves import make_move, open_moves
from hall_agents.catalog.reviewing import review
from hall_agents.catalog.versions import draft_version
from hall_platform.administration import TenantRowsAdmin


def _page_of(version: AgentVersion) -> str:
    return reverse("admin:catalog_agentversion_change", args=[version.pk])


@admin.register(Agent)
class AgentAdmin(TenantRowsAdmin):
    list_display = ["slug", "published", "host_name", "halted", "drift"]
    list_filter = [(name, admin.EmptyFieldListFilter) for name in ("published", "halted", "drift")]
    list_select_related = ["tenant", "published__agent"]  # type: ignore[assignment]
    search_fields = ["slug", "host_name"]
    fixed = ["tenant", "slug"]
    readonly_fields = ["cards", "halted", "drift"]
    create = staticmethod(create_agent)
    update = staticmethod(update_agent)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [*self.fixed, *self.readonly_fields, *EDITABLE] if obj else self.fixed

    @admin.display(description="Card versions")
    def cards(self, agent: Agent) -> str:
        rows = ((_page_of(version), version, version.state) for version in agent.versions.order_by("-number"))
        draft = f"{reverse('admin:catalog_agentversion_add')}?agent={agent.pk}"
        links = format_html_join("", '<a href="{}">{}</a> ({})<br>', rows)
        return format_html('{}<a href="{}">Draft a version</a>', links, draft)


@admin.register(AgentVersion)
class AgentVersionAdmin(TenantRowsAdmin):
    """A version can be drafted and moved, and never edited."""

    list_display = ["__str__", "state", "kind", "source", "checked_at", "published_at"]
    list_filter = ["state", "kind"]
    search_fields = ["agent__slug", "source"]
    raw_id_fields = ["agent"]
    change_form_template = "admin/card_version.html"

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        shown = ["tenant", "state", "checked_at", "published_at"] if obj else []
        return ["agent", "kind", "source", "settings", *shown]

    def create(self, actor: Any, agent: Agent, kind: str, source: str, settings: Any) -> AgentVersion:
        return draft_version(actor, agent, kind=kind, source=source or None, settings=settings or {})

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        return redirect(_page_of(obj))

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if version := kwargs.get("obj"):
            reviewed = review(version)
            card_text = json.dumps(reviewed.card, indent=2, ensure_ascii=False)
            context |= {"review": reviewed, "card_text": card_text, "moves": open_moves(version)}
        return super().render_change_form(request, context, *args, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        # A view of its own, because the admin's forms run in a transaction and the gate cannot.
        view = self.admin_site.admin_view(require_POST(self.move))
        return [path("<int:object_id>/move/", view, name="catalog_agentversion_move"), *super().get_urls()]

    def move(self, request: Any, object_id: int) -> HttpResponse:
        version = get_object_or_404(AgentVersion, pk=object_id)
        try:
            messages.success(request, make_move(request.user, version, request.GET.get("move", "")))
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
        return redirect(_page_of(version))
