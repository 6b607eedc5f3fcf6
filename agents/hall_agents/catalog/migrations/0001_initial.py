import datetime

import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import hall_agents.catalog.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "__first__"),
    ]

    operations = [
        migrations.CreateModel(
            name="Agent",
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
                    ),
                ),
                (
                    "access",
                    models.JSONField(blank=True, default=dict, help_text="The credentials that the agent accepts."),
                ),
                (
                    "serves_jsonrpc",
                    models.BooleanField(
                        default=True, help_text="0.3 clients need this binding.", verbose_name="JSON-RPC"
                    ),
                ),
                ("serves_http_json", models.BooleanField(default=True, verbose_name="HTTP+JSON")),
                ("serves_grpc", models.BooleanField(default=True, verbose_name="gRPC")),
                ("streaming", models.BooleanField(default=True)),
                ("push_notifications", models.BooleanField(default=True)),
                (
                    "host_name",
                    models.CharField(
                        blank=True,
                        help_text="A name of the agent's own, such as expenses.example.com, that points at this server.",
                        max_length=253,
                        validators=[hall_agents.catalog.models.validate_host_name],
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        default="default",
                        help_text="Only this queue's workers run it.",
                        max_length=63,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9][a-z0-9_-]{0,62}\\Z",
                                "Use up to 63 lower-case letters, digits, hyphens or underscores.",
                            )
                        ],
                    ),
                ),
                (
                    "max_running",
                    models.PositiveIntegerField(
                        blank=True, help_text="The most tasks that may run at once, over all workers.", null=True
                    ),
                ),
                (
                    "recognise_repeats",
                    models.BooleanField(
                        default=True,
                        help_text="A message sent twice returns the first task instead of starting another.",
                    ),
                ),
                (
                    "question_timeout",
                    models.DurationField(
                        blank=True,
                        default=datetime.timedelta(days=30),
                        help_text="How long a question with no deadline stays open.",
                        null=True,
                        validators=[hall_agents.catalog.models.validate_timeout],
                    ),
                ),
                (
                    "task_timeout",
                    models.DurationField(
                        blank=True,
                        help_text="A task still open after this long fails.",
                        null=True,
                        validators=[hall_agents.catalog.models.validate_timeout],
                    ),
                ),
                (
                    "skills_needing_approval",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=200), blank=True, default=list, size=None
                    ),
                ),
                ("approval_group", models.CharField(blank=True, help_text="Who approves those skills.", max_length=63)),
                (
                    "provider_name",
                    models.CharField(blank=True, help_text="The organization that the card names.", max_length=200),
                ),
                (
                    "provider_url",
                    models.CharField(
                        blank=True,
                        help_text="That organization's website.",
                        max_length=200,
                        validators=[django.core.validators.URLValidator(["https", "http"])],
                    ),
                ),
                (
                    "card_needs_credential",
                    models.BooleanField(default=False, help_text="Only the agent's callers may read its card."),
                ),
                (
                    "halted",
                    models.TextField(blank=True, editable=False, help_text="Why the agent takes no new tasks, if so."),
                ),
                (
                    "drift",
                    models.TextField(
                        blank=True, editable=False, help_text="What the last recheck found wrong, if anything."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AgentVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("kind", models.CharField(default="python", max_length=32)),
                (
                    "source",
                    models.CharField(
                        blank=True, help_text="For a Python agent, the installed agent's name.", max_length=200
                    ),
                ),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("manifest", models.JSONField(help_text="The part of the card that comes from the agent itself.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("verified", "Verified"),
                            ("published", "Published"),
                            ("retired", "Retired"),
                        ],
                        default="draft",
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "report",
                    models.JSONField(blank=True, editable=False, help_text="What the gate last found.", null=True),
                ),
                ("checked_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "checked_code",
                    models.CharField(blank=True, editable=False, help_text="The code that last passed.", max_length=64),
                ),
                ("recheck_at", models.DateTimeField(blank=True, db_index=True, editable=False, null=True)),
                ("published_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="catalog.agent"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
            options={
                "verbose_name": "card version",
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="published",
            field=models.ForeignKey(
                blank=True,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="catalog.agentversion",
            ),
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.CharField(max_length=63, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.agentversion",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="TrialDelivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("hook", models.CharField(max_length=32)),
                ("authorization", models.BinaryField()),
                ("body", models.BinaryField()),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="catalog.trial"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddConstraint(
            model_name="agentversion",
            constraint=models.UniqueConstraint(fields=("agent", "number"), name="version_number_is_unambiguous"),
        ),
        migrations.AddConstraint(
            model_name="agentversion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "published")), fields=("agent",), name="one_published_version"
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(
                fields=("tenant", "slug"),
                name="one_agent_per_address",
                violation_error_message="An agent with this name already exists.",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(
                condition=models.Q(("host_name", ""), _negated=True),
                fields=("host_name",),
                name="one_agent_per_host_name",
                violation_error_message="Another agent has that host name.",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("serves_jsonrpc", True), ("serves_http_json", True), ("serves_grpc", True), _connector="OR"
                ),
                name="agent_is_reachable",
                violation_error_message="Leave at least one binding on.",
            ),
        ),
    ]
