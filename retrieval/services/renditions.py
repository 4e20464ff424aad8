"""Thumbnails and previews: JPEGs that every browser shows. A lost one is made again when asked for."""

import logging

from retrieval.vision import decoding
from retrieval.vision.picture import WORKING_SIDE, Picture

from . import originals

logger = logging.getLogger(__name__)

SIDES = {originals.THUMBNAILS: WORKING_SIDE, originals.PREVIEWS: 1600}


def get(sha256: str, folder: str = originals.THUMBNAILS) -> bytes:
    try:
        return originals.read(sha256, folder)
    except FileNotFoundError:
        return keep(sha256, decode_original(sha256, SIDES[folder]), folder)


def decode_original(sha256: str, side: int = WORKING_SIDE) -> Picture:
    return decoding.decode(originals.fetch(sha256), side)


def keep(sha256: str, picture: Picture, folder: str = originals.THUMBNAILS) -> bytes:
    data = decoding.encode_jpeg(picture)
    try:
        originals.write(sha256, data, folder)
    except OSError as error:
        logger.warning("Could not store %s: %s", originals.path(sha256, folder), error)
    return data
