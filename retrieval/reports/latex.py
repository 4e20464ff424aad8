"""Tables for LaTeX documents."""

from collections.abc import Iterable, Iterator, Sequence

_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "#$%&_{}"}
    # After the end of a row, "[" or "*" would be read as that command's option.
    | {char: f"{{{char}}}" for char in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)
PAGE_ROWS = 40


class Bold(str):
    """A cell that is set in bold."""


def write_latex(header: Sequence[str], rows: Sequence[Sequence[str]], note: str) -> Iterator[str]:
    """A booktabs table with names in its first column and figures in the others, under a comment."""
    kind, packages = ("longtable", "booktabs,longtable") if len(rows) > PAGE_ROWS else ("tabular", "booktabs")
    yield f"% {' '.join(note.split())}\n"
    yield f"% Needs \\usepackage{{{packages}}}\n"
    yield f"\\begin{{{kind}}}{{l{'r' * (len(header) - 1)}}}\n\\toprule\n"
    yield _line(header)
    yield "\\midrule\n\\endhead\n" if kind == "longtable" else "\\midrule\n"
    yield from map(_line, rows)
    yield f"\\bottomrule\n\\end{{{kind}}}\n"


def _line(cells: Iterable[str]) -> str:
    return " & ".join(map(_cell, cells)) + " \\\\\n"


def _cell(cell: str) -> str:
    text = " ".join(cell.split()).translate(_ESCAPES)
    return f"\\textbf{{{text}}}" if isinstance(cell, Bold) else text
