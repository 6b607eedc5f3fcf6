"""Where email goes while there is no mail server."""

import re

from django.core.mail import EmailMessage
from django.core.mail.backends import console


class EmailBackend(console.EmailBackend):
    def write_message(self, message: EmailMessage) -> None:
        """One line, since whole messages would push the passwords that `up` printed off the screen."""
        links = re.findall(r"https?://\S+", str(message.body))
        words = [f"To: {', '.join(message.to)};", *str(message.subject).split(), *links]
        self.stream.write(f"Email not sent (set AGENTHALL_EMAIL_URL). {' '.join(words)}\n")
