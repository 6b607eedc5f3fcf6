from django.db import models


class Payment(models.Model):
    """A line in the demo ledger, which stands in for an outside bank."""

    idempotency_key = models.CharField(max_length=64, unique=True)
    payee = models.CharField(max_length=200)
    amount = models.FloatField()
    paid_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.amount} to {self.payee}"
