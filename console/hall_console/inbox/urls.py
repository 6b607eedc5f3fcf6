from django.urls import path

from hall_console.inbox import views

app_name = "inbox"
urlpatterns = [
    path("inbox/", views.inbox, name="list"),
    path("inbox/<uuid:approval_id>/", views.one_request, name="request"),
    path("t/<tenant>/announcements/", views.announcements, name="announcements"),
    path("t/<tenant>/announcements/disconnect/", views.stop_chat, name="disconnect"),
]
