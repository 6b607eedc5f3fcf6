from django.contrib.auth.models import AbstractUser


class User(AbstractUser):
    """A person who signs in. A superuser is an operator."""
