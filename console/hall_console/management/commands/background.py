from hall_console.launch.roles import LIGHT_ROLES
from hall_console.launch.serving import AsyncRoleCommand


class Command(AsyncRoleCommand):
    help = f"Runs the light roles ({', '.join(LIGHT_ROLES)}) in one process."
    roles = LIGHT_ROLES
