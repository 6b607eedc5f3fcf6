"""What the OpenAPI document says beyond what it finds in the views."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

from hall_console.api.wire import ErrorSerializer

_ERRORS = {
    "400": "The request is malformed, or cannot be carried out.",
    "401": "It has no valid personal token.",
    "403": "The person's role, or the token's reach, is too small.",
    "404": "It does not exist, or is another tenant's.",
}


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            content = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer, "response").ref}}
            for status, description in (_ERRORS | getattr(self.view, "other_errors", {})).items():
                operation["responses"][status] = {"description": description, "content": content}
        return operation

    def get_override_parameters(self) -> Any:
        filters = getattr(self.view, "filters", None)
        return [filters] if filters and getattr(self.view, "action", "") == "list" else []


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "hall_console.api.authentication.TokenAuthentication"
    name = "personalToken"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer", "description": "Make one at /tokens/."}
