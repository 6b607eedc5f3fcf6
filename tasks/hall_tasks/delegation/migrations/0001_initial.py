import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "__first__"),
        ("tasks", "__first__"),
        ("tenants", "__first__"),
    ]

    operations = [
        migrations.CreateModel(
            name="Grant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalog.agent"
                    ),
                ),
                (
                    "grantee",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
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
                "constraints": [models.UniqueConstraint(fields=("agent", "grantee"), name="granted_once")],
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("agent", models.TextField(help_text="As `tenant/slug`, or the name of a remote agent's service.")),
                ("endpoint", models.JSONField(help_text="Only an outside agent has one.", null=True)),
                ("subject", models.TextField(help_text="Whom the call is made for.")),
                ("actors", models.JSONField(help_text="The agents that it came through.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("child_id", models.TextField(blank=True, db_index=True)),
                ("context_id", models.TextField(blank=True)),
                ("state", models.TextField(blank=True)),
                (
                    "reply",
                    models.TextField(blank=True, help_text="The ended task, as JSON, if the send itself returned it."),
                ),
                ("message_id", models.TextField(blank=True, help_text="The last message to an outside agent.")),
                ("delivered", models.BooleanField(default=False)),
                ("wait_key", models.TextField(blank=True)),
                ("seen", models.TextField(blank=True, help_text="The mark of the last status that the parent knows.")),
                ("check_at", models.DateTimeField(null=True)),
                ("changed_at", models.DateTimeField(auto_now_add=True)),
                ("failing_since", models.DateTimeField(null=True)),
                (
                    "parent",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tasks.task"),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("check_at__isnull", False)), fields=["check_at"], name="link_due")
                ],
            },
        ),
    ]
