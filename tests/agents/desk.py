"""An agent that asks people for whatever its caller describes."""

from datetime import date
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, Field, SecretStr, field_validator

from agenthall import Agent, Context

agent = Agent("desk", description="Asks people to approve or answer.")


class Order(BaseModel):
    supplier: str = "Nordlicht GmbH"
    amount: Decimal = Field(Decimal("900.00"), gt=0, le=5000)
    seats: int = Field(3, ge=1)
    due: date = date(2030, 1, 31)
    note: str = "First line\nsecond line "
    pin: SecretStr = SecretStr("4711")

    @field_validator("seats")
    @classmethod
    def not_thirteen(cls, seats):
        if seats == 13:
            raise ValueError("no table seats thirteen")
        return seats


class Address(BaseModel):
    city: str
    postcode: str = Field(pattern=r"^\d{5}$")


class Guest(BaseModel):
    name: str
    vegetarian: bool = False


class Trip(BaseModel):
    leaving: date
    travel_class: Literal["economy", "business"]
    hotel: Address
    guests: list[Guest] = Field(min_length=1)


@agent.skill(tags=["test"], input_modes=["application/json", "application/pdf"])
async def desk(ctx: Context, wish: dict[str, Any]) -> dict[str, Any]:
    """Takes the arguments of `ctx.approve`, with `"details": "order"` for a typed order; or `ask` and `group`."""
    if "ask" in wish:
        kind = {"trip": Trip, "number": int}[wish["ask"]]
        return {"answer": await ctx.ask("Where to?", kind, group=wish["group"], timeout=wish.get("timeout"))}
    if wish.get("details") == "order":
        wish["details"] = Order()
    decision = await ctx.approve(wish.pop("title", "Buy it"), **wish)
    pin = decision.details.pin.get_secret_value() if isinstance(decision.details, Order) else None
    return {"details": decision.details, "by": decision.decided_by, "comment": decision.comment, "pin": pin}
