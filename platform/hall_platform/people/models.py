from django.contrib.auth.models import AbstractUser
from django.contrib.sessions.base_session import AbstractBaseSession
from django.db import models
from django.db.models.functions import Lower

from hall_platform.digests import DigestField


class User(AbstractUser):
    """A person who signs in. A superuser is an operator."""

    class Meta:
        constraints = [
            # Either one signs a person in, whatever its case.
            models.UniqueConstraint(
                Lower("username"), name="username_is_unambiguous", violation_error_message="This username is taken."
            ),
            models.UniqueConstraint(
                Lower("email"),
                condition=~models.Q(email=""),
                name="email_is_unambiguous",
                violation_error_message="Someone already has this email address.",
            ),
        ]


class Session(AbstractBaseSession):
    """Unlike Django's own, a copy of this table signs nobody in."""

    session_key = DigestField(max_length=64, primary_key=True)
