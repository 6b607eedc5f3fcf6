"""All HTTP to addresses that tenants and callers choose. Nothing else in the platform may contact them."""

from hall_platform.outbound.client import Reply, request, stream
from hall_platform.outbound.guard import OutboundError, Refused, check_url

__all__ = ["OutboundError", "Refused", "Reply", "check_url", "request", "stream"]
