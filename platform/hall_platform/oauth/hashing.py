from django.contrib.auth.hashers import PBKDF2PasswordHasher

from hall_platform.digests import new_secret


class ClientSecretHasher(PBKDF2PasswordHasher):
    """We make client secrets from 256 random bits, so stretching them would only slow the token endpoint."""

    algorithm = "client_secret"
    iterations = 1


def new_token(_request: object) -> str:
    return new_secret("aht")
