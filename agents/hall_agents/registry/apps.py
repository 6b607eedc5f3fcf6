from django.apps import AppConfig


class RegistryConfig(AppConfig):
    name = "hall_agents.registry"

    def ready(self) -> None:
        from hall_agents.catalog.agents import agent_changed
        from hall_agents.registry.indexing import list_hosted

        agent_changed.connect(list_hosted)
