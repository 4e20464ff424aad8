"""The app for Celery's own commands, as in `celery -A cbirsite inspect active`."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cbirsite.settings")
django.setup()

from retrieval.work.app import app  # noqa: E402, F401  It reads the settings.
