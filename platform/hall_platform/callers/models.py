from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone

from hall_platform.tenants.models import TenantOwned, validate_slug

validate_scope = RegexValidator(r"\A[!#-\[\]-~]+\Z", "A scope is printable ASCII with no space, quote or backslash.")

# Public-key algorithms only: with a shared-secret one, the issuer's public key would sign tokens.
ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]


class CallerKind(models.TextChoices):
    APPLICATION = "application"  # made by an owner; the others appear on first use
    PERSON = "person"  # a member, in the playground
    TOKEN_USER = "token_user"  # someone on whose behalf an application holds a token
    ANONYMOUS = "anonymous"
    VISITOR = "visitor"  # another tenant's caller, whose tasks delegate to a granted agent
    GATE = "gate"  # the publishing gate


class Caller(TenantOwned):
    """Whoever sends messages and owns the tasks that they start. It outlives its credentials."""

    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=16, choices=CallerKind, default=CallerKind.APPLICATION, editable=False)
    all_agents = models.BooleanField(default=False)
    agents = ArrayField(
        models.CharField(max_length=63, validators=[validate_slug]),
        default=list,
        blank=True,
        help_text="Slugs of granted agents.",
    )
    scopes = ArrayField(
        models.CharField(max_length=200, validators=[validate_scope]),
        default=list,
        blank=True,
        help_text="Scopes that skills may require. A token can narrow them, never widen them.",
    )
    disabled = models.BooleanField(default=False, help_text="Refuses all its credentials, and keeps its tasks.")
    application = models.ForeignKey(
        "self", null=True, blank=True, editable=False, on_delete=models.CASCADE, related_name="token_users"
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, editable=False, on_delete=models.PROTECT, related_name="+"
    )
    # What tells apart the callers that appear on first use; for a token's user, the issuer, client and subject.
    subject = models.TextField(blank=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "name"],
                condition=models.Q(kind="application"),
                name="caller_name_is_unambiguous",
                violation_error_message="A caller with this name already exists.",
            ),
            models.UniqueConstraint(
                fields=["tenant", "subject"], condition=~models.Q(subject=""), name="one_caller_per_subject"
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Credential(TenantOwned):
    """A way to prove to be a caller. Whoever made it is the requester of its tasks, unless a token names a user."""

    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, editable=False, on_delete=models.PROTECT, related_name="+"
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class ApiKey(Credential):
    caller = models.ForeignKey(Caller, on_delete=models.CASCADE, related_name="keys")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(max_length=16, editable=False, help_text="The key's first characters.")
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True, editable=False)
    last_used_on = models.DateField(null=True, blank=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.hint}…"

    @property
    def status(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= timezone.now() else "active"


def _default_algorithms() -> list[str]:
    return ["RS256"]


class Issuer(TenantOwned):
    """A tenant's own identity provider, whose JWTs its agents may accept."""

    url = models.CharField(max_length=500, help_text="Exactly as the tokens' iss claim has it.")
    jwks_url = models.CharField(max_length=500, blank=True, help_text="Empty: found by OpenID Connect discovery.")
    audience = models.CharField(max_length=500, blank=True, help_text="Empty: the agent's URL, or the tenant's.")
    algorithms = ArrayField(
        models.CharField(max_length=8, choices=[(name, name) for name in ALGORITHMS]), default=_default_algorithms
    )
    scope_claim = models.CharField(max_length=100, default="scope", help_text="Some providers use scp or roles.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "url"],
                name="issuer_is_unambiguous",
                violation_error_message="This issuer is already trusted.",
            )
        ]

    def __str__(self) -> str:
        return self.url


class IssuerClient(Credential):
    """Says which caller a client of an issuer is. Tokens of any other client are refused."""

    caller = models.ForeignKey(Caller, on_delete=models.CASCADE, related_name="issuer_clients")
    issuer = models.ForeignKey(Issuer, on_delete=models.CASCADE, related_name="clients")
    client_id = models.CharField(max_length=300, help_text="The client_id, azp, cid or appid claim; else sub.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["issuer", "client_id"],
                name="one_caller_per_client",
                violation_error_message="This client already belongs to a caller.",
            )
        ]

    def __str__(self) -> str:
        return self.client_id


class Certificate(Credential):
    """Says which caller a client certificate is."""

    caller = models.ForeignKey(Caller, on_delete=models.CASCADE, related_name="certificates")
    identity = models.CharField(
        max_length=500, help_text="A SPIFFE id or DNS name that the certificate holds, or its SHA-256 fingerprint."
    )
    authority = models.TextField(
        blank=True, help_text="PEM of the CAs that may issue it directly. Empty: any CA that the proxy trusts."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "identity"],
                name="one_caller_per_certificate",
                violation_error_message="This identity already belongs to a caller.",
            )
        ]

    def __str__(self) -> str:
        return self.identity
