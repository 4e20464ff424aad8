"""Notices new and changed descriptors, and makes the pictures that lack them due."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from retrieval.models import Collection, Feature, Image, Setting
from retrieval.vision.encoders import MODELS

from . import learned_models

_SETTING = "descriptors"


def mark_outdated_due() -> None:
    descriptors = learned_models.list_descriptors()
    versions = {descriptor.name: descriptor.version for descriptor in descriptors}
    if Setting.objects.filter(name=_SETTING, value__versions=versions).exists():
        return
    with transaction.atomic():
        setting = Setting.locked(_SETTING)
        before = setting.value.get("versions", {})
        for collection in Collection.objects.order_by("id"):
            collection.touch()  # No batch of features is saved while we look.
        Image.objects.filter(due__in=MODELS.keys() - learned_models.get_enabled()).update(due="")
        images = Image.objects.exclude(status=Image.Status.FAILED)
        for descriptor in descriptors:
            if before.get(descriptor.name) != descriptor.version:
                current = Feature.objects.filter(
                    image=OuterRef("id"), descriptor=descriptor.name, version=descriptor.version
                )
                lacking = images.exclude(Exists(current))
                # Work that needs no model does not wait for one.
                (lacking.filter(due="") if descriptor.model else lacking).update(
                    due=descriptor.model or Image.DUE_NOW
                )
        changed = [name for name, version in versions.items() if before.get(name, version) != version]
        setting.value = {"versions": versions, "changed": changed}
        setting.save()


def switch_model(name: str, on: bool) -> None:
    """Turns a model on or off. Once it is on, the workers fetch it and existing pictures catch up."""
    (learned_models.enable if on else learned_models.disable)(name)
    mark_outdated_due()


def list_changed() -> list[str]:
    """The descriptors that the last upgrade changed, while their recompute is under way."""
    setting = Setting.objects.filter(name=_SETTING).first()
    return setting.value.get("changed", []) if setting else []


def clear_changed() -> None:
    if list_changed() and not Image.objects.filter(due__gt="").exists():
        with transaction.atomic():
            setting = Setting.locked(_SETTING)
            setting.value["changed"] = []
            setting.save()
