"""Tests of services, pages and the API, in this process, on SQLite or PostgreSQL."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from retrieval import index
from retrieval.models import Feature, Image
from retrieval.services import ingest
from retrieval.services.access import accounts
from retrieval.services.access.accounts import Role
from retrieval.services.catalogue import collections
from retrieval.services.features import upgrades
from tests import pictures
from tests.app.helpers import extract_all

_album_features = {}


@pytest.fixture(autouse=True)
def data_folder(db, settings, tmp_path):
    folder = settings.DATA_DIR = tmp_path / "data"
    storage = settings.STORAGES["default"] | {"OPTIONS": {"location": folder}}
    settings.STORAGES = settings.STORAGES | {"default": storage}
    upgrades.mark_outdated_due()
    yield folder
    index.wait_for_rebuilds()


@pytest.fixture
def empty():
    return collections.create("Empty")


@pytest.fixture
def album(dinov2):
    """The collection "album": cat/1.jpg to cat/4.jpg, and the same of coffee and rocket, all indexed.

    The first test extracts its features; later ones get a copy of those rows.
    """
    collection = collections.create("Album")
    ingest.add_files(collection, pictures.sources(pictures.album()), ingest.Labels())
    if _album_features:
        Feature.objects.bulk_create(
            Feature(image=image, collection=collection, **row)
            for image in collection.images.all()
            for row in _album_features[image.name]
        )
        collection.images.update(due="", revision=collection.touch())
    else:
        extract_all()
        for image in Image.objects.filter(collection=collection):
            rows = image.features.values("descriptor", "version", "vector")
            _album_features[image.name] = [row | {"vector": bytes(row["vector"])} for row in rows]
    collection.refresh_from_db()
    return collection


def _signed_in(role):
    client = Client()
    client.user = User.objects.create_user(role.name.lower(), password="a long password")
    accounts.set_role(client.user, role)
    client.force_login(client.user, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def viewer():
    return _signed_in(Role.VIEWER)


@pytest.fixture
def editor():
    return _signed_in(Role.EDITOR)


@pytest.fixture
def administrator():
    return _signed_in(Role.ADMINISTRATOR)


@pytest.fixture
def api():
    """A client with the first administrator's token."""
    return Client(
        headers={"Authorization": f"Bearer {accounts.create_token(accounts.first_administrator())}"}
    )
