from django.urls import path

from hall_console.publishing import catalog, listings

app_name = "publishing"
urlpatterns = [
    path("catalog/", catalog.public_catalog, name="catalog"),
    path("t/<slug:tenant>/registry/", catalog.registry, name="registry"),
    path("t/<slug:tenant>/registry/register/", listings.register, name="register"),
    path("t/<slug:tenant>/registry/listings/<slug:slug>/", listings.listing, name="listing"),
    path("t/<slug:tenant>/registry/listings/<slug:slug>/recheck/", listings.recheck, name="recheck"),
    path("t/<slug:tenant>/registry/listings/<slug:slug>/unregister/", listings.unregister, name="unregister"),
    path("t/<slug:tenant>/signing-key/rotate/", listings.rotate_key, name="rotate-key"),
]
