from django.apps import AppConfig


class OAuthConfig(AppConfig):
    name = "hall_platform.oauth"
    verbose_name = "OAuth"

    def ready(self) -> None:
        from hall_platform.oauth import receivers  # noqa: F401
