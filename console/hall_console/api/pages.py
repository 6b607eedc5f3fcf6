"""What stands around the resources: the OpenAPI document, its reader, and the page for personal tokens."""

from functools import cache, partial

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import resolve, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe
from django_scopes import scopes_disabled
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

from hall_console.api.models import PersonalToken, Reach
from hall_console.api.tokens import issue_token, revoke_token
from hall_console.web.pages import COPY_NOW, PersonRequest, posted, shown_once, submit
from hall_platform.tenants.access import find_or_404


@cache
def _document() -> bytes:
    with scopes_disabled():  # it looks at querysets, and runs none
        described = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return bytes(OpenApiJsonRenderer().render(described, renderer_context={}))


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), content_type="application/json")


@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")


@csrf_exempt  # the view that it leads to does its own check
def elsewhere(request: HttpRequest, rest: str) -> HttpResponseBase:
    """A trailing slash makes no difference, and an unknown address gets JSON too."""
    if rest.endswith("/") and rest.strip("/"):
        match = resolve(request.path_info.rstrip("/"))
        response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
        return response
    return JsonResponse({"detail": "Not found."}, status=404)


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    reach = forms.ChoiceField(label="It may", choices=Reach.choices, initial=Reach.READ, widget=forms.RadioSelect)
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[(7, "In a week"), (30, "In 30 days"), (90, "In 90 days"), (365, "In a year")],
        coerce=int,
        initial=30,
    )


@never_cache
@login_required
def tokens(request: PersonRequest) -> HttpResponse:
    form = TokenForm(posted(request))
    if done := submit(form, partial(issue_token, request.user, request.user)):
        return shown_once(request, "Your new token", COPY_NOW, {"Personal token": done.result}, reverse("api:tokens"))
    own = PersonalToken.objects.filter(user=request.user).order_by("-id")
    return render(request, "api/tokens.html", {"form": form, "tokens": own})


@login_required
@require_POST
def revoke(request: PersonRequest, token: int) -> HttpResponse:
    revoke_token(request.user, find_or_404(PersonalToken.objects.filter(user=request.user), pk=token))
    messages.success(request, "The token is revoked.")
    return redirect("api:tokens")
