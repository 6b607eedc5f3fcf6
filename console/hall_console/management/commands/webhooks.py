from hall_console.launch.serving import AsyncRoleCommand


class Command(AsyncRoleCommand):
    help = "Sends push notifications."
    roles = ["webhooks"]
