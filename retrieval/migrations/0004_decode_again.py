"""Makes due the pictures that release 0.2 may have decoded wrongly, or refused although they are whole."""

from typing import Any

from django.db import migrations

FORMATS = ("AVIF", "HEIF", "PNG", "TIFF")
LIVE, SET_ASIDE, REQUESTED = 0, 1, 1


def decode_again(apps: Any, schema_editor: Any) -> None:
    images, features, settings = (
        apps.get_model("retrieval", name).objects for name in ("Image", "Feature", "Setting")
    )
    doubtful = features.filter(image__format__in=FORMATS)
    # The vectors of a model that is turned off would not be replaced, and would serve when it is on again.
    if known := settings.filter(name="descriptors").values_list("value", flat=True).first():
        doubtful.exclude(descriptor__in=list(known["versions"])).delete()
    doubtful.exclude(vector=b"").update(state=REQUESTED)
    doubtful.filter(vector=b"").delete()
    images.filter(format__in=FORMATS).exclude(status=SET_ASIDE).update(due="now")
    refused = images.filter(status=SET_ASIDE, error__contains="truncated or damaged")
    refused.update(status=LIVE, error="", due="now", attempts=0)


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0003_changes")]
    operations = [migrations.RunPython(decode_again, migrations.RunPython.noop)]
