"""Tables in the terminal, and as Markdown, LaTeX and CSV. In each, a user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import rich.table
from rich.console import Console
from rich.text import Text

from common_mike import printable

# Only what could be read as markup, so that "no_isle" and "[1.0, 2.0]" stay readable in a terminal.
_MARKDOWN_SPECIALS = re.compile(r"[\\`*|$~&]|<(?![\d ])|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])")
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": "$<$", ">": "$>$", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "\n": r"\newline{}"}
)

Cells = dict[str, str]  # by column


class Bold(str):
    """A cell to stress."""


class Table(NamedTuple):
    caption: str
    columns: list[str]
    groups: list[list[Cells]]  # of rows, with a rule between two groups
    holds_prose: bool = False  # so that all columns but the first wrap

    def lines(self, rows: list[Cells]) -> list[list[str]]:
        return [[cells.get(column, "") for column in self.columns] for cells in rows]


def print_table(table: Table) -> None:
    def text(cell: str) -> Text:
        return Text(printable(cell), "bold" if isinstance(cell, Bold) else "")

    shown = rich.table.Table(caption=text(table.caption))
    for place, column in enumerate(table.columns):
        shown.add_column(text(column), justify="right" if place and not table.holds_prose else "left", overflow="fold")
    for rows in table.groups:
        for line in table.lines(rows):
            shown.add_row(*map(text, line))
        shown.add_section()
    Console().print(shown)


def markdown(tables: Sequence[Table], source: str = "") -> str:
    """`source` says where the figures come from."""

    def escape(text: str) -> str:
        escaped = _MARKDOWN_SPECIALS.sub(r"\\\g<0>", text)
        return f"**{escaped}**" if isinstance(text, Bold) else escaped

    paragraphs = [escape(source)] if source else []
    for table in tables:
        body = [line for rows in table.groups for line in table.lines(rows)]
        header, *body = [list(map(escape, line)) for line in (table.columns, *body)]
        widths = [max(3, *map(len, column)) for column in zip(header, *body, strict=True)]
        lines = [header, ["-" * width for width in widths], *body]
        grid = "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
        paragraphs += [escape(table.caption), grid]
    return "\n\n".join(paragraphs) + "\n"


def latex(tables: Sequence[Table], source: str = "") -> str:
    def escape(text: str) -> str:
        escaped = printable(text).translate(_LATEX_ESCAPES).replace("--", "-{}-")
        return rf"\textbf{{{escaped}}}" if isinstance(text, Bold) else escaped

    def line(cells: Iterable[str]) -> str:
        # The braces keep a name that starts with [ or * from being read as an option of the line break before it.
        return "{}" + " & ".join(map(escape, cells)) + r" \\"

    lines = [r"% Needs \usepackage{adjustbox,booktabs}"]
    for table in tables:
        others = len(table.columns) - 1
        column = rf"p{{{0.8 / others:.2f}\linewidth}}" if table.holds_prose else "l"
        lines += [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{escape(f'{table.caption} {source}'.strip())}}}",
            r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.9\textheight}",
            rf"\begin{{tabular}}{{l{column * others}}}",
            r"\toprule",
            line(table.columns),
        ]
        for rows in table.groups:
            lines += [r"\midrule", *map(line, table.lines(rows))]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}", r"\end{table*}"]
    return "\n".join(lines) + "\n"


def as_csv(rows: Iterable[Iterable[str]]) -> bytes:
    """Write CSV with the mark that Excel needs for UTF-8, and no cell that a spreadsheet would run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([f"'{c}" if c.startswith(("=", "+", "-", "@")) else c for c in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")
