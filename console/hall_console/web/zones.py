"""Times are shown, and typed times are read, in the zone that the browser reports in a cookie."""

from functools import cache
from zoneinfo import available_timezones

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

_known_zones = cache(available_timezones)


class ViewerZone(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        zone = request.COOKIES.get("zone")
        timezone.activate(zone if zone and zone in _known_zones() else settings.TIME_ZONE)
