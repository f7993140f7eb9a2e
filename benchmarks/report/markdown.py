"""Prints the report. Progress goes to standard error, so the rest can be pasted as it is."""

import sys
from collections.abc import Sequence

Row = Sequence[object]


def paragraph(text: str) -> None:
    print(text, end="\n\n", flush=True)


def table(header: Row, rows: Sequence[Row]) -> None:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    lines.insert(1, "|" + "---|" * len(header))
    paragraph("\n".join(lines))


def figure(value: float) -> str:
    """Three significant digits, and no exponent for a large value."""
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def progress(text: str) -> None:
    print(f"... {text}", file=sys.stderr, flush=True)
