import django.contrib.postgres.fields
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("callers", "__first__"),
        ("catalog", "__first__"),
        ("tenants", "__first__"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("context_id", models.TextField()),
                ("conversation", models.UUIDField(help_text="The context, together with its agent and caller.")),
                ("skill", models.TextField(blank=True)),
                (
                    "trial",
                    models.BooleanField(
                        help_text="Started by the publishing gate, so left out of inboxes and statistics."
                    ),
                ),
                (
                    "trace",
                    models.TextField(
                        blank=True, db_default="", help_text="The W3C `traceparent`, then any `tracestate`."
                    ),
                ),
                (
                    "observers",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        help_text="Who is told of each change; see `store.editing.OBSERVERS`.",
                        size=None,
                    ),
                ),
                ("created_at", models.DateTimeField()),
                ("deadline", models.DateTimeField(null=True)),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("TASK_STATE_SUBMITTED", "Submitted"),
                            ("TASK_STATE_WORKING", "Working"),
                            ("TASK_STATE_COMPLETED", "Completed"),
                            ("TASK_STATE_FAILED", "Failed"),
                            ("TASK_STATE_CANCELED", "Canceled"),
                            ("TASK_STATE_INPUT_REQUIRED", "Input required"),
                            ("TASK_STATE_REJECTED", "Rejected"),
                            ("TASK_STATE_AUTH_REQUIRED", "Auth required"),
                        ]
                    ),
                ),
                ("status_at", models.DateTimeField()),
                ("status_seq", models.PositiveIntegerField(help_text="The event that holds the present status.")),
                ("last_seq", models.PositiveIntegerField()),
                ("size", models.PositiveBigIntegerField(help_text="Characters in the log and the journal.")),
                ("journaled", models.BooleanField()),
                ("asking", models.TextField(blank=True, help_text="The key of the wait last put to the caller.")),
                ("queue", models.TextField()),
                ("queued_at", models.DateTimeField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("attempt", models.PositiveIntegerField()),
                ("writes", models.PositiveIntegerField(help_text="How many of the attempt's writes are stored.")),
                ("losses", models.PositiveSmallIntegerField(help_text="Leases lost since the task last paused.")),
                ("alone", models.BooleanField(help_text="The attempt has a process to itself.")),
                ("crashes", models.PositiveSmallIntegerField(help_text="Leases lost while alone.")),
                (
                    "agent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.agent",
                    ),
                ),
                (
                    "caller",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="callers.caller",
                    ),
                ),
                (
                    "requester",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="catalog.agentversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JournalRecord",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "task", "key", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("key", models.TextField()),
                ("kind", models.TextField()),
                ("name", models.TextField()),
                ("digest", models.TextField()),
                ("status", models.TextField()),
                ("request", models.TextField(null=True)),
                ("value", models.TextField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("tries", models.PositiveIntegerField()),
                ("started_at", models.DateTimeField()),
                ("updated_at", models.DateTimeField()),
                (
                    "task",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tasks.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "task", "seq", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("seq", models.PositiveIntegerField()),
                ("kind", models.TextField()),
                ("key", models.TextField(blank=True)),
                ("body", models.TextField()),
                ("last", models.BooleanField(help_text="The artifact ends here.")),
                ("at", models.DateTimeField()),
                (
                    "fingerprint",
                    models.UUIDField(help_text="Recognises a caller's message when it is sent again.", null=True),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tasks.task",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["tenant", "id"], name="task_by_tenant"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["caller", "agent", "status_at", "id"], name="task_by_caller"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["conversation", "id"], name="task_by_conversation"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("queued_at__isnull", False)), fields=["agent", "queued_at"], name="task_queued"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("lease_until__isnull", False)), fields=["lease_until"], name="task_leased"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(
                    ("lease_until", None),
                    ("queued_at", None),
                    models.Q(
                        (
                            "state__in",
                            ["TASK_STATE_CANCELED", "TASK_STATE_COMPLETED", "TASK_STATE_FAILED", "TASK_STATE_REJECTED"],
                        ),
                        _negated=True,
                    ),
                ),
                fields=["tenant"],
                name="task_paused",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("state__in", ["TASK_STATE_CANCELED", "TASK_STATE_FAILED", "TASK_STATE_REJECTED"])),
                fields=["tenant", "state", "id"],
                name="task_unfinished",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("deadline__isnull", False)), fields=["deadline"], name="task_deadline"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("losses__gte", 2), ("queued_at__isnull", False)),
                fields=["losses"],
                name="task_suspect",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(("queued_at", None), ("lease_until", None), _connector="OR"), name="queued_or_leased"
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("lease_until", None), ("queued_at", None)),
                    models.Q(
                        (
                            "state__in",
                            ["TASK_STATE_CANCELED", "TASK_STATE_COMPLETED", "TASK_STATE_FAILED", "TASK_STATE_REJECTED"],
                        ),
                        _negated=True,
                    ),
                    _connector="OR",
                ),
                name="ended_tasks_do_not_run",
            ),
        ),
        migrations.AddIndex(
            model_name="journalrecord",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False), ("status", "open")),
                fields=["expires_at"],
                name="wait_due",
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(
                condition=models.Q(("fingerprint__isnull", False)),
                fields=("fingerprint",),
                name="message_accepted_once",
            ),
        ),
    ]
