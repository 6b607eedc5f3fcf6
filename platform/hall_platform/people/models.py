from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower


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
