from typing import Any

from django.apps import AppConfig


def _pass_on(tenant_id: int, subject: str, text: str, link: str, **_: Any) -> None:
    from hall_tasks.approvals.notices import announce_to_owners

    announce_to_owners(tenant_id, subject, text, link)


class ApprovalsConfig(AppConfig):
    name = "hall_tasks.approvals"

    def ready(self) -> None:
        from hall_agents.catalog.standing import news_for_owners

        news_for_owners.connect(_pass_on)
