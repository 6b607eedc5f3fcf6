from importlib import import_module
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from hall_platform.administration import WritingAdmin, action
from hall_platform.people.actions import create_user, remove_second_factor, update_user
from hall_platform.people.models import User

# These libraries' pages would change credentials with no audit entry, or show them.
for _library in ["django.contrib.auth", "allauth.account", "allauth.mfa", "allauth.socialaccount", "oauth2_provider"]:
    import_module(f"{_library}.admin")
    for _model in [model for model in admin.site._registry if model.__module__.startswith(_library)]:
        admin.site.unregister(_model)


class NewUserForm(forms.ModelForm[User]):
    first_password = forms.CharField(
        required=False,
        strip=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text="With none, the person uses single sign-on or asks for a password reset.",
    )


@admin.register(User)
class UserAdmin(WritingAdmin):
    """People are deactivated and never deleted, since tasks and decisions name them."""

    form = NewUserForm
    list_display = ["username", "email", "is_active", "is_superuser", "last_login"]
    list_filter = ["is_active", "is_superuser"]
    search_fields = ["username", "email", "first_name", "last_name"]
    ordering = ["username"]
    fixed = ["username", "last_login"]
    actions = [action("Remove second factor", remove_second_factor)]
    update = staticmethod(update_user)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None:
            return ["username", "email", "first_password", "is_superuser"]
        return ["username", "email", "first_name", "last_name", "is_active", "is_superuser", "last_login"]

    def create(self, actor: User, username: str, email: str, first_password: str, is_superuser: bool) -> User:
        return create_user(actor, username, email=email, password=first_password or None, operator=is_superuser)
