"""What unrelated pictures can share: watermarks, captions, frames and templates."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

font = ImageFont.load_default


def corner_mark(picture: Image.Image) -> Image.Image:
    return _write(picture, "© Harbour Photo", [(0.76, 0.92)], 0.055)


def central_mark(picture: Image.Image) -> Image.Image:
    return _write(picture, "PROOF ©\nHarbour 42", [(0.5, 0.5)], 0.12, opacity=190)


def tiled_mark(picture: Image.Image) -> Image.Image:
    places = [(x, y) for x in (0.18, 0.5, 0.82) for y in (0.12, 0.37, 0.62, 0.87)]
    return _write(picture, "Harbour", places, 0.055, opacity=150)


def caption(picture: Image.Image) -> Image.Image:
    return _write(picture, "WHEN IT FINALLY WORKS", [(0.5, 0.1), (0.5, 0.9)], 0.075)


def frame(picture: Image.Image) -> Image.Image:
    ornament = np.random.default_rng(0).integers(0, 256, (36, 48), np.uint8)
    framed = Image.fromarray(ornament).resize((640, 480), Image.Resampling.BICUBIC).convert("RGB")
    framed.paste(ImageOps.fit(picture, (520, 360)), (60, 60))
    return framed


def card(picture: Image.Image) -> Image.Image:
    """A shop's page around the picture."""
    page = Image.new("RGB", (640, 640), "white")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 640, 90), "navy")
    draw.text((24, 20), "Harbour Prints & Gifts", "white", font(46))
    draw.multiline_text(
        (490, 130), "Home\nPosters\nMugs\nOffers\nBasket\nHelp", "black", font(34), spacing=24
    )
    draw.text((24, 530), "Free delivery over 40\nOrder by Friday, pay in May", "black", font(36))
    page.paste(ImageOps.fit(picture, (440, 400)), (24, 110))
    return page


def form(seed: int) -> Image.Image:
    """One printed form, filled in differently for each seed."""
    rng = np.random.default_rng(seed)
    page = Image.new("RGB", (900, 1200), "white")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, 900, 130), "darkgreen")
    draw.text((60, 36), "Harbour Freight: delivery note", "white", font(52))
    for row, label in enumerate(["Sender", "Receiver", "Goods", "Weight", "Route", "Driver", "Remarks"]):
        words = ("".join(rng.choice(list("aeioubdghklmnprst"), rng.integers(3, 9))) for _ in range(3))
        draw.text((60, 220 + 110 * row), label, "black", font(32))
        draw.text((280, 220 + 110 * row), " ".join(words), "black", font(32))
        draw.line((60, 280 + 110 * row, 840, 280 + 110 * row), "grey", 2)
    draw.text((60, 1100), "Please check the goods before you sign.", "black", font(28))
    return page


OVERLAYS: tuple[Callable[[Image.Image], Image.Image], ...] = (
    corner_mark,
    central_mark,
    tiled_mark,
    caption,
    frame,
    card,
)


def _write(
    picture: Image.Image, text: str, places: list[tuple[float, float]], size: float, opacity: int = 255
) -> Image.Image:
    layer = Image.new("RGBA", picture.size)
    for x, y in places:
        ImageDraw.Draw(layer).text(
            (x * picture.width, y * picture.height),
            text,
            (255, 255, 255, opacity),
            font(size * picture.width),
            "mm",
            stroke_width=max(1, picture.width // 300),
            stroke_fill=(0, 0, 0, opacity),
        )
    return Image.alpha_composite(picture.convert("RGBA"), layer).convert("RGB")
