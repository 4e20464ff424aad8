"""The names under which files are kept, whatever system they came from."""

import re
import unicodedata

# Control characters, line separators, overrides of writing direction, and undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_DRIVES = re.compile(r"^([A-Za-z]:/)+")
_SYSTEM_FOLDERS = {"__macosx", "@eadir", "$recycle.bin", "system volume information"}
_SYSTEM_FILES = {".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini"}


def clean_name(raw: str) -> str:
    """A relative POSIX path in Unicode NFC that is never empty and never leads upwards."""
    text = unicodedata.normalize("NFC", _UNPRINTABLE.sub("\ufffd", raw)).replace("\\", "/")
    path = "/".join(part for part in text.split("/") if part.strip() not in ("", ".", ".."))
    return _DRIVES.sub("", path) or "unnamed"


def is_hidden_folder(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS


def is_clutter(name: str) -> bool:
    """Whether a cleaned name is that of something a system left behind."""
    *folders, file = name.split("/")
    return file.startswith("._") or file.lower() in _SYSTEM_FILES or any(map(is_hidden_folder, folders))
