from hall_console.launch.serving import AsyncRoleCommand


class Command(AsyncRoleCommand):
    help = "Serves A2A's gRPC binding."
    roles = ["grpc"]
