"""Signing in, and the OAuth2 server."""

from allauth.account.urls import urlpatterns as account_urls
from django.urls import include, path

from hall_platform.people import views

# Accounts come from invitations. An email address says who a token's user is, so only an operator changes one.
_LEFT_OUT = {"account_signup", "account_email", "account_confirm_email", "account_email_verification_sent"}

urlpatterns = [
    path("", include("hall_platform.oauth.urls")),
    path("accounts/", include([url for url in account_urls if url.name not in _LEFT_OUT])),
    path("accounts/2fa/", include("allauth.mfa.urls")),
    path("accounts/sso/", include("allauth.socialaccount.urls")),
    path("accounts/", include("allauth.socialaccount.providers.openid_connect.urls")),
    path("accounts/invitations/<str:token>/", views.invitation, name="invitation"),
    path("admin/login/", views.admin_sign_in, name="admin-sign-in"),
]
