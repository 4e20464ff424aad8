"""Line charts, for pages and for print."""

import io
import math
import textwrap
import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Look = Literal["print", "light", "dark"]
Points = tuple[tuple[float, float], ...]

MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf"}

# Okabe and Ito's hues for colour-blind readers, less their yellow: on a light ground, and on a dark one.
_COLOURS = (
    ("#0072b2", "#3d9be0"),
    ("#d55e00", "#f0782a"),
    ("#009e73", "#1fbf92"),
    ("#cc79a7", "#dd93bd"),
    ("#222222", "#e9eaee"),
    ("#e69f00", "#f2c14b"),
    ("#56b4e9", "#a5dbf9"),
)
_DASHES = ((), (4.0, 1.6), (1.0, 1.4), (5.0, 1.4, 1.0, 1.4))
# Regular polygons, as (corners, degrees turned): a disc, a square, a triangle, a diamond, a wedge.
_SHAPES = ((20, 0), (4, 45), (3, 90), (4, 0), (3, 270))
# Text, and grid lines.
_INKS = {"print": ("#000000", "#e2e2e2"), "light": ("#5b606b", "#e6e8ec"), "dark": ("#a3a8b3", "#2e323a")}

# Matplotlib's settings and font caches belong to the whole process.
_drawing = threading.Lock()


class Pen(NamedTuple):
    light: str
    dark: str
    dashes: tuple[float, ...]
    marker: Points


def choose_pen(number: int) -> Pen:
    """A line's colour, dashes and marker. The first 20 can be told apart in black and white."""
    corners, degrees = _SHAPES[number % len(_SHAPES)]
    angles = (math.radians(degrees) + math.tau * corner / corners for corner in range(corners + 1))
    marker = tuple((round(math.cos(angle), 3), round(math.sin(angle), 3)) for angle in angles)
    return Pen(*_COLOURS[number % len(_COLOURS)], _DASHES[number % len(_DASHES)], marker)


class Line(NamedTuple):
    label: str
    pen: Pen
    points: Points


@dataclass(frozen=True)
class Chart:
    """Shares from 0 to 1, against anything from 0 upwards."""

    title: str
    x_label: str
    y_label: str
    lines: tuple[Line, ...]


@lru_cache(maxsize=64)
def draw(chart: Chart, format: str, look: Look) -> bytes:
    """The chart as a file. For print it has a white ground, a title and a legend; a page brings its own."""
    import matplotlib

    ink, grid = _INKS[look]
    settings: dict[Any, Any] = {
        **dict.fromkeys(
            ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), ink
        ),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right", "text.parse_math", "text.usetex"), False),
        "grid.color": grid,
        "font.family": "DejaVu Sans",
        "font.size": 9,
        "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
        "svg.hashsalt": "cbir",  # The same chart is the same bytes.
    }
    file = io.BytesIO()
    with _drawing, matplotlib.rc_context(settings):
        _figure(chart, look).savefig(
            file,
            format=format,
            transparent=look != "print",
            bbox_inches="tight" if look == "print" else None,
            metadata={"Date" if format == "svg" else "CreationDate": None},
        )
    return file.getvalue()


def _figure(chart: Chart, look: Look) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(4.4, 3.5))
    axes = figure.add_axes((0.15, 0.13, 0.815, 0.84))
    for label, (light, dark, dashes, marker), points in chart.lines:
        axes.plot(
            *zip(*points, strict=True),
            label=label,
            color=dark if look == "dark" else light,
            linestyle=(0, dashes) if dashes else "-",
            linewidth=1.3,
            marker=marker,
            # Matplotlib stretches a marker to fill a square. This undoes that, and keeps discs modest.
            markersize=(4.5 if len(marker) > 10 else 6) * max(abs(at) for point in marker for at in point),
            markeredgewidth=0,
            clip_on=False,
            zorder=3,
        )
    right, highest = map(max, zip(*(point for line in chart.lines for point in line.points), strict=True))
    top = min(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, highest or 1)[-1], 1)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, xlim=(0, right), ylim=(0, top))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=right > 1))
    axes.grid(linewidth=0.6)
    if look == "print":
        axes.legend(
            loc="center left", bbox_to_anchor=(1.03, 0.5), frameon=False, handlelength=3.2, fontsize=8
        )
        if _can_write(chart.title):
            axes.set_title(textwrap.fill(chart.title, 56), loc="left", fontsize=10, pad=10)
    return figure


def _can_write(text: str) -> bool:
    """Whether the font has all these characters. No title is better than a row of empty boxes."""
    from matplotlib.font_manager import FontProperties, findfont, get_font

    font = get_font(findfont(FontProperties()))
    return all(font.get_char_index(ord(char)) for char in text)
