"""Parcel numbers are text. Letter case is the only difference that does not make another number."""

import re

from stormwater.core.text import squash

LONGEST = 100


def key_of(number: str) -> str:
    return number.upper()


def sort_key(number: str) -> str:
    """Puts `9-2` before `10-1`, in Python and under any database collation."""
    runs = re.findall(r"[0-9]+|[^\W_0-9]+", key_of(number))
    return "".join(
        f"{len(digits):03}{digits}" if run.isdigit() and (digits := run.lstrip("0") or "0") else run for run in runs
    )


def likenesses(number: str) -> set[str]:
    """Two numbers that share one of these differ only in punctuation or leading zeros."""
    return {squash(number).lstrip("0"), squash(re.sub(r"(?<![0-9])0+(?=[0-9])", "", number))} - {""} or {"0"}
