"""Reads files of queries and the rows that Perfetto gave for them."""

from pathlib import Path


def sections_of(path: Path) -> dict[str, tuple[str, str]]:
    """From each "-- TITLE" to the SQL on the line below it, and the CSV below that."""
    return {
        title: (sql, rows)
        for section in path.read_text().split("\n\n")
        for title, sql, rows in [section.strip().removeprefix("-- ").split("\n", 2)]
    }
