"""Fitting a bill's text to the paper. Widths allow for the widest font that the stylesheet falls back to."""

import textwrap
from collections.abc import Iterable

CHARACTERS_A_LINE = 104
FIRST_PAGE_LINES = 17


def fits_first_page(paragraphs: Iterable[str], rows: int) -> bool:
    lines = sum(len(textwrap.wrap(paragraph, CHARACTERS_A_LINE)) for paragraph in paragraphs)
    return lines + rows * 0.75 <= FIRST_PAGE_LINES
