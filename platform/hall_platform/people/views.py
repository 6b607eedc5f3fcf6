from allauth.account.utils import perform_login
from django import forms
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import BaseUserCreationForm
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from hall_platform.people.actions import sign_up
from hall_platform.people.models import User
from hall_platform.tenants.invitations import accept_invitation, access_invitation, proves_address


class NewAccountForm(BaseUserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username"]


@never_cache
@sensitive_post_parameters()
@require_http_methods(["GET", "POST"])
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    """Opening the link changes nothing, so a mail scanner cannot use it up."""
    offer = access_invitation(token)
    account = User.objects.filter(email__iexact=offer.email).first()
    invited = account is not None and account == request.user
    form: forms.BaseForm | None = None if account else NewAccountForm(request.POST or None)
    if request.method == "POST" and account and invited:
        accept_invitation(account, offer)
        return redirect("/")
    if form and form.is_valid():
        username, password = form.cleaned_data["username"], form.cleaned_data["password1"]
        try:
            user = sign_up(offer, username, password, owns_address=proves_address(token, request.GET.get("proof", "")))
        except ValidationError as error:
            form.add_error(None, error.messages[0])
        else:
            response: HttpResponse = perform_login(request, user)
            return response
    return render(request, "account/invitation.html", {"invitation": offer, "invited": invited, "form": form})


@login_required
def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """Stands in for the admin's own form, which would skip throttling and the second factor."""
    if not request.user.is_staff:
        raise PermissionDenied("Only an operator may use the admin.")
    return redirect("admin:index")
