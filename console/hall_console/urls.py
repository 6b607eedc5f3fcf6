from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("hall_platform.urls")),
    path("admin/", admin.site.urls),
]
