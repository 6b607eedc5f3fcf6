"""Runs a skill in plain pytest, with no services, on the engine that the workers use.

The skill is replayed from its top after every step and at every pause, which exposes code that is unsafe to replay.
"""

from agenthall.testing.memory import UnsafeToReplay
from agenthall.testing.tasks import TaskUnderTest, start

__all__ = ["TaskUnderTest", "UnsafeToReplay", "start"]
