from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVector, SearchVectorField
from django.db import models
from django.db.models import Q

from hall_agents.catalog.models import Agent, validate_host_name
from hall_platform.tenants.models import TenantOwned, validate_slug


class Visibility(models.TextChoices):
    PRIVATE = "private", "Private"
    SHARED = "shared", "Shared with named tenants"
    PUBLIC = "public", "Public"


class Grade(models.TextChoices):
    """How well the weakest way into an agent is guarded."""

    A = "A", "A: only tokens from an OAuth2 server, or client certificates, and a signed card"
    B = "B", "B: a credential in a header"
    C = "C", "C: a password, a key in the URL, or no encryption"
    D = "D", "D: no credential"


def _words() -> Any:
    return ArrayField(models.TextField(), default=list, blank=True, editable=False)


class OutsideAgent(TenantOwned):
    """An agent that runs elsewhere, known by its card's address."""

    slug = models.CharField("name", max_length=63, validators=[validate_slug])
    card_url = models.CharField("card URL", max_length=2000, help_text="The agent's address, or its card's.")
    secret = models.CharField(max_length=200, blank=True, help_text="The tenant's secret that holds its credential.")
    secret_is_token = models.BooleanField(default=False, help_text="The secret is a bearer token, not an API key.")
    sample = models.TextField(blank=True, help_text="A message with no side effect, which the gate may send it.")
    trusted_keys = models.JSONField(null=True, blank=True, help_text="A JWKS. Its card must be signed by one of them.")
    report = models.JSONField(null=True, blank=True, editable=False)
    drift = models.TextField(blank=True, editable=False)
    checked_at = models.DateTimeField(null=True, blank=True, editable=False)
    recheck_at = models.DateTimeField(null=True, blank=True, editable=False, db_index=True)

    def __str__(self) -> str:
        return self.slug


class Listing(TenantOwned):
    """An agent's entry in the registry. All but its sharing and its cost comes from its public card."""

    slug = models.CharField(max_length=63, editable=False)
    agent = models.OneToOneField(Agent, models.CASCADE, null=True, blank=True, editable=False, related_name="listing")
    outside = models.OneToOneField(
        OutsideAgent, models.CASCADE, null=True, blank=True, editable=False, related_name="listing"
    )
    visibility = models.CharField(max_length=16, choices=Visibility, default=Visibility.PRIVATE)
    shared_with = ArrayField(models.BigIntegerField(), default=list, blank=True, editable=False)  # tenants' ids
    cost = models.CharField(max_length=200, blank=True, help_text="In your own words, such as €0.02 a contract.")

    serving = models.BooleanField(default=False, editable=False)
    drifting = models.BooleanField(default=False, editable=False)
    card_url = models.TextField(blank=True, editable=False)
    card = models.JSONField(default=dict, blank=True, editable=False, help_text="In A2A 1.0's fields.")
    name = models.TextField(blank=True, editable=False)
    description = models.TextField(blank=True, editable=False)
    skill_text = models.TextField(blank=True, editable=False)
    keywords = models.TextField(blank=True, editable=False)
    provider = models.TextField(blank=True, editable=False)
    provider_domain = models.TextField(blank=True, editable=False)
    provider_verified = models.BooleanField(default=False, editable=False)
    skills = _words()
    tags = _words()
    input_types = _words()
    output_types = _words()
    capabilities = _words()
    schemes = _words()
    grade = models.CharField(max_length=1, choices=Grade, default=Grade.D, editable=False)
    words = models.GeneratedField(
        expression=SearchVector("name", weight="A", config="english")
        + SearchVector("description", "keywords", weight="B", config="english")
        + SearchVector("skill_text", "provider", weight="C", config="english"),
        output_field=SearchVectorField(),
        db_persist=True,
    )
    updated_at = models.DateTimeField(auto_now=True)

    observed_tasks = models.PositiveIntegerField(default=0, editable=False)
    success_rate = models.FloatField(null=True, blank=True, editable=False)
    median_seconds = models.FloatField(null=True, blank=True, editable=False)

    relevance = 0.0  # set by a search

    class Meta:
        indexes = [GinIndex(fields=["words"], name="listing_words")]
        constraints = [
            # Prevents a hosted agent and an outside one from sharing a name.
            models.UniqueConstraint(
                fields=["tenant", "slug"],
                name="listing_name_is_unambiguous",
                violation_error_message="An agent with this name already exists.",
            ),
            models.CheckConstraint(condition=Q(agent=None) | Q(outside=None), name="hosted_or_outside"),
        ]

    def __str__(self) -> str:
        return self.slug

    @property
    def address(self) -> str:
        return f"{self.tenant.slug}/{self.slug}"


class VerifiedDomain(TenantOwned):
    """The operator vouches that the tenant speaks for the provider at this domain."""

    domain = models.CharField(max_length=253, validators=[validate_host_name])

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "domain"], name="domain_is_verified_once")]

    def __str__(self) -> str:
        return self.domain
