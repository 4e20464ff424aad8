from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

SET_NULL, CASCADE = django.db.models.deletion.SET_NULL, django.db.models.deletion.CASCADE


def convert_label_changes(apps: Any, schema_editor: Any) -> None:
    """Keeps earlier labellings undoable, and a queued undo valid."""
    for record in apps.get_model("retrieval", "ChangeRecord").objects.iterator(100):
        record.effects, record.kind = {"labelled": record.effects}, "Label"
        record.message = f"Changed the labels of {record.count:,} picture{'s' * (record.count != 1)}."
        record.state = "made" if record.count else "empty"
        record.save()
    for job in apps.get_model("retrieval", "Job").objects.filter(kind="change", params__change="UndoLabels"):
        job.params["change"] = "Undo"
        job.save(update_fields=["params"])


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0002_redundant_copies"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RenameModel("LabelChange", "ChangeRecord"),
        migrations.RenameField("ChangeRecord", "moves", "effects"),
        migrations.AlterModelOptions("ChangeRecord", {"ordering": ["-id"]}),
        migrations.AlterField(
            "ChangeRecord",
            "collection",
            models.ForeignKey("retrieval.collection", CASCADE, related_name="changes"),
        ),
        migrations.AlterField("ChangeRecord", "count", models.PositiveIntegerField(verbose_name="pictures")),
        migrations.AddField(
            "ChangeRecord",
            "user",
            models.ForeignKey(settings.AUTH_USER_MODEL, SET_NULL, null=True, related_name="+"),
        ),
        migrations.AddField(
            "ChangeRecord", "job", models.ForeignKey("retrieval.job", SET_NULL, null=True, related_name="+")
        ),
        migrations.AddField("ChangeRecord", "key", models.CharField(default="", max_length=64)),
        migrations.AddField("ChangeRecord", "kind", models.CharField(default="", max_length=32)),
        migrations.AddField(
            "ChangeRecord",
            "state",
            models.CharField(
                choices=[("made", "Made"), ("undone", "Undone"), ("empty", "Empty")],
                default="made",
                max_length=16,
            ),
        ),
        migrations.AddField("ChangeRecord", "message", models.TextField(default="")),
        migrations.AddField("ChangeRecord", "report", models.JSONField(null=True)),
        migrations.CreateModel(
            name="QueryPicture",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("user", models.ForeignKey(settings.AUTH_USER_MODEL, CASCADE, related_name="+")),
                ("file", models.OneToOneField("retrieval.loosefile", CASCADE, related_name="query")),
                ("size", models.PositiveBigIntegerField(verbose_name="bytes")),
            ],
        ),
        migrations.RunPython(convert_label_changes),
    ]
