import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import hall_agents.catalog.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "__first__"),
        ("tenants", "__first__"),
    ]

    operations = [
        migrations.CreateModel(
            name="OutsideAgent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.CharField(
                        max_length=63,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9][a-z0-9_-]{0,62}\\Z",
                                "Use up to 63 lower-case letters, digits, hyphens or underscores.",
                            )
                        ],
                        verbose_name="name",
                    ),
                ),
                (
                    "card_url",
                    models.CharField(
                        help_text="The agent's address, or its card's.", max_length=2000, verbose_name="card URL"
                    ),
                ),
                (
                    "secret",
                    models.CharField(
                        blank=True, help_text="The tenant's secret that holds its credential.", max_length=200
                    ),
                ),
                (
                    "secret_is_token",
                    models.BooleanField(default=False, help_text="The secret is a bearer token, not an API key."),
                ),
                (
                    "sample",
                    models.TextField(
                        blank=True, help_text="A message with no side effect, which the gate may send it."
                    ),
                ),
                (
                    "trusted_keys",
                    models.JSONField(
                        blank=True, help_text="A JWKS. Its card must be signed by one of them.", null=True
                    ),
                ),
                ("report", models.JSONField(blank=True, editable=False, null=True)),
                ("drift", models.TextField(blank=True, editable=False)),
                ("checked_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("recheck_at", models.DateTimeField(blank=True, db_index=True, editable=False, null=True)),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Listing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.CharField(editable=False, max_length=63)),
                (
                    "visibility",
                    models.CharField(
                        choices=[("private", "Private"), ("shared", "Shared with named tenants"), ("public", "Public")],
                        default="private",
                        max_length=16,
                    ),
                ),
                (
                    "shared_with",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), blank=True, default=list, editable=False, size=None
                    ),
                ),
                (
                    "cost",
                    models.CharField(
                        blank=True, help_text="In your own words, such as €0.02 a contract.", max_length=200
                    ),
                ),
                ("serving", models.BooleanField(default=False, editable=False)),
                ("drifting", models.BooleanField(default=False, editable=False)),
                ("card_url", models.TextField(blank=True, editable=False)),
                ("card", models.JSONField(blank=True, default=dict, editable=False, help_text="In A2A 1.0's fields.")),
                ("name", models.TextField(blank=True, editable=False)),
                ("description", models.TextField(blank=True, editable=False)),
                ("skill_text", models.TextField(blank=True, editable=False)),
                ("keywords", models.TextField(blank=True, editable=False)),
                ("provider", models.TextField(blank=True, editable=False)),
                ("provider_domain", models.TextField(blank=True, editable=False)),
                ("provider_verified", models.BooleanField(default=False, editable=False)),
                (
                    "skills",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, editable=False, size=None
                    ),
                ),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, editable=False, size=None
                    ),
                ),
                (
                    "input_types",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, editable=False, size=None
                    ),
                ),
                (
                    "output_types",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, editable=False, size=None
                    ),
                ),
                (
                    "capabilities",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, editable=False, size=None
                    ),
                ),
                (
                    "schemes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, editable=False, size=None
                    ),
                ),
                (
                    "grade",
                    models.CharField(
                        choices=[
                            ("A", "A: only tokens from an OAuth2 server, or client certificates, and a signed card"),
                            ("B", "B: a credential in a header"),
                            ("C", "C: a password, a key in the URL, or no encryption"),
                            ("D", "D: no credential"),
                        ],
                        default="D",
                        editable=False,
                        max_length=1,
                    ),
                ),
                (
                    "words",
                    models.GeneratedField(
                        db_persist=True,
                        expression=django.contrib.postgres.search.CombinedSearchVector(
                            django.contrib.postgres.search.CombinedSearchVector(
                                django.contrib.postgres.search.SearchVector("name", config="english", weight="A"),
                                "||",
                                django.contrib.postgres.search.SearchVector(
                                    "description", "keywords", config="english", weight="B"
                                ),
                                django.contrib.postgres.search.SearchConfig("english"),
                            ),
                            "||",
                            django.contrib.postgres.search.SearchVector(
                                "skill_text", "provider", config="english", weight="C"
                            ),
                            django.contrib.postgres.search.SearchConfig("english"),
                        ),
                        output_field=django.contrib.postgres.search.SearchVectorField(),
                    ),
                ),
                ("updated_at", models.DateTimeField(auto_now=True)),
                ("observed_tasks", models.PositiveIntegerField(default=0, editable=False)),
                ("success_rate", models.FloatField(blank=True, editable=False, null=True)),
                ("median_seconds", models.FloatField(blank=True, editable=False, null=True)),
                (
                    "agent",
                    models.OneToOneField(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listing",
                        to="catalog.agent",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
                (
                    "outside",
                    models.OneToOneField(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listing",
                        to="registry.outsideagent",
                    ),
                ),
            ],
            options={
                "indexes": [django.contrib.postgres.indexes.GinIndex(fields=["words"], name="listing_words")],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("tenant", "slug"),
                        name="listing_name_is_unambiguous",
                        violation_error_message="An agent with this name already exists.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("agent", None), ("outside", None), _connector="OR"),
                        name="hosted_or_outside",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="VerifiedDomain",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "domain",
                    models.CharField(max_length=253, validators=[hall_agents.catalog.models.validate_host_name]),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("tenant", "domain"), name="domain_is_verified_once")],
            },
        ),
    ]
