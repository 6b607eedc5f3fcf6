"""Times are shown, and typed times are read, in the zone that the browser reports in a cookie."""

from collections.abc import Callable
from functools import cache
from zoneinfo import available_timezones

from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

Handler = Callable[[HttpRequest], HttpResponseBase]

_known_zones = cache(available_timezones)


def viewer_zone(get_response: Handler) -> Handler:
    def in_zone(request: HttpRequest) -> HttpResponseBase:
        zone = request.COOKIES.get("zone", "")
        with timezone.override(zone if zone in _known_zones() else None):
            return get_response(request)

    return in_zone
