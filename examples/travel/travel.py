"""Settles a trip by delegating to two agents at once: the hosted `expenses`, and `mileage`, which runs elsewhere."""

import asyncio

from pydantic import BaseModel

from agenthall import Agent, Context

agent = Agent("travel", description="Settles the expenses of a business trip.")


class Trip(BaseModel):
    hotel: str
    hotel_bill: float
    kilometres: int


class Settlement(BaseModel):
    hotel_payment: str
    mileage_allowance: float


@agent.skill(tags=["finance", "travel"])
async def settle(ctx: Context, trip: Trip) -> Settlement:
    """Pay the hotel, and work out the allowance for the drive."""
    hotel, mileage = await asyncio.gather(
        ctx.call("expenses", {"payee": trip.hotel, "amount": trip.hotel_bill, "cost_center": "Travel"}),
        ctx.call("mileage", str(trip.kilometres)),
    )
    return Settlement(hotel_payment=hotel.data["reference"], mileage_allowance=float(mileage.text))
