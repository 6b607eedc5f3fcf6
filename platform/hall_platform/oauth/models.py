from django.db import models
from oauth2_provider.models import Application

from hall_platform.callers.models import Caller, Credential


class Flow(models.TextChoices):
    CLIENT_CREDENTIALS = "client_credentials"
    AUTHORIZATION_CODE = "authorization_code"
    DEVICE_CODE = "device_code"


GRANTS: dict[str, str] = {
    Flow.CLIENT_CREDENTIALS: Application.GRANT_CLIENT_CREDENTIALS,
    Flow.AUTHORIZATION_CODE: Application.GRANT_AUTHORIZATION_CODE,
    Flow.DEVICE_CODE: Application.GRANT_DEVICE_CODE,
}


class OAuthClient(Credential):
    """Says which caller, and so which tenant, an OAuth2 application is. One with no such row gets no token."""

    caller = models.ForeignKey(Caller, on_delete=models.CASCADE, related_name="oauth_clients")
    application = models.OneToOneField(
        Application, editable=False, on_delete=models.CASCADE, related_name="hall_client"
    )

    class Meta:
        verbose_name = "OAuth client"

    def __str__(self) -> str:
        return self.client_id

    @property
    def client_id(self) -> str:
        return str(self.application.client_id)

    @property
    def flow(self) -> str:
        return next(str(flow) for flow, grant in GRANTS.items() if grant == self.application.authorization_grant_type)
