from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def forget_scans(apps: Any, schema_editor: Any) -> None:
    """Earlier scans grouped different documents and did not judge what is redundant."""
    apps.get_model("retrieval", "Image").objects.filter(copy_group__isnull=False).update(copy_group=None)
    apps.get_model("retrieval", "Job").objects.filter(kind="duplicates").delete()


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="image",
            name="copy_of",
            field=models.BigIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="image",
            name="copy_rank",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=140)),
                ("verdict", models.JSONField()),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comparisons",
                        to="retrieval.collection",
                    ),
                ),
            ],
        ),
        migrations.RunPython(forget_scans, migrations.RunPython.noop),
    ]
