"""The TIFFs that Pillow reads wrongly or not at all, read by tifffile."""

import io
import math
from contextlib import suppress
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageFile
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from retrieval.errors import UnreadablePictureError

from .budget import check_memory
from .directories import Directories
from .tones import Samples

_MODES: dict[int, str] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "P",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.CIELAB: "LAB",
}
_READ_BYTES = 1 << 24


def open_tiff(data: bytes) -> ImageFile.ImageFile:
    if _is_ordinary(data):
        with suppress(SyntaxError):
            image = TiffImageFile(io.BytesIO(data))
            if max(image.tag_v2.get(Tag.ColorMap, [256])) > 255:
                return image
    return DeepTiff(data)


def _is_ordinary(data: bytes) -> bool:
    """True for interleaved, unsigned samples of up to 8 bits, which Pillow reads rightly if at all."""
    file = Directories(data)
    tags = file.tags(next(file.pages(), 0))
    in_planes = tags.get(Tag.PlanarConfiguration) == (2,) and tags.get(Tag.SamplesPerPixel, (1,)) != (1,)
    return (
        max(tags.get(Tag.BitsPerSample) or (1,)) <= 8
        and set(tags.get(Tag.SampleFormat, ())) <= {1}
        and (not in_planes or tags.get(Tag.PhotometricInterpretation) == (PHOTOMETRIC.YCBCR,))
    )


class DeepTiff(ImageFile.ImageFile):
    """The first page's header as Pillow would give it. Its pixels come from `read_samples`."""

    format = "TIFF"

    def __init__(self, data: bytes) -> None:
        self._page = page = tifffile.TiffFile(io.BytesIO(data)).pages.first
        super().__init__(io.BytesIO())
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > len(data) or len(page.dataoffsets) < math.prod(page.chunked):
            raise EOFError("the pixels end early")
        check_memory(page.nbytes + len(data))

    def _open(self) -> None:
        page = self._page
        mode = _MODES.get(page.photometric, "")
        kinds = "buif" if mode in ("L", "RGB") else "bu"
        if not mode or page.dtype is None or page.dtype.kind not in kinds or page.tags.valueof("InkSet") == 2:
            raise UnreadablePictureError("The TIFF holds a kind of colour or sample that is not supported.")
        self._orientation = page.tags.valueof("Orientation", 1)
        self._mode, size = mode, (page.imagewidth, page.imagelength)
        self._size = size[::-1] if self._orientation in (5, 6, 7, 8) else size
        self.info["icc_profile"] = page.iccprofile

    def read_samples(self) -> Samples:
        page = self._page
        planes = page.asarray(squeeze=False, maxworkers=1, buffersize=_READ_BYTES)[:, 0]
        values = _turn(
            planes[0] if len(planes) == 1 else planes[..., 0].transpose(1, 2, 0), self._orientation
        )
        count = 1 if self.mode == "P" else Image.getmodebands(self.mode)
        colours, mode = values[..., :count], self.mode
        extras = page.extrasamples or ((EXTRASAMPLE.UNASSALPHA,) if mode == "RGB" else ())
        alphas = [(n, kind) for n, kind in zip(range(count, values.shape[2]), extras, strict=False) if kind]
        if mode == "P":
            palette = np.asarray(page.colormap).T
            # Some writers fill the palette with 8-bit values.
            colours, mode = (palette >> 8 * (palette.max() > 255)).astype(np.uint8)[values[..., 0]], "RGB"
        fixed = mode in ("CMYK", "LAB") or np.max(page.bitspersample) < 8
        return Samples(
            colours,
            mode,
            alpha=values[..., alphas[0][0]] if alphas else None,
            premultiplied=bool(alphas) and alphas[0][1] == EXTRASAMPLE.ASSOCALPHA,
            inverted=page.photometric == PHOTOMETRIC.MINISWHITE,
            white=2**page.bitspersample - 1 if fixed and self.mode != "P" else None,
            profile=page.iccprofile,
        )


def _turn(values: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    return values[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
