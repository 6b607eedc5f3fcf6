import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import hall_tasks.schedules.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "__first__"),
        ("tenants", "__first__"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Schedule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "cron",
                    models.CharField(
                        help_text="Such as `0 9 * * MON-FRI`.",
                        max_length=200,
                        validators=[hall_tasks.schedules.models.validate_cron],
                    ),
                ),
                (
                    "time_zone",
                    models.CharField(
                        default="UTC", max_length=64, validators=[hall_tasks.schedules.models.validate_zone]
                    ),
                ),
                (
                    "message",
                    models.TextField(help_text="Text, or JSON for a skill that takes data.", max_length=100000),
                ),
                (
                    "skill",
                    models.CharField(blank=True, help_text="Needed only if the agent has several.", max_length=200),
                ),
                (
                    "next_at",
                    models.DateTimeField(
                        db_index=True, editable=False, help_text="Empty while it is paused.", null=True
                    ),
                ),
                ("last_at", models.DateTimeField(editable=False, null=True)),
                ("last_task_id", models.UUIDField(editable=False, null=True)),
                ("last_error", models.TextField(blank=True, editable=False)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalog.agent"
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        editable=False,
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
            options={
                "abstract": False,
            },
        ),
    ]
