from agenthall import Agent
from agenthall.testing import start


def run(skill, content="go", **options):
    """Starts a task on an agent that has just this skill."""
    agent = Agent("test")
    agent.skill(skill)
    return start(agent, content, **options)
