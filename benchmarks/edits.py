"""Seeded edits that turn a picture into a copy of itself."""

import io
from collections.abc import Callable, Sequence
from random import Random

from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

Edit = Callable[[Image.Image, Random], Image.Image]


def resize(image: Image.Image, random: Random) -> Image.Image:
    scale = random.uniform(0.3, 0.9)
    method = random.choice([Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS])
    return image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))), method)


def recompress(image: Image.Image, random: Random) -> Image.Image:
    file = io.BytesIO()
    image.save(file, random.choice(["JPEG", "JPEG", "WEBP"]), quality=random.randint(15, 60))
    return Image.open(file).convert("RGB")


def trim(image: Image.Image, random: Random) -> Image.Image:
    """Takes 5 to 20% off the width and off the height, shared at random between the sides."""
    width, height = (round(length * random.uniform(0.8, 0.95)) for length in image.size)
    left, top = random.randint(0, image.width - width), random.randint(0, image.height - height)
    return image.crop((left, top, left + width, top + height))


def brighten(image: Image.Image, random: Random) -> Image.Image:
    amount = random.uniform(1.1, 1.5)
    if random.random() < 0.3:
        return image.point(lambda level: round(255 * (level / 255) ** (1 / amount)))
    return ImageEnhance.Brightness(image).enhance(amount)


def caption(image: Image.Image, random: Random) -> Image.Image:
    """Words near the top or bottom: straight on the picture, on a bar over it, or on a bar added to it."""
    style, at_top = random.choice(["words", "bar", "added"]), random.random() < 0.3
    paper, ink = random.sample(["black", "white"], 2)
    bar = round(image.height * random.uniform(0.08, 0.18))
    added = bar * (style == "added")
    image = ImageOps.expand(image, (0, added, 0, 0) if at_top else (0, 0, 0, added), paper)
    top = 0 if at_top else image.height - bar
    if style == "bar":
        ImageDraw.Draw(image).rectangle((0, top, image.width, top + bar), paper)
    elif style == "words":
        top += round(image.height * random.uniform(0, 0.1)) * (1 if at_top else -1)
    _write(image, top + bar / 2, bar * 0.7, (ink, paper), random)
    return image


def overwrite(image: Image.Image, random: Random) -> Image.Image:
    """Words across the middle, straight on the picture."""
    image = image.copy()
    y, height = image.height * random.uniform(0.3, 0.7), image.height * random.uniform(0.055, 0.125)
    _write(image, y, height, random.sample(["black", "white"], 2), random)
    return image


def mirror(image: Image.Image, random: Random) -> Image.Image:
    return ImageOps.mirror(image)


def combine(image: Image.Image, random: Random) -> Image.Image:
    """Two of the other edits, one after the other."""
    for edit in random.sample(EDITS[:-1], 2):
        image = edit(image, random)
    return image


def _write(image: Image.Image, y: float, height: float, colours: Sequence[str], random: Random) -> None:
    words = (
        f"{random.choice(['Summer', 'Copyright', 'Seen on holiday', 'SALE'])} {random.randint(1990, 2030)}"
    )
    font = ImageFont.load_default(max(6, height))
    ink, outline = colours
    ImageDraw.Draw(image).text(
        (image.width / 2, y), words, ink, font, "mm", stroke_width=1, stroke_fill=outline
    )


EDITS: list[Edit] = [resize, recompress, trim, brighten, caption, overwrite, mirror, combine]
