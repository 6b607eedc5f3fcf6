"""Tells open inboxes to look again."""

from django.db import transaction

from hall_tasks import courier

INBOX_GROUP = "inbox"


def inbox_changed(tenant_id: int) -> None:
    transaction.on_commit(lambda: courier.broadcast(INBOX_GROUP, {"type": "inbox.changed", "tenant": tenant_id}))
