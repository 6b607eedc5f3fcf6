import django.db.models.deletion
from django.db import migrations, models

import hall_platform.encryption


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "__first__"),
    ]

    operations = [
        migrations.CreateModel(
            name="SigningKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kid", models.CharField(editable=False, max_length=64, unique=True, verbose_name="key id")),
                ("private_key", hall_platform.encryption.EncryptedTextField(editable=False)),
                ("public_key", models.JSONField(editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("retires_at", models.DateTimeField(editable=False, null=True)),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tenants.tenant"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("retires_at", None)), fields=("tenant",), name="one_current_key"
                    )
                ],
            },
        ),
    ]
