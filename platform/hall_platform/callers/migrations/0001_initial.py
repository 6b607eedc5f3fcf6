import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import hall_platform.callers.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "__first__"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Caller",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("application", "Application"),
                            ("person", "Person"),
                            ("token_user", "Token User"),
                            ("anonymous", "Anonymous"),
                            ("visitor", "Visitor"),
                            ("gate", "Gate"),
                        ],
                        default="application",
                        editable=False,
                        max_length=16,
                    ),
                ),
                ("all_agents", models.BooleanField(default=False)),
                (
                    "agents",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            max_length=63,
                            validators=[
                                django.core.validators.RegexValidator(
                                    "\\A[a-z0-9][a-z0-9_-]{0,62}\\Z",
                                    "Use up to 63 lower-case letters, digits, hyphens or underscores.",
                                )
                            ],
                        ),
                        blank=True,
                        default=list,
                        help_text="Slugs of granted agents.",
                        size=None,
                    ),
                ),
                (
                    "scopes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            max_length=200,
                            validators=[
                                django.core.validators.RegexValidator(
                                    "\\A[!#-\\[\\]-~]+\\Z",
                                    "A scope is printable ASCII with no space, quote or backslash.",
                                )
                            ],
                        ),
                        blank=True,
                        default=list,
                        help_text="Scopes that skills may require. A token can narrow them, never widen them.",
                        size=None,
                    ),
                ),
                (
                    "disabled",
                    models.BooleanField(default=False, help_text="Refuses all its credentials, and keeps its tasks."),
                ),
                ("subject", models.TextField(blank=True, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "application",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="token_users",
                        to="callers.caller",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("hint", models.CharField(editable=False, help_text="The key's first characters.", max_length=16)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("revoked_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("last_used_on", models.DateField(blank=True, editable=False, null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
                (
                    "caller",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="keys", to="callers.caller"
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
            },
        ),
        migrations.CreateModel(
            name="Certificate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "identity",
                    models.CharField(
                        help_text="A SPIFFE id or DNS name that the certificate holds, or its SHA-256 fingerprint.",
                        max_length=500,
                    ),
                ),
                (
                    "authority",
                    models.TextField(
                        blank=True,
                        help_text="PEM of the CAs that may issue it directly. Empty: any CA that the proxy trusts.",
                    ),
                ),
                (
                    "caller",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="certificates", to="callers.caller"
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Issuer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.CharField(help_text="Exactly as the tokens' iss claim has it.", max_length=500)),
                (
                    "jwks_url",
                    models.CharField(blank=True, help_text="Empty: found by OpenID Connect discovery.", max_length=500),
                ),
                (
                    "audience",
                    models.CharField(blank=True, help_text="Empty: the agent's URL, or the tenant's.", max_length=500),
                ),
                (
                    "algorithms",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("RS256", "RS256"),
                                ("RS384", "RS384"),
                                ("RS512", "RS512"),
                                ("PS256", "PS256"),
                                ("PS384", "PS384"),
                                ("PS512", "PS512"),
                                ("ES256", "ES256"),
                                ("ES384", "ES384"),
                                ("ES512", "ES512"),
                                ("EdDSA", "EdDSA"),
                            ],
                            max_length=8,
                        ),
                        default=hall_platform.callers.models._default_algorithms,
                        size=None,
                    ),
                ),
                (
                    "scope_claim",
                    models.CharField(default="scope", help_text="Some providers use scp or roles.", max_length=100),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="IssuerClient",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "client_id",
                    models.CharField(help_text="The client_id, azp, cid or appid claim; else sub.", max_length=300),
                ),
                (
                    "caller",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="issuer_clients", to="callers.caller"
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "issuer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="clients", to="callers.issuer"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="caller",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "application")),
                fields=("tenant", "name"),
                name="caller_name_is_unambiguous",
                violation_error_message="A caller with this name already exists.",
            ),
        ),
        migrations.AddConstraint(
            model_name="caller",
            constraint=models.UniqueConstraint(
                condition=models.Q(("subject", ""), _negated=True),
                fields=("tenant", "subject"),
                name="one_caller_per_subject",
            ),
        ),
        migrations.AddConstraint(
            model_name="certificate",
            constraint=models.UniqueConstraint(
                fields=("tenant", "identity"),
                name="one_caller_per_certificate",
                violation_error_message="This identity already belongs to a caller.",
            ),
        ),
        migrations.AddConstraint(
            model_name="issuer",
            constraint=models.UniqueConstraint(
                fields=("tenant", "url"),
                name="issuer_is_unambiguous",
                violation_error_message="This issuer is already trusted.",
            ),
        ),
        migrations.AddConstraint(
            model_name="issuerclient",
            constraint=models.UniqueConstraint(
                fields=("issuer", "client_id"),
                name="one_caller_per_client",
                violation_error_message="This client already belongs to a caller.",
            ),
        ),
    ]
