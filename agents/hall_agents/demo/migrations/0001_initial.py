from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Payment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("idempotency_key", models.CharField(max_length=64, unique=True)),
                ("payee", models.CharField(max_length=200)),
                ("amount", models.FloatField()),
                ("paid_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
    ]
