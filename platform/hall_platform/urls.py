"""Signing in, and the OAuth2 server."""

from django.urls import include, path

urlpatterns = [
    path("", include("hall_platform.oauth.urls")),
]
