"""The overview and usage pages."""

from django.db.models import Sum
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render

from hall_agents.catalog.models import Agent
from hall_console.web.exports import csv_download
from hall_console.web.overview.attention import concerns
from hall_console.web.overview.charts import bar_chart, last_days
from hall_console.web.overview.figures import SAMPLE, charts_for, daily_totals
from hall_console.web.pages import TenantRequest, tenant_page
from hall_console.web.tasks.finding import find_tasks
from hall_console.web.wording import number
from hall_platform.callers.models import ApiKey, CallerKind
from hall_platform.quotas.allowances import DEFAULTS
from hall_platform.quotas.models import Quota
from hall_platform.spreadsheets import csv_lines
from hall_tasks.usage.models import DailyUsage, StoredBytes

FIGURES = ["tasks", "completed", "failed", "stored_bytes"]


@tenant_page()
def overview(request: TenantRequest) -> HttpResponse:
    agents = list(Agent.objects.order_by("slug"))
    context = {
        "agents": agents,
        "has_key": ApiKey.objects.filter(caller__kind=CallerKind.APPLICATION).exists(),
        "concerns": list(concerns(request, agents)),
        "charts": charts_for(last_days(14)),
        "sample": SAMPLE,
        "tasks": find_tasks(size=6).tasks,
    }
    return render(request, "console/overview.html", context)


@tenant_page()
def usage(request: TenantRequest) -> HttpResponse:
    days = last_days(30)
    tasks = daily_totals(days, "tasks")
    totals = {f"all_{name}": Sum(name) for name in FIGURES}
    quota = Quota.objects.filter(caller=None).values(*DEFAULTS).first() or {}
    context = {
        "chart": bar_chart("Tasks in the last 30 days", number(sum(tasks.values())), days, {"tasks": tasks}, number),
        "agents": DailyUsage.objects.filter(day__gte=days[0])
        .values("agent__slug")
        .annotate(**totals)
        .order_by("-all_tasks"),
        "stored": StoredBytes.objects.aggregate(total=Sum("size", default=0))["total"],
        "limits": DEFAULTS | {name: value for name, value in quota.items() if value is not None},
    }
    return render(request, "console/usage.html", context)


@tenant_page()
def usage_export(request: TenantRequest) -> HttpResponseBase:
    rows = DailyUsage.objects.order_by("day", "agent__slug").values_list("day", "agent__slug", *FIGURES)
    return csv_download(csv_lines(["day", "agent", *FIGURES], rows.iterator()), f"{request.tenant.slug}-usage.csv")
