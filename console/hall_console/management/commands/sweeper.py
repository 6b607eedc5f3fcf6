from hall_console.launch.serving import AsyncRoleCommand


class Command(AsyncRoleCommand):
    help = "Fires timers and deadlines, and recovers the tasks of lost workers."
    roles = ["sweeper"]
