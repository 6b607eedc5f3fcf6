"""What the management API needs from Django."""

API_APPS = ["hall_console.api", "rest_framework", "drf_spectacular_sidecar"]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "hall_console.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["hall_console.api.authentication.WithinReach"],
    "DEFAULT_PARSER_CLASSES": ["hall_console.api.wire.Parser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "hall_console.api.paging.Cursors",
    "DEFAULT_SCHEMA_CLASS": "hall_console.api.description.Schema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "hall_console.api.wire.answer_error",
    "DURATION_FORMAT": "iso-8601",
    "URL_FORMAT_OVERRIDE": None,
    "SCHEMA_COERCE_PATH_PK": False,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Agenthall management API",
    "DESCRIPTION": "Manages tenants, people, callers, agents, tasks and approvals, with the rights of a person.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": r"/api/v1(/tenants/\{tenant\}(?=/(?!suspend|resume)))?",
    "POSTPROCESSING_HOOKS": [],
}
