"""The toolkit's protocol endpoints. Its pages for registering applications are left out: they know no tenants."""

from django.urls import path
from oauth2_provider import views as toolkit

from hall_platform.oauth import views

app_name = "oauth2_provider"

urlpatterns = [
    path(".well-known/oauth-authorization-server", views.server_metadata, name="oauth-server-metadata"),
    path("oauth/authorize/", views.AuthorizationView.as_view(), name="authorize"),
    path("oauth/token/", views.TokenView.as_view(), name="token"),
    path("oauth/revoke_token/", toolkit.RevokeTokenView.as_view(), name="revoke-token"),
    path("oauth/device-authorization/", views.DeviceAuthorizationView.as_view(), name="device-authorization"),
    path("oauth/device/", toolkit.DeviceUserCodeView.as_view(form_class=views.UserCodeForm), name="device"),
    path("oauth/device/<slug:client_id>/<slug:user_code>/", toolkit.DeviceConfirmView.as_view(), name="device-confirm"),
    path(
        "oauth/device/<slug:client_id>/<slug:user_code>/status/",
        toolkit.DeviceGrantStatusView.as_view(),
        name="device-grant-status",
    ),
]
