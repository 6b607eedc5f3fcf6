"""Logs, traces and metrics."""

import os

from hall_platform.variables import choice

METRICS_TOKEN = os.environ.get("AGENTHALL_METRICS_TOKEN", "")

_FORMATS = {"json": "hall_platform.telemetry.logs.JsonLines", "text": "hall_platform.telemetry.logs.TextLines"}
# Below a warning, these quote addresses, headers and bodies, or report every job and request.
_TALKATIVE = """
    a2a aiohttp anthropic asyncio boto3 botocore celery channels_redis daphne google_genai grpc httpcore httpcore2 httpx
    httpx2 kombu mcp oauth2_provider oauthlib openai psycopg urllib3 uvicorn
""".split()  # noqa: SIM905

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"lines": {"()": _FORMATS[choice("AGENTHALL_LOG_FORMAT", *_FORMATS)]}},
    "filters": {"outages": {"()": "hall_platform.telemetry.logs.OnceAMinute"}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "lines",
            "filters": ["outages"],
        }
    },
    "root": {
        "handlers": ["stderr"],
        "level": choice("AGENTHALL_LOG_LEVEL", "warning", "debug", "info", "error").upper(),
    },
    "loggers": {
        **{name: {"level": "WARNING"} for name in _TALKATIVE},
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},  # a warning is a 4xx, which any stranger can cause
    },
}

os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")  # a2a-sdk's own tracing, which it deprecates

_has_endpoint = any(os.environ.get(f"OTEL_EXPORTER_OTLP_{name}") for name in ("ENDPOINT", "TRACES_ENDPOINT"))
TRACING = (
    os.environ.get("OTEL_SDK_DISABLED", "").lower() != "true"
    and choice("OTEL_TRACES_EXPORTER", *(("otlp", "none") if _has_endpoint else ("none", "otlp"))) == "otlp"
)
if TRACING:
    _EXPORTERS = {
        "http/protobuf": "opentelemetry.exporter.otlp.proto.http.trace_exporter.OTLPSpanExporter",
        "grpc": "opentelemetry.exporter.otlp.proto.grpc.trace_exporter.OTLPSpanExporter",
    }
    _name = "TRACES_PROTOCOL" if os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") else "PROTOCOL"
    SPAN_EXPORTER = _EXPORTERS[choice(f"OTEL_EXPORTER_OTLP_{_name}", *_EXPORTERS)]
