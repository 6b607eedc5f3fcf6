"""The page on which a task's requester gives it a credential."""

from functools import partial
from uuid import UUID

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from hall_console.web.pages import PersonRequest, posted, submit
from hall_tasks.credentials.actions import MAX_LENGTH, access_wait, supply_credential
from hall_tasks.credentials.waits import description_of


class CredentialForm(forms.Form):
    secret = forms.CharField(
        label="Credential",
        max_length=MAX_LENGTH,
        widget=forms.PasswordInput({"autocomplete": "off", "autofocus": True}),
        help_text="It is kept encrypted, for this task only, and removed when the task ends.",
    )


@sensitive_post_parameters()
@never_cache
@login_required
def credential_page(request: PersonRequest, task_id: UUID, key: str) -> HttpResponse:
    wait = access_wait(request.user, task_id, key)
    form = CredentialForm(posted(request))
    if submit(form, partial(supply_credential, request.user, task_id, key)):
        return redirect(request.path)
    context = {"form": form, "wait": wait, "agent": wait.task.agent, "description": description_of(wait.request)}
    return render(request, "credential.html", context)


urlpatterns = [path("credentials/<uuid:task_id>/<slug:key>/", credential_page, name="credential")]
