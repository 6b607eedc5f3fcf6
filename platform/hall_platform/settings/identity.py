"""How people and callers prove who they are."""

AUTH_USER_MODEL = "people.User"
