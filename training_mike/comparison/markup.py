"""Tables as Markdown and as LaTeX."""

import re
from collections.abc import Iterable, Sequence

from training_mike.comparison.tables import Table

# Only what could be read as markup, so that "no_isle" and "[1.0, 2.0]" stay readable in a terminal.
_MARKDOWN_SPECIALS = re.compile(r"[\\`*|$~&]|<(?![\d ])|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])")
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": "$<$", ">": "$>$", "↑": r"$\uparrow$", "↓": r"$\downarrow$"}
)


def markdown(tables: Sequence[Table], source: str = "") -> str:
    """`source` says where the figures come from."""

    def escape(text: str) -> str:
        return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", text)

    paragraphs = [escape(source)] if source else []
    for table in tables:
        body = [[escape(cells.get(column, "")) for column in table.columns] for rows in table.groups for cells in rows]
        widths = [max(3, *map(len, column)) for column in zip(table.columns, *body, strict=True)]
        lines = [table.columns, ["-" * width for width in widths], *body]
        grid = "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
        paragraphs += [escape(table.caption), grid]
    return "\n\n".join(paragraphs) + "\n"


def latex(tables: Sequence[Table], source: str) -> str:
    def escape(text: str) -> str:
        return text.translate(_LATEX_ESCAPES).replace("--", "-{}-")

    def line(cells: Iterable[str]) -> str:
        # The braces keep a name that starts with [ or * from being read as an option of the line break before it.
        return "{}" + " & ".join(map(escape, cells)) + r" \\"

    lines = [r"% Needs \usepackage{adjustbox,booktabs}"]
    for table in tables:
        lines += [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{escape(f'{table.caption} {source}')}}}",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{{'l' * len(table.columns)}}}",
            r"\toprule",
            line(table.columns),
        ]
        for rows in table.groups:
            lines += [r"\midrule", *(line(cells.get(column, "") for column in table.columns) for cells in rows)]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}", r"\end{table*}"]
    return "\n".join(lines) + "\n"
