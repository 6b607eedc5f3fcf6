"""How fast the registry finds one agent among 10,000, and how long the gate takes."""

import statistics
import time

import aiohttp

from benchmarks.report import heading, row

REQUEST = "Takes application/pdf, reviews contracts, returns JSON, streams"
SEARCHES = 200

# Every card but the demo's is made up. Many meet all of the request but one part; none meets all of it.
FILL = """
import random
from django.db import connection
from django_scopes import scopes_disabled
from hall_agents.registry.indexing import describe
from hall_agents.registry.models import Listing
from hall_platform.tenants.models import Tenant

verbs = "reviews translates drafts summarises signs files classifies checks schedules compares".split()
things = "contracts invoices resumes tickets orders claims papers policies emails budgets leases patents".split()
types = ["application/pdf", "application/json", "text/plain", "text/csv", "image/png"]
chance, listings = random.Random(1), []
tenants = Tenant.objects.bulk_create(Tenant(slug=f"t{n}", name=f"Team {n}") for n in range(500))
while len(listings) < 9_999:
    verb, thing = chance.choice(verbs), chance.choice(things)
    takes, returns, streams = chance.sample(types, 2), chance.sample(types, 2), chance.random() < 0.7
    if (verb, thing) == ("reviews", "contracts") and types[0] in takes and types[1] in returns and streams:
        continue
    name = f"{thing}-{len(listings)}"
    text = f"{verb.title()} {thing} for the {chance.choice(['legal', 'finance', 'sales'])} team, and says what it did."
    card = {
        "name": name,
        "description": text,
        "supportedInterfaces": [{"url": f"https://example.com/{name}"}],
        "capabilities": {"streaming": streams},
        "defaultInputModes": takes,
        "defaultOutputModes": returns,
        "skills": [{"id": verb, "name": verb.title(), "description": text, "tags": [thing]}],
    }
    listings.append(Listing(tenant=chance.choice(tenants), slug=name, serving=True, visibility="public"))
    describe(listings[-1], card, signed=True)
with scopes_disabled():
    Listing.objects.bulk_create(listings, batch_size=500)
    Listing.objects.filter(tenant__slug="acme", slug="contracts").update(visibility="public")
connection.cursor().execute("VACUUM ANALYZE")
"""

GATE = """
from django_scopes import scopes_disabled
from hall_agents.catalog.models import Agent
from hall_agents.catalog.publishing import verify_version
with scopes_disabled():
    version = Agent.objects.get(tenant__slug="acme", slug="probe").published
    print(*(verify_version(None, version).seconds for _ in range(3)))
"""


async def search(hall):
    hall.python(FILL)
    milliseconds, firsts = [], set()
    async with aiohttp.ClientSession(raise_for_status=True) as http:
        for _ in range(SEARCHES):
            started = time.perf_counter()
            async with http.post(f"{hall.url}/search", json={"query": {"text": REQUEST}}) as response:
                firsts.add((await response.json())["results"][0]["identifier"].split(":", 3)[3])
            milliseconds.append(1000 * (time.perf_counter() - started))
    heading("Registry, 10,000 cards", "Figure")
    row("`contracts` comes first", firsts == {"acme:contracts"})
    row("POST /search, median ms", statistics.median(milliseconds))
    row("POST /search, 95th percentile ms", statistics.quantiles(milliseconds, n=20)[-1])
    row("The gate on `probe`, s", statistics.median(map(float, hall.python(GATE).split())))
