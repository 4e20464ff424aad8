"""What is called redundant, rightly and wrongly. `benchmarks.duplicates --redundancy` prints it.

Each picture is set beside plain copies, which should be redundant, and beside changed ones, of which
neither may be. The copies have no metadata.
"""

import io
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps
from rich.table import Table

from retrieval.vision.copies.verdicts import judge

from . import edits

Copy = Callable[[Image.Image, Random], bytes]


def save(image: Image.Image, format: str = "JPEG", **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def enlarge(image: Image.Image, random: Random) -> Image.Image:
    scale = random.uniform(1.3, 2.5)
    return image.resize((round(image.width * scale), round(image.height * scale)))


def write_small(image: Image.Image, random: Random, opacity: int = 255, height: int = 11) -> Image.Image:
    image = image.copy()
    x, y = (random.uniform(0.05, 0.7) * length for length in image.size)
    ink = 0 if np.asarray(image.convert("L").reduce(8))[int(y // 8), int(x // 8)] > 128 else 255
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).text((x, y), "(c) 2024", opacity, ImageFont.load_default(height))
    image.paste((ink,) * 3, mask=mask)
    return image


def retouch(image: Image.Image, random: Random) -> Image.Image:
    """Paints out 10 x 10 pixels, at the busiest of a few places."""
    corners = [(random.randrange(image.width - 10), random.randrange(image.height - 10)) for _ in range(20)]
    grey = image.convert("L")
    box = max(((x, y, x + 10, y + 10) for x, y in corners), key=lambda box: grey.crop(box).entropy())
    image = image.copy()
    image.paste(image.crop(box).reduce(10).resize((10, 10)), box)
    return image


def draw_invoice(seed: int, changed: bool = False) -> Image.Image:
    """An invoice or, for odd seeds, a dark screenshot in small type. `changed` alters one digit."""
    random = Random(seed)
    size, height, paper, ink = (
        ((900, 600), 13, "#202428", "#ccc") if seed % 2 else ((850, 1100), 18, "white", "black")
    )
    image = Image.new("RGB", size, paper)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(height)
    draw.rectangle((0, 0, size[0], 70), "#19468c")
    for row in range(12):
        amount = random.randrange(10_000, 99_999)
        if changed and row == seed % 12:
            amount += (amount + seed % 9 + 1) % 10 - amount % 10
        draw.text((60, 110 + 36 * row), "".join(random.choices("etaoin shrdlu", k=30)), ink, font)
        draw.text((700, 110 + 36 * row), f"{amount / 100:.2f}", ink, font)
    return image


COPIES: dict[str, Copy] = {
    "resized": lambda image, random: save(edits.resize(image, random), quality=random.randint(70, 95)),
    "thumbnail": lambda image, random: save(ImageOps.contain(image, (96, 96)), quality=80),
    "JPEG, quality 50 to 95": lambda image, random: save(image, quality=random.randint(50, 95)),
    "JPEG, quality 15 to 49": lambda image, random: save(image, quality=random.randint(15, 49)),
    "WebP": lambda image, random: save(image, "WEBP", quality=random.randint(60, 90)),
    "AVIF": lambda image, random: save(image, "AVIF", quality=random.randint(60, 85), speed=9),
    "PNG": lambda image, random: save(image, "PNG", compress_level=1),
    "GIF": lambda image, random: save(image, "GIF"),
    "PNG of a poor JPEG": lambda image, random: save(Image.open(io.BytesIO(save(image, quality=30))), "PNG"),
    "enlarged": lambda image, random: save(enlarge(image, random), quality=random.randint(70, 95)),
}
CHANGES: dict[str, edits.Edit] = {
    "caption": edits.caption,
    "small writing": write_small,
    "faint watermark": lambda image, random: write_small(image, random, 50, 24),
    "retouched": retouch,
    "cropped by 1%": lambda image, random: ImageOps.crop(image, tuple(-(-n // 200) for n in image.size)),
    "brightened by 4%": lambda image, random: ImageEnhance.Brightness(image).enhance(1.04),
    "grey": lambda image, random: image.convert("L"),
    "sharpened": lambda image, random: image.filter(ImageFilter.UnsharpMask(2, 100)),
    "mirrored": edits.mirror,
}


def save_changed(image: Image.Image, random: Random) -> bytes:
    """Half of them are made smaller as well."""
    scale = random.choice([1, random.uniform(0.6, 0.9)])
    smaller = image.resize((round(image.width * scale), round(image.height * scale)))
    return save(smaller, quality=random.randint(70, 95))


def count_verdicts(files: Iterable[bytes], invoices: range, seed: int) -> Table:
    random = Random(seed)
    counts: dict[str, Counter[str]] = defaultdict(Counter)

    def count(name: str, original: bytes, other: bytes) -> None:
        verdict = judge(original, other)
        worse = "copy" if verdict.better else "original"
        counts[name][worse if verdict.redundant else "neither"] += 1

    for data in files:
        image = Image.open(io.BytesIO(data)).convert("RGB")
        image.info.clear()
        for name, copy in COPIES.items():
            count(name, data, copy(image, random))
        for name, change in CHANGES.items():
            if (changed := change(image, random)).convert("RGB").tobytes() != image.tobytes():
                count(name, data, save_changed(changed, random))
    for number in invoices:
        data = save(draw_invoice(number), "PNG")
        count("document, copied", data, save_changed(draw_invoice(number), random))
        count("document, one digit changed", data, save_changed(draw_invoice(number, True), random))
    table = Table("", "copy", "original", "neither", title="Which of a pair is called redundant")
    for name, found in counts.items():
        table.add_row(name, *(str(found[which]) for which in ("copy", "original", "neither")))
    return table
