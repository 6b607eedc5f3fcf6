"""The audit log."""

from datetime import timedelta

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render

from hall_console.web.exports import csv_download
from hall_console.web.fields import DayField, start_of
from hall_console.web.pages import TenantRequest, tenant_page
from hall_platform.audit.models import AuditEntry
from hall_platform.audit.reading import access_audit, audit_csv
from hall_platform.tenants.access import Permission

PAGE_SIZE = 50


class AuditFilter(forms.Form):
    who = forms.CharField(required=False)
    action = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "key, or key.issued"}))
    target = forms.CharField(required=False)
    since = DayField(label="From", required=False)
    until = DayField(label="To", required=False)
    before = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def entries(self, request: TenantRequest) -> QuerySet[AuditEntry]:
        if not self.is_valid():
            return AuditEntry.objects.none()
        wanted = dict(self.cleaned_data)
        since, until, before = wanted.pop("since"), wanted.pop("until"), wanted.pop("before")
        wanted |= {"since": since and start_of(since), "until": until and start_of(until + timedelta(days=1))}
        entries = access_audit(request.user, request.tenant, **wanted)
        return entries.filter(pk__lt=before) if before else entries


@tenant_page(Permission.MANAGE)
def audit_log(request: TenantRequest) -> HttpResponse:
    form = AuditFilter(request.GET)
    entries = list(form.entries(request)[: PAGE_SIZE + 1])
    older = entries[PAGE_SIZE - 1].pk if len(entries) > PAGE_SIZE else None
    return render(request, "console/team/audit.html", {"form": form, "entries": entries[:PAGE_SIZE], "older": older})


@tenant_page(Permission.MANAGE)
def audit_export(request: TenantRequest) -> HttpResponseBase:
    form = AuditFilter(request.GET)
    if not form.is_valid():
        return render(request, "console/team/audit.html", {"form": form}, status=400)
    return csv_download(audit_csv(form.entries(request)), f"{request.tenant.slug}-audit.csv")
