from django import forms
from django.contrib import admin

from hall_platform.administration import TenantRowsAdmin
from hall_platform.people.models import User
from hall_platform.secrets.actions import delete_secret, set_secret
from hall_platform.secrets.models import Secret
from hall_platform.tenants.models import Tenant


class SecretForm(forms.ModelForm[Secret]):
    new_value = forms.CharField(widget=forms.PasswordInput(attrs={"autocomplete": "off"}), label="Value")


@admin.register(Secret)
class SecretAdmin(TenantRowsAdmin):
    form = SecretForm
    fields = ["tenant", "name", "new_value"]
    list_display = ["name", "updated_at"]
    search_fields = ["name"]
    fixed = ["tenant", "name"]
    remove = staticmethod(delete_secret)

    def create(self, actor: User, tenant: Tenant, name: str, new_value: str) -> Secret:
        return set_secret(actor, tenant, name, new_value)

    def update(self, actor: User, secret: Secret, new_value: str) -> None:
        set_secret(actor, secret.tenant, secret.name, new_value)
