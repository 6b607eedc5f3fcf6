"""The cast, and what each of them may get from a route."""

from dataclasses import dataclass, field

ROLES = ("viewer", "approver", "developer", "owner")
# The outsider owns another tenant. The two keys are API keys: the tenant's own, and the outsider's.
# The token is the viewer's personal token for the management API.
PEOPLE = ("outsider", *ROLES, "operator")
CAST = ("nobody", "key", "foreign key", "token", *PEOPLE)
SIGN_IN = "sent to sign in"


def anyone(status):
    return dict.fromkeys(CAST, status)


def signed_in(status=200):
    return anyone(SIGN_IN) | dict.fromkeys(PEOPLE, status)


def only(*allowed, status):
    """Other members are told that they may not. To an outsider, it does not exist."""
    return signed_in(403) | {"outsider": 404} | dict.fromkeys(allowed, status)


def members(status=200):
    return only(*ROLES, "operator", status=status)


def developers(status=200):
    return only("developer", "owner", "operator", status=status)


def owners(status=200):
    return only("owner", "operator", status=status)


def operators(status=200):
    return signed_in(403) | {"operator": status}


def in_api(expected):
    """It takes a session or a personal token, and no caller's key."""
    return {name: 401 if got == SIGN_IN else got for name, got in expected.items()} | {"token": expected["viewer"]}


def callers(status=200):
    """A session counts for nothing here."""
    return anyone(401) | {"key": status}


@dataclass
class Row:
    """`<name>` in the route and in the body stands for the method of `Things` with that name."""

    request: str  # a method, and a route as Django or the ASGI router declares it, with placeholders of our own
    expected: dict
    path: str = ""  # what to request, where that is not the route itself
    form: dict | None = None
    json: dict | None = None
    headers: dict = field(default_factory=dict)

    @property
    def method(self):
        return self.request.split()[0]

    @property
    def route(self):
        return self.request.split()[1]
