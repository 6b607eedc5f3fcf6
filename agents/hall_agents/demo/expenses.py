"""A demo agent that asks the caller, waits for a person, and pays exactly once."""

from datetime import timedelta

from pydantic import BaseModel, Field

from agenthall import Agent, Context
from hall_agents.demo.models import Payment

APPROVAL_LIMIT = 500

agent = Agent("expenses", description="Checks and pays expense claims.")


class Claim(BaseModel):
    payee: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")
    amount: float = Field(gt=0, le=1_000_000)
    purpose: str = ""
    cost_center: str = ""


class Receipt(BaseModel):
    reference: str
    payee: str
    amount: float
    cost_center: str


def transfer(claim: Claim, idempotency_key: str) -> Receipt:
    """Like a bank, the ledger answers a key that it has seen with the first payment."""
    payment, _ = Payment.objects.get_or_create(
        idempotency_key=idempotency_key, defaults={"payee": claim.payee, "amount": claim.amount}
    )
    reference = f"PAY-{payment.idempotency_key[:10].upper()}"
    return Receipt(reference=reference, payee=payment.payee, amount=payment.amount, cost_center=claim.cost_center)


@agent.skill(tags=["finance"], examples=['{"payee": "Conference hotel", "amount": 900}'])
async def reimburse(ctx: Context, claim: Claim) -> Receipt:
    """Pay back an expense."""
    await ctx.progress("Checking the policy")
    if not claim.cost_center:
        claim.cost_center = await ctx.ask("Which cost center?")
    if claim.amount > APPROVAL_LIMIT:
        title = f"Pay {claim.amount:,.2f} to {claim.payee}"
        await ctx.approve(title, details=claim, group="finance", timeout=timedelta(days=3))
    return await ctx.step("pay", transfer, claim)
