"""Opening a file: which formats, within which limits, and what to say when it fails."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import pillow_heif
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from retrieval import limits
from retrieval.errors import UnreadablePictureError

from .deep_colour import admit_float_tiffs
from .raw import is_raw

MEDIA_TYPES = {
    "JPEG": "image/jpeg",
    "PNG": "image/png",
    "WEBP": "image/webp",
    "GIF": "image/gif",
    "BMP": "image/bmp",
    "TIFF": "image/tiff",
    "AVIF": "image/avif",
    "HEIF": "image/heif",
}
_SUPPORTED = "JPEG, PNG, WebP, GIF, BMP, TIFF, HEIC or AVIF"
# What people bring in the belief that it is a picture, by how the file begins.
_OTHER_FORMATS = {
    rb"%PDF": "PDF",
    rb"(\xef\xbb\xbf)?\s*(<[?!].*)?<svg": "SVG",
    rb"%!PS|\xc5\xd0\xd3\xc6": "PostScript",
    rb"8BPS": "Photoshop",
    rb"\xff\x0a|....JXL ": "JPEG XL",
    rb"\xff\x4f\xff\x51|....jP  ": "JPEG 2000",
    rb"....ftyp(qt|mp4|iso|M4V|3gp)|RIFF....AVI |\x1aE\xdf\xa3": "Video",
}

pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = limits.PIXELS
admit_float_tiffs()
# Pillow warns of damaged metadata that it then does without. `catch_warnings` is not thread-safe.
warnings.filterwarnings("ignore", module=r"PIL\.")


@dataclass(frozen=True)
class Header:
    """What a file says of itself. The size is that of the upright picture."""

    format: str
    media_type: str
    width: int
    height: int
    frames: int


def probe(data: bytes) -> Header:
    """Reads the header alone, so a file that passes may still fail to decode."""
    with opened(data) as image:
        name = "JPEG" if image.format == "MPO" else str(image.format)
        width, height = image.size if orientation(image) < 5 else image.size[::-1]
        return Header(name, MEDIA_TYPES[name], width, height, _count_frames(image))


@contextmanager
def opened(data: bytes) -> Iterator[ImageFile.ImageFile]:
    """The file, not yet decoded. Whatever fails inside the block is an UnreadablePictureError."""
    if not data:
        raise UnreadablePictureError("The file is empty.")
    if len(data) > limits.FILE_BYTES:
        raise UnreadablePictureError(f"The file is larger than {limits.FILE_BYTES // limits.MB} MB.")
    if is_raw(data):
        raise UnreadablePictureError("Camera RAW files are not supported: export a JPEG or TIFF from it.")
    too_large = (
        f"The picture is past the limit of {limits.PIXELS // 10**6} megapixels"
        f" or {limits.SIDE:,} pixels a side."
    )
    try:
        with closing(Image.open(io.BytesIO(data), formats=list(MEDIA_TYPES))) as image:
            if image.width * image.height > limits.PIXELS or max(image.size) > limits.SIDE:
                raise UnreadablePictureError(too_large)
            yield image
    except UnreadablePictureError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnreadablePictureError(too_large) from error
    except UnidentifiedImageError as error:
        raise UnreadablePictureError(_explain_unidentified(data)) from error
    except MemoryError as error:
        raise UnreadablePictureError("There is not enough memory to decode the picture.") from error
    except Exception as error:  # Eight codecs fail in more ways than can be listed.
        detail = " ".join(str(error).split())[:120].rstrip(".") or type(error).__name__
        raise UnreadablePictureError(f"The file is truncated or damaged ({detail}).") from error


def orientation(image: Image.Image) -> int:
    """The EXIF orientation, 1 to 8, that is left for us to apply."""
    if image.format in ("TIFF", "HEIF"):  # Their plugins turn the picture themselves.
        return 1
    try:
        # The PNG plugin's own getexif would decode the pixels to look behind them.
        value = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    except Exception:  # Damaged metadata does not spoil the pixels.
        return 1
    return int(value) if value in range(1, 9) else 1


def _count_frames(image: Image.Image) -> int:
    # The further pictures of these are previews, gain maps or the other eye's view.
    stereo = image.format == "HEIF" and any(
        group["type"] == "ster" for group in image.info.get("entity_groups", ())
    )
    if image.format == "MPO" or stereo:
        return 1
    try:
        return getattr(image, "n_frames", 1)
    except Exception:  # Only the first frame has to be sound.
        return 1


def _explain_unidentified(data: bytes) -> str:
    for pattern, name in _OTHER_FORMATS.items():
        if re.match(pattern, data[:2048], re.DOTALL):
            return f"{name} files are not supported: use {_SUPPORTED}."
    Image.init()
    for name, (_, accepts) in Image.OPEN.items():
        if name in MEDIA_TYPES and accepts and accepts(data[:16]):
            return f"The file is truncated or damaged, or a kind of {name} that cannot be read."
    return f"The file is not a picture in {_SUPPORTED} format."
