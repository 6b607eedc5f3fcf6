import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import hall_platform.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "__first__"),
        ("tasks", "__first__"),
        ("tenants", "__first__"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Approval",
            fields=[
                (
                    "id",
                    models.UUIDField(help_text="Also the key of the task's wait.", primary_key=True, serialize=False),
                ),
                ("kind", models.TextField(choices=[("approval", "Approval"), ("form", "Question")])),
                ("title", models.TextField()),
                ("request_json", models.TextField(help_text="As the skill made it.")),
                ("details_json", models.TextField(help_text="With the latest edits, or the answer.")),
                ("revision", models.PositiveIntegerField(default=1, help_text="Goes up with each edit.")),
                ("group", models.TextField(blank=True, help_text="Blank for the tenant's owners and approvers.")),
                ("quorum", models.PositiveIntegerField()),
                ("confirm", models.BooleanField(help_text="The requester alone decides.")),
                ("escalate_to", models.TextField(blank=True)),
                ("escalate_at", models.DateTimeField(null=True)),
                ("escalated", models.BooleanField(default=False)),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("open", "Open"),
                            ("approved", "Approved"),
                            ("denied", "Denied"),
                            ("answered", "Answered"),
                            ("expired", "Expired"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="open",
                    ),
                ),
                ("announced", models.BooleanField(default=False)),
                ("stuck", models.BooleanField(default=False, help_text="Too few people could decide it.")),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalog.agent"
                    ),
                ),
                (
                    "requester",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tasks.task"),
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
            name="ChatHook",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", hall_platform.encryption.EncryptedTextField()),
                ("host", models.TextField()),
                ("fault", models.TextField(blank=True, help_text="Why the last post failed.")),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("email", models.TextField(blank=True, help_text="Blank for the tenant's chat.")),
                ("subject", models.TextField()),
                ("text", models.TextField()),
                ("link", models.TextField()),
                (
                    "about",
                    models.UUIDField(help_text="An approval. Once that closes, this is no longer news.", null=True),
                ),
                ("due_at", models.DateTimeField(db_index=True)),
                ("tries", models.PositiveSmallIntegerField(default=0)),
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
            name="Vote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(help_text="It counts only for these values.")),
                (
                    "verdict",
                    models.TextField(
                        choices=[("approved", "Approved"), ("denied", "Denied"), ("answered", "Answered")]
                    ),
                ),
                ("comment", models.TextField(blank=True)),
                (
                    "edits_json",
                    models.TextField(default="{}", help_text="For each edited field, its value before and after."),
                ),
                ("at", models.DateTimeField()),
                (
                    "approval",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="votes",
                        to="approvals.approval",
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
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(
                condition=models.Q(("status", "open")), fields=["tenant", "created_at"], name="approval_open"
            ),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(fields=["tenant", "created_at"], name="approval_by_tenant"),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(fields=["tenant", "closed_at"], name="approval_tenant_history"),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(fields=["closed_at"], name="approval_history"),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(
                condition=models.Q(("announced", False), ("status", "open")),
                fields=["created_at"],
                name="approval_unannounced",
            ),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(
                condition=models.Q(("escalated", False), ("status", "open")),
                fields=["escalate_at"],
                name="approval_escalation",
            ),
        ),
        migrations.AddConstraint(
            model_name="approval",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("closed_at", None), ("status", "open")),
                    models.Q(models.Q(("status", "open"), _negated=True), ("closed_at__isnull", False)),
                    _connector="OR",
                ),
                name="approval_is_open_or_closed",
            ),
        ),
        migrations.AddConstraint(
            model_name="chathook",
            constraint=models.UniqueConstraint(fields=("tenant",), name="one_chat_hook_per_tenant"),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                fields=("approval", "revision", "user", "verdict"), name="one_vote_each"
            ),
        ),
    ]
