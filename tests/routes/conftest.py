from contextlib import AsyncExitStack

import pytest


@pytest.fixture(scope="module")
async def team(hall, new_team):
    """A tenant of the table's own, because its rows add and delete."""
    from tests.web.furnishing import furnish

    team = await furnish(new_team())
    team.publish("clerk")
    team.publish("desk")
    clerk = team.client("clerk", team.add_caller("assistant", created_by=team.owner)[1])
    team.tasks["credential"] = (await clerk.send("hello", metadata={"skillId": "sign_in"}))["id"]
    large = await team.client().send([{"raw": "AAAA" * 100_000, "mediaType": "application/pdf"}])
    team.file_link = large["history"][0]["parts"][0]["url"]
    return team


@pytest.fixture(scope="module")
def other(hall, new_team):
    return new_team()


@pytest.fixture(scope="module")
async def cast(team, other):
    """An HTTP client for each of the cast."""
    from hall_console.api.tokens import issue_token
    from tests.web.furnishing import new_operator
    from tests.web.people import visitor

    people = {
        "outsider": other.owner,
        "viewer": team.add_member("viewer"),
        "approver": team.approver,
        "developer": team.add_member("developer"),
        "owner": team.owner,
        "operator": new_operator(),
    }
    clients = {name: visitor(people.get(name)) for name in ["nobody", "key", "foreign key", "token", *people]}
    token = issue_token(None, people["viewer"], "Routes", "decide", 1)
    clients["token"].headers["Authorization"] = f"Bearer {token}"
    clients["key"].headers["X-API-Key"], clients["foreign key"].headers["X-API-Key"] = team.key, other.key
    async with AsyncExitStack() as stack:
        yield {name: await stack.enter_async_context(client) for name, client in clients.items()}
