from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from hall_agents.registry.indexing import CAPABILITIES, SCHEMES
from hall_agents.registry.models import Grade, Listing
from hall_agents.registry.search import Query, search
from hall_console.api.base import Plain, Row, TenantResource


class ListingSerializer(Row):
    address = serializers.CharField(help_text="tenant/agent")
    relevance = serializers.FloatField(help_text="From 0 to 1.")

    class Meta:
        model = Listing
        fields = ["address", "name", "description", "relevance", "card_url", "card", "cost", "grade", "provider"]
        fields += ["provider_verified", "drifting", "success_rate", "median_seconds"]


class RegistryFilters(Plain):
    text = serializers.CharField(required=False)
    skills = serializers.ListField(child=serializers.CharField(), required=False)
    tags = serializers.ListField(child=serializers.CharField(), required=False)
    provider = serializers.CharField(required=False)
    input_type = serializers.CharField(required=False, help_text="A media type.")
    output_type = serializers.CharField(required=False, help_text="A media type.")
    capability = serializers.ChoiceField(list(CAPABILITIES), required=False)
    scheme = serializers.ChoiceField(list(SCHEMES.values()), required=False)
    grade = serializers.ChoiceField(Grade.values, required=False, help_text="Or better.")


class Registry(TenantResource):
    model, serializer_class, filters = Listing, ListingSerializer, RegistryFilters

    def list(self, request: Request, **route: Any) -> Response:
        """Searches the agents that the tenant may see, best first. Seeing one is no grant to call it."""
        position, size = self.cursors.begin(request)
        start = int(position[0]) if position else 0
        found = search(self.tenant, Query(**self.query()), limit=size + 1, offset=start)
        if len(found) > size:
            self.cursors.continue_after([start + size])
        return self.get_paginated_response(ListingSerializer(found[:size], many=True).data)
