from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from hall_platform.administration import action
from hall_platform.callers.admin import OfCallerAdmin
from hall_platform.oauth.actions import delete_client, register_client, revoke_tokens
from hall_platform.oauth.models import Flow, OAuthClient
from hall_platform.people.models import User


class NewClientForm(forms.ModelForm[OAuthClient]):
    flow = forms.ChoiceField(choices=Flow)
    redirect_uris = forms.CharField(required=False, help_text="For the authorization code flow; separated by spaces.")
    public = forms.BooleanField(required=False, help_text="It runs on people's own machines, so it has no secret.")


@admin.register(OAuthClient)
class OAuthClientAdmin(OfCallerAdmin):
    exclude = ["tenant"]
    list_display = ["client_id", "caller", "flow", "created_by"]
    search_fields = ["application__client_id", "caller__name"]
    fixed = ["client_id", "flow"]
    actions = [action("Revoke tokens", revoke_tokens)]
    remove = staticmethod(delete_client)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, **kwargs, form=self.form if obj else NewClientForm)

    def create(self, actor: User, redirect_uris: str, **fields: Any) -> Any:
        client, secret = register_client(actor, redirect_uris=redirect_uris.split(), **fields)
        return client, {"Client id": client.client_id, "Client secret": secret or "none"}
