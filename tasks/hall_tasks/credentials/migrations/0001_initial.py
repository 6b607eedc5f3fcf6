import django.db.models.deletion
from django.db import migrations, models

import hall_platform.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tasks", "__first__"),
        ("tenants", "__first__"),
    ]

    operations = [
        migrations.CreateModel(
            name="Credential",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField(help_text="The wait that asked for it.")),
                ("secret", hall_platform.encryption.EncryptedTextField()),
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
            options={
                "constraints": [models.UniqueConstraint(fields=("task", "key"), name="one_credential_per_wait")],
            },
        ),
    ]
