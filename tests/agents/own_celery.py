"""An agent whose team already has a Celery application of its own."""

from celery import Celery, shared_task

from agenthall import Agent, Context

agent = Agent("own-celery", description="Says where its shared tasks go.")
billing = Celery("billing", broker="memory://")


@shared_task
def send_invoice():
    pass


@agent.skill
async def enqueue(ctx: Context) -> str:
    return await ctx.step("enqueue", lambda: send_invoice.delay().app.main)
