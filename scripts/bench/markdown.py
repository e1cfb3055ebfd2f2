"""Prints figures as docs/performance.md has them."""

from collections.abc import Iterable, Sequence


def amount(value: float, unit: str) -> str:
    return f"{value:,.{0 if value >= 10 else 1}f} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 20 else 1 if ratio >= 0.95 else 2}f}x"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is text, and the others are figures."""
    print(f"### {title}\n")
    for row in (header, ["---"] + ["---:"] * (len(header) - 1), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
