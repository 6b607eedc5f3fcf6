from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "hall_console.api"
    verbose_name = "Management API"

    def ready(self) -> None:
        from hall_console.api.tokens import revoke_all_tokens
        from hall_platform.people.actions import account_claimed

        account_claimed.connect(revoke_all_tokens)
