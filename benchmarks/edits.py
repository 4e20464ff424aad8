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


def turn(image: Image.Image, random: Random) -> Image.Image:
    """By quarters or by any angle, with the corners cut off or the frame made larger."""
    if random.random() < 0.25:
        return image.rotate(random.choice([90, 180, 270]), expand=True)
    angle, fill = random.uniform(2, 358), random.choice(["black", "white"])
    return image.rotate(angle, Image.Resampling.BICUBIC, random.random() < 0.5, fillcolor=fill)


def make_grey(image: Image.Image, random: Random) -> Image.Image:
    return image.convert("L").convert("RGB")


def add_border(image: Image.Image, random: Random) -> Image.Image:
    width = round(min(image.size) * random.uniform(0.03, 0.2))
    return ImageOps.expand(image, width, random.choice(["white", "black", "tan", "navy"]))


def letterbox(image: Image.Image, random: Random) -> Image.Image:
    shape, side = random.choice([(16, 9), (9, 16), (1, 1), (4, 5)]), max(image.size)
    width, height = (side * length // max(shape) for length in shape)
    return ImageOps.pad(image, (width, height), color=random.choice(["black", "white"]))


def screenshot(image: Image.Image, random: Random) -> Image.Image:
    """On a phone or in a browser. All screenshots of either kind have the same bars and words."""
    size, box = random.choice([((390, 844), (0, 200, 390, 620)), ((1280, 800), (280, 130, 1000, 700))])
    screen = Image.new("RGB", size, "#f4f4f4")
    draw, font, words = ImageDraw.Draw(screen), ImageFont.load_default(20), Random(0)
    draw.rectangle((0, 0, size[0], 70), "#283c64")
    draw.text((20, 24), "9:41   Pictures   Albums   Search", "white", font)
    for y in range(90, size[1] - 20, 34):
        draw.text((20, y), "".join(words.choices("etaoin shrdlu", k=22)), "#333", font)
    screen.paste(ImageOps.pad(image, (box[2] - box[0], box[3] - box[1]), color="#f4f4f4"), box)
    return screen


def crop_to_half(image: Image.Image, random: Random) -> Image.Image:
    """Leaves half of the area, of any shape, or half of each side."""
    across = random.uniform(0.5, 1)
    shares = random.choice([(across, 0.5 / across), (across, 0.5 / across), (0.5, 0.5)])
    width, height = (round(share * length) for share, length in zip(shares, image.size, strict=True))
    left, top = random.randint(0, image.width - width), random.randint(0, image.height - height)
    return image.crop((left, top, left + width, top + height))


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
REFRAMINGS: list[Edit] = [turn, make_grey, add_border, letterbox, screenshot, crop_to_half]
