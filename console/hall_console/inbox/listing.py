"""The list of requests: its tabs, filters and pages."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.db.models import Q, QuerySet
from django.http import QueryDict

from hall_console.inbox.counts import count
from hall_platform.people.models import User
from hall_platform.tenants.access import access_tenants
from hall_tasks.approvals.access import access_approvals
from hall_tasks.approvals.deciders import waiting_for
from hall_tasks.approvals.models import Approval, ApprovalKind, ApprovalStatus

PAGE_SIZE = 30
# No index serves the filters, so one request looks through this many rows, and offers to go on.
WINDOW = 10_000
_MAX_TENANT_CHOICES = 100


class Filters(forms.Form):
    """A filter that makes no sense, as from an old link, is ignored."""

    tab = forms.ChoiceField(choices=[("open", ""), ("history", "")], widget=forms.HiddenInput)
    q = forms.CharField(widget=forms.SearchInput({"placeholder": "Search requests", "aria-label": "Search requests"}))
    tenant = forms.CharField(widget=forms.Select({"aria-label": "Tenant"}))
    kind = forms.ChoiceField(
        choices=[("", "Any kind"), *ApprovalKind.choices], widget=forms.Select({"aria-label": "Kind"})
    )
    outcome = forms.ChoiceField(
        choices=[("", "Any outcome"), *ApprovalStatus.choices[1:]], widget=forms.Select({"aria-label": "Outcome"})
    )
    stuck = forms.BooleanField()
    after = forms.UUIDField()

    def __init__(self, person: User, query: QueryDict) -> None:
        super().__init__(query)
        self.tenants = list(access_tenants(person).values_list("slug", "name")[:_MAX_TENANT_CHOICES])
        for field in self.fields.values():
            field.required = False
        self.full_clean()
        chosen = self.cleaned_data.get("tenant", "")  # a link can name one that is not listed
        choices = {"": "All tenants", **dict(self.tenants)}
        self.fields["tenant"].widget.choices = choices | {chosen: choices.get(chosen, chosen)}


@dataclass(frozen=True)
class Tab:
    label: str
    url: str
    count: str
    is_current: bool


class Listing:
    def __init__(self, person: User, query: QueryDict) -> None:
        self.filters = Filters(person, query)
        self.chosen: dict[str, Any] = {name: value for name, value in self.filters.cleaned_data.items() if value}
        self.tab = self.chosen.get("tab", "")
        self.is_filtered = bool(self.chosen.keys() - {"tab"})
        self.query = urlencode(self.chosen)
        self._visible = access_approvals(person)
        self._by_tab = {
            "": waiting_for(person),
            "open": self._visible.filter(status=ApprovalStatus.OPEN),
            "history": self._visible.filter(closed_at__isnull=False),
        }
        matching, edge = self._matching()
        found = list(matching.select_related("tenant", "agent", "requester")[: PAGE_SIZE + 1])
        self.rows, self.is_full = found[:PAGE_SIZE], len(found) > PAGE_SIZE
        last = self.rows[-1].pk if self.is_full else edge
        self.older = urlencode(self.chosen | {"after": last}) if last else ""

    def tabs(self) -> list[Tab]:
        return [
            Tab("For you", "/inbox/", count(self._by_tab[""]), not self.tab),
            Tab("All open", "/inbox/?tab=open", count(self._by_tab["open"]), self.tab == "open"),
            Tab("History", "/inbox/?tab=history", "", self.tab == "history"),
        ]

    def _matching(self) -> tuple[QuerySet[Approval], UUID | None]:
        """Newest first; and the window's last row, if the window may not hold them all."""
        moment = "closed_at" if self.tab == "history" else "created_at"
        rows = self._by_tab[self.tab].order_by(f"-{moment}", "-pk")
        if tenant := self.chosen.get("tenant"):
            rows = rows.filter(tenant__slug=tenant)
        after = self.chosen.get("after")
        if after and (last := self._visible.filter(pk=after).values_list(moment, flat=True).first()):
            rows = rows.filter(**{f"{moment}__lte": last}).exclude(**{moment: last, "pk__gte": after})
        lookups = {"kind": "kind", "outcome": "status", "stuck": "stuck"}
        wanted = Q(**{lookups[name]: value for name, value in self.chosen.items() if name in lookups})
        if text := self.chosen.get("q"):
            wanted &= Q(title__icontains=text) | Q(agent__slug=text) | Q(requester__username=text)
        edge = None
        if wanted and (at_edge := list(rows.values_list("pk", moment)[WINDOW : WINDOW + 1])):
            [(edge, earliest)] = at_edge
            rows = rows.filter(**{f"{moment}__gte": earliest}).exclude(**{moment: earliest, "pk__lt": edge})
        return rows.filter(wanted).defer("request_json", "details_json"), edge
