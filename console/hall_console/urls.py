from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("hall_platform.urls")),
    path("", include("hall_console.protected_resources")),
    path("", include("hall_tasks.webhooks.urls")),
    path("", include("hall_tasks.files.urls")),
    path("", include("hall_tasks.credentials.urls")),
    path("", include("hall_console.credential_page")),
    path("", include("hall_agents.signing.urls")),
    path("", include("hall_console.inbox.urls")),
    path("", include("hall_console.web.urls")),
    path("", include("hall_agents.registry.discovery")),
    path("", include("hall_console.publishing.urls")),
    path("", include("hall_console.api.urls")),
    path("admin/", admin.site.urls),
]
