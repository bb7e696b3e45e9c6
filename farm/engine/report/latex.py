"""A table as LaTeX that plain pdflatex compiles, whatever letters its users' names have."""

from collections.abc import Sequence
from unicodedata import name, normalize

from farm.engine.report.labels import printable
from farm.engine.report.table import Table

_SYMBOLS = (
    {letter: f"\\{letter}" for letter in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "–": "--", "×": r"$\times$", "°": r"\textdegree{}"}
    | {"−": "$-$", "—": "---", "…": r"\ldots{}", "→": r"$\to$", "\u2019": "'", "µ": r"$\mu$", '"': "''"}
    | {"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ł": r"\l{}", "Ł": r"\L{}"}
)
# The combining accents that LaTeX's default font encoding has, and their commands.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def to_latex(table: Table, simulator: str, notes: Sequence[str] = ()) -> bytes:
    """A `table` environment for booktabs, shrunk if it is wider than the text, with its notes below."""

    def line(cells: Sequence[str]) -> str:
        return "    " + " & ".join(map(_latex_text, cells)) + r" \\"

    body = [
        line(
            [
                f"{column.show(value)} {column.interval(value)}"
                for column, value in zip(table.columns, row, strict=True)
            ]
        )
        for row in table.rows
    ]
    below = _latex_text(" ".join([table.caption, *notes]))
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        r"  \centering\small",
        rf"  \caption{{{_latex_text(f'{table.title}. Simulator: {simulator}.')}}}",
        r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"  \begin{{tabular}}{{{''.join('l' if column.is_text else 'r' for column in table.columns)}}}",
        r"    \toprule",
        line([column.title for column in table.columns]),
        r"    \midrule",
        *body,
        r"    \bottomrule",
        r"  \end{tabular}}",
        rf"  \par\smallskip{{\footnotesize\raggedright {below}\par}}",
        r"\end{table}",
    ]
    return ("\n".join(lines) + "\n").encode()


def _latex_text(text: str) -> str:
    escaped = "".join(map(_latex_letter, normalize("NFC", printable(text).strip())))
    # At the start of a row, these would read as arguments of the line break before them.
    return "{}" + escaped if escaped.startswith(("[", "*")) else escaped


def _latex_letter(letter: str) -> str:
    """One that pdflatex has no glyph for is given by its code point."""
    if letter in _SYMBOLS or letter.isascii():
        return _SYMBOLS.get(letter, letter)
    if letter in _GREEK:
        word = name(letter).rpartition(" ")[2].replace("LAMDA", "LAMBDA")
        return f"$\\{word.lower() if letter.islower() else word.title()}$"
    base, *marks = list(normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"(U+{ord(letter):04X})"
