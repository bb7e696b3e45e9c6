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
_ROWS_ON_A_PAGE, _WORD, _TINY_LETTERS = 30, 12, 125
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def to_latex(
    table: Table, simulator: str, notes: Sequence[str] | None = (), heading: str = "Simulator"
) -> bytes:
    """A table for booktabs, with its notes below. A long one breaks across pages.

    With None for notes it has no caption either, and a short one is the bare `tabular`.
    """
    rows = [[column.title for column in table.columns]] + [
        [
            f"{column.show(value)} {column.interval(value)}".strip()
            for column, value in zip(table.columns, row, strict=True)
        ]
        for row in table.rows
    ]
    caption = rf"\caption{{{_latex_text(f'{table.title}. {heading}: {simulator}.')}}}"
    remarks = _latex_text(" ".join([table.caption, *(notes or ())]))
    below = rf"\par\smallskip{{\footnotesize\raggedright {remarks}\par}}"
    layout = _long if len(table.rows) > _ROWS_ON_A_PAGE else _floating
    lines = layout(table, rows, caption, below)
    if notes is None:
        frame = (r"{table}", r"\centering", caption, below)
        lines = [line for line in lines if not any(part in line for part in frame)]
    return ("\n".join(lines) + "\n").encode()


def _floating(table: Table, rows: list[list[str]], caption: str, below: str) -> list[str]:
    """It shrinks if it is wider than the text."""
    head, *body = ("    " + " & ".join(map(_latex_text, row)) + r" \\" for row in rows)
    return [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        r"  \centering\small",
        f"  {caption}",
        r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"  \begin{{tabular}}{{{''.join('l' if column.is_text else 'r' for column in table.columns)}}}",
        *(r"    \toprule", head, r"    \midrule", *body, r"    \bottomrule"),
        r"  \end{tabular}}",
        f"  {below}",
        r"\end{table}",
    ]


def _long(table: Table, rows: list[list[str]], caption: str, below: str) -> list[str]:
    """It can't shrink, so its columns share the text's width, and words wrap."""
    letters = []
    for column, (title, *cells) in zip(table.columns, zip(*rows, strict=True), strict=True):
        longest = min(max(map(len, cells)), 20) if column.is_text else max(map(len, cells))
        letters.append(3 + max(longest, *(min(len(word), _WORD) for word in title.split() or [""])))
    size = "footnotesize" if sum(letters) <= 80 else "scriptsize" if sum(letters) <= 92 else "tiny"
    columns = "".join(
        rf">{{\ragged{'right' if column.is_text else 'left'}\arraybackslash}}"
        rf"p{{\dimexpr{0.999 * own / sum(letters):.4f}\linewidth-2\tabcolsep}}"
        for column, own in zip(table.columns, letters, strict=True)
    )
    # Even tiny letters leave some tables too little room for a word.
    word = _WORD if sum(letters) <= _TINY_LETTERS else 1
    head, *body = ("    " + " & ".join(_breakable(cell, word) for cell in row) + r" \\" for row in rows)
    return [
        r"% Needs \usepackage{array,booktabs,longtable}, and one column",
        rf"{{\{size}\setlength{{\tabcolsep}}{{2pt}}",
        rf"  \begin{{longtable}}{{{columns}}}",
        rf"    {caption} \\",
        *(r"    \toprule", head, r"    \midrule\endfirsthead"),
        *(r"    \toprule", head, r"    \midrule\endhead", r"    \bottomrule\endfoot"),
        *body,
        r"  \end{longtable}}",
        below,
    ]


def _breakable(text: str, longest: int) -> str:
    """With places to break in long words, such as the names of classes."""
    return " ".join(
        r"\allowbreak{}".join(map(_latex_text, word)) if len(word) > longest else _latex_text(word)
        for word in normalize("NFC", text).split()
    )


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
