"""A study's tables as CSV, Markdown and LaTeX. Users' names stay text in each."""

import csv
import io
import re
from collections.abc import Sequence

from deap_xai.study.results import Row
from deap_xai.study.tables import Table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {"[": "{[}", "*": "{*}"}  # At the start of a row, LaTeX would read them as arguments.
)


def as_csv(rows: Sequence[Row], columns: Sequence[str] = ("task", "variant")) -> str:
    """`columns` is the header when there are no rows."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0] if rows else columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _not_a_formula(cell) for name, cell in row.items()} for row in rows)
    return text.getvalue()


def as_markdown(tables: Sequence[Table], notes: Sequence[str]) -> str:
    blocks = []
    for title, headings, rows, labels in tables:
        cells = [[*map(_markdown, row[:labels]), *row[labels:]] for row in rows]
        rule = ["---"] * labels + ["---:"] * (len(headings) - labels)
        lines = (f"| {' | '.join(row)} |" for row in (headings, rule, *cells))
        blocks += [f"## {title}", "\n".join(lines)]
    return "\n\n".join([*blocks, *map(_markdown, notes)]) + "\n"


def as_latex(tables: Sequence[Table], notes: Sequence[str]) -> str:
    lines = [f"% {note}" for note in ("Needs the packages booktabs and adjustbox.", *notes)]
    for title, headings, rows, labels in tables:
        head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in (headings, *rows))
        lines += [
            "",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex(title)}.}}",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{{'l' * labels}{'r' * (len(headings) - labels)}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{adjustbox}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _not_a_formula(cell: object) -> object:
    """A spreadsheet would compute text that opens with one of these signs."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) else cell


def _markdown(text: str) -> str:
    """An underscore inside a word means nothing, so it is left as it is."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _latex(text: str) -> str:
    return text.translate(_LATEX)
