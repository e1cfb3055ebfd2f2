"""What a person sees: the first rows of a result in a notebook, and progress."""

import html
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

Progress = bool | Callable[[float], object]
"""True for a bar, False for nothing, or a function that takes the share that is done."""

SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 100
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"


def _cell(tag: str, value: object) -> str:
    if value is None:
        return f"<{tag}><i>NULL</i></{tag}>"
    text = str(value[: _SHOWN_CHARACTERS + 1] if isinstance(value, str | bytes) else value)
    if len(text) > _SHOWN_CHARACTERS:
        text = text[:_SHOWN_CHARACTERS] + "…"
    return f"<{tag}>{html.escape(text.encode(errors='backslashreplace').decode())}</{tag}>"


def html_table(columns: Sequence[str], rows: Sequence[Sequence[object]], note: str) -> str:
    """The classes keep MathJax from reading dollar signs in a trace's text as formulas."""
    head = "".join(_cell("th", name) for name in columns)
    body = "".join(f"<tr>{''.join(_cell('td', cell) for cell in row)}</tr>" for row in rows)
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table><p>{note}</p>"
    )


@contextmanager
def reporter(progress: Progress, title: str) -> Iterator[Callable[[float], object]]:
    """The bar appears after a second, and only in a terminal or a notebook."""
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if callable(progress):
        yield progress
    elif progress and is_watched:
        from tqdm import tqdm

        with tqdm(desc=title, total=1, delay=1, leave=False, miniters=0, bar_format=_BAR) as bar:
            yield lambda share: bar.update(share - bar.n)
    else:
        yield lambda share: None
