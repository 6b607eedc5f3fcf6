"""A page begins after the last row of the one before, so it costs the same anywhere and never skips or repeats."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from django.core import signing
from django.db.models import Q
from rest_framework import serializers
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

DEFAULT_SIZE, MAX_SIZE = 50, 200


class _Wanted(serializers.Serializer[Any]):
    limit = serializers.IntegerField(min_value=1, max_value=MAX_SIZE, default=DEFAULT_SIZE)
    cursor = serializers.CharField(default="")


class Cursors(BasePagination):
    """A view's `ordering` is unique, and all of it runs one way."""

    def begin(self, request: Request) -> tuple[list[str], int]:
        """Where the last page ended, and the size of this one."""
        self._request, self._next = request, ""
        wanted = _Wanted(data=request.query_params)
        wanted.is_valid(raise_exception=True)
        cursor, size = wanted.validated_data["cursor"], wanted.validated_data["limit"]
        try:
            return signing.loads(cursor, salt=self._salt()) if cursor else [], size
        except signing.BadSignature:
            raise serializers.ValidationError({"cursor": "This is not a cursor of this list."}) from None

    def continue_after(self, position: Sequence[object]) -> None:
        cursor = signing.dumps(list(map(str, position)), salt=self._salt())
        self._next = replace_query_param(self._request.build_absolute_uri(), "cursor", cursor)

    def _salt(self) -> str:
        return self._request.path.rstrip("/")

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        position, size = self.begin(request)
        names = [name.removeprefix("-") for name in view.ordering]
        beyond = "lt" if view.ordering[0].startswith("-") else "gt"
        if position:
            later = Q()
            for end, name in enumerate(names):
                later |= Q(*zip(names[:end], position, strict=False), (f"{name}__{beyond}", position[end]))
            # The second condition follows from the first, and lets an index start at the right place.
            queryset = queryset.filter(later, **{f"{names[0]}__{beyond}e": position[0]})
        rows = list(queryset.order_by(*view.ordering)[: size + 1])
        if len(rows) > size:
            self.continue_after([attrgetter(name)(rows[size - 1]) for name in names])
        return rows[:size]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self._next or None})

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        following = {"type": "string", "nullable": True, "description": "The address of the next page, if any."}
        return {"type": "object", "required": ["results", "next"], "properties": {"results": schema, "next": following}}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        limit = {"type": "integer", "minimum": 1, "maximum": MAX_SIZE, "default": DEFAULT_SIZE}
        return [
            {"name": "limit", "in": "query", "required": False, "schema": limit},
            {"name": "cursor", "in": "query", "required": False, "schema": {"type": "string"}},
        ]
