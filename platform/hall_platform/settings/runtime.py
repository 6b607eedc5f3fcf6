"""How tasks run."""

import os

# Python files and modules whose agents are installed, separated by commas.
AGENTS = [source.strip() for source in os.environ.get("AGENTHALL_AGENTS", "").split(",") if source.strip()]

LEASE_SECONDS = float(os.environ.get("AGENTHALL_LEASE_SECONDS", "10"))
WORKER_TURNS = int(os.environ.get("AGENTHALL_WORKER_TURNS", "5000"))
WORKER_GRACE_SECONDS = float(os.environ.get("AGENTHALL_WORKER_GRACE_SECONDS", "25"))
