"""What a config asks to have sent with each request."""

from typing import Self

from agenthall.wire import AuthenticationInfo, Wire


class Credentials(Wire):
    token: str | None = None
    authentication: AuthenticationInfo | None = None

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls.model_validate_json(text or "{}")

    def headers(self) -> dict[str, str]:
        headers = {"X-A2A-Notification-Token": self.token} if self.token else {}
        if self.authentication and self.authentication.credentials:
            headers["Authorization"] = f"{self.authentication.scheme} {self.authentication.credentials}".strip()
        return headers
