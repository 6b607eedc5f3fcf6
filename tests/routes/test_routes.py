"""Runs the route table over HTTP."""

import re
from urllib.parse import urlsplit

import pytest
from django.contrib import admin
from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
from django.urls import get_resolver

from hall_console.asgi import application
from hall_platform.audit.models import AuditEntry
from hall_platform.tenants.models import Member
from hall_tasks.operations import OPERATIONS
from tests.routes.outcomes import CAST, SIGN_IN
from tests.routes.table import TABLE
from tests.routes.things import Things

IN_MIDDLEWARE = {"/healthz", "/readyz", "/metrics"}
REFUSALS = (SIGN_IN, 401, 403, 404)
# These name nothing that is a tenant's own.
SHARED = {"tenant", "source", "name", "unused_url", "message_id", "username"}


def django_routes():
    """Each route, with the methods that its view declares, if it does."""
    return {
        re.sub(r"<\w+:", "<", simplify_regex(pattern)).replace("\\", ""): set(getattr(view, "actions", ())) - {"head"}
        for view, pattern, *_ in extract_views_from_urlpatterns(get_resolver().url_patterns)
    }


def shape(route):
    return re.sub(r"<\w+>", "<>", route)


def test_every_route_has_a_row_and_every_row_a_route():
    routes = {shape(route): methods for route, methods in django_routes().items()}
    consumers = {str(route.pattern) for route in application.routes} - {""}  # the empty one leads to Django
    declared = routes.keys() | consumers | IN_MIDDLEWARE | {f"a2a:{name}" for name in OPERATIONS}
    listed = {shape(row.route) for row in TABLE}
    missing = {route for route in declared - listed if not route.startswith("/admin/")}
    missing |= {f"{method.upper()} {route}" for route, methods in routes.items() for method in methods}
    assert not missing - {shape(row.request) for row in TABLE}, "Add these to tests/routes/table.py"
    assert not listed - declared
    assert all(set(row.expected) == set(CAST) for row in TABLE)


async def outcome(client, method, path, **content):
    async with client.stream(method, path, **content) as response:  # an event stream need not be read to its end
        target = urlsplit(response.headers.get("Location", "")).path
        return SIGN_IN if target in ("/accounts/login/", "/admin/login/") else response.status_code


async def request_for(row, things):
    content = {"data": await things.fill(row.form), "json": await things.fill(row.json), "headers": row.headers}
    return await things.fill(row.path or row.route), content


def audited(*teams):
    counts = []
    for team in teams:
        with team.scope():
            counts.append(AuditEntry.objects.exclude(actor_kind="system").count())
    return counts


@pytest.mark.parametrize("row", TABLE, ids=lambda row: row.request)
async def test_route(row, team, other, cast):
    refused = [name for name in CAST if row.expected[name] in REFUSALS]
    path, content = await request_for(row, Things(team))
    before = audited(team, other)
    got = {name: await outcome(cast[name], row.method, path, **content) for name in refused}
    assert audited(team, other) == before, "a refused request changed something"

    for name in CAST:
        if name not in refused:
            if row.method != "GET":
                path, content = await request_for(row, Things(team))
            got[name] = await outcome(cast[name], row.method, path, **content)
    assert got == row.expected


def names_in(template):
    return set(re.findall(r"<(\w+)>", str(template)))


def is_in_a_tenant(row):
    return "<tenant>" in (row.path or row.route) and row.expected["outsider"] == 404


@pytest.mark.parametrize(
    "row",
    [row for row in TABLE if is_in_a_tenant(row) and names_in(row.path or row.route) - SHARED],
    ids=lambda row: row.request,
)
async def test_an_owner_cannot_reach_a_foreign_row_through_their_own_tenant(row, team, other, cast):
    path, content = await request_for(row, Things(team, tenant=other.slug))
    assert await outcome(cast["outsider"], row.method, path, **content) == 404


@pytest.mark.parametrize(
    "row",
    [row for row in TABLE if is_in_a_tenant(row) and names_in(row.form or row.json) - SHARED],
    ids=lambda row: row.request,
)
async def test_a_foreign_id_in_a_body_is_refused(row, team, other, cast):
    foreign = {name: await Things(other).get(name) for name in names_in(row.form or row.json) - SHARED}
    path, _ = await request_for(row, Things(team))
    _, content = await request_for(row, Things(team, **foreign))
    before = audited(team, other)
    assert await outcome(cast["owner"], row.method, path, **content) in (200, 400, 404)
    assert audited(team, other) == before


async def test_choices_hold_nothing_foreign(team, other, cast):
    for page in ("groups/new", "callers/new", "tasks"):
        own, foreign = [await cast["operator"].get(f"/t/{each.slug}/{page}/") for each in (team, other)]
        marks = ("expenses", team.approver.username)
        assert any(mark in own.text for mark in marks)
        assert not any(mark in foreign.text for mark in marks)
    for query in (f"caller={team.caller.pk}", "agent=expenses"):
        assert await outcome(cast["outsider"], "GET", f"/t/{other.slug}/tasks/?{query}") == 400
    for page in ("tasks/?text", "playground/?task"):
        response = await cast["outsider"].get(f"/t/{other.slug}/{page}={team.tasks['paid']}")
        assert response.status_code in (200, 404)
        assert "Conference hotel" not in response.text


async def test_only_operators_get_into_any_route_of_the_admin(team, cast):
    with team.scope():
        some_id = Member.objects.first().pk
    routes = sorted(route for route in django_routes() if route.startswith("/admin/") and route != "/admin/login/")
    assert len(routes) > 5 * len(admin.site._registry)
    for route in routes:
        path = re.sub(r"<\w+>", str(some_id), route.replace("<app_label>", "tenants"))
        for name, method in (("nobody", "GET"), ("owner", "POST")):
            # The admin's own sign-out page sends a stranger to its index, which sends them on.
            assert await outcome(cast[name], method, path) == (302 if "logout" in route else SIGN_IN), route
    for model in admin.site._registry:
        path = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        assert await outcome(cast["operator"], "GET", path) == 200, path
