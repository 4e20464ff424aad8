"""Reads the CBIR_ variables strictly: a value that makes no sense stops the program with its name."""

import os
import secrets
from pathlib import Path
from typing import Any

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def flag(name: str) -> bool:
    value = text(name, "0").lower()
    if value not in ("0", "false", "no", "off", "1", "true", "yes", "on"):
        raise ImproperlyConfigured(f"{name} must be 1 or 0, not {value!r}.")
    return value in ("1", "true", "yes", "on")


def count(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least 1, not {value!r}.")
    return int(value)


def names(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def data_dir() -> Path:
    folder = Path(text("CBIR_DATA_DIR", platformdirs.user_data_dir("cbir"))).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"CBIR_DATA_DIR: cannot use {folder}: {error.strerror}.") from error
    return folder


def stored_secret(folder: Path) -> str:
    """The secret key of this data folder, generated on first use."""
    path = folder / "secret.key"
    try:
        with FileLock(folder / "secret.lock"):
            if not path.exists() or not path.stat().st_size:
                path.touch(mode=0o600)
                path.write_text(secrets.token_urlsafe(48))
            return path.read_text()
    except OSError as error:
        raise ImproperlyConfigured(f"CBIR_DATA_DIR: cannot use {path}: {error.strerror}.") from error


def database(folder: Path) -> dict[str, Any]:
    url = text("CBIR_DATABASE_URL")
    if url and not url.startswith(("postgres://", "postgresql://", "sqlite:///")):
        raise ImproperlyConfigured("CBIR_DATABASE_URL must start with postgresql:// or sqlite:///.")
    default = {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "cbir.sqlite3"}
    config: dict[str, Any] = environ.Env.db_url_config(url) if url else default
    options: dict[str, Any] = {"connect_timeout": 10}
    if config["ENGINE"].endswith("sqlite3"):
        # An immediate transaction waits for the write lock; a deferred one would fail on upgrading.
        options = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 120,
            "init_command": "PRAGMA synchronous=FULL; PRAGMA cache_size=-16000;",
        }
    return config | {
        "OPTIONS": options | config.get("OPTIONS", {}),
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
    }
