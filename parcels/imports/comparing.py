"""What a parcel file would change. The preview and the import itself both use this."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from parcels import numbers, queries
from parcels.imports.reading import ParcelRow, RollFile
from parcels.models import Finding, Parcel, ParcelFacts
from parcels.roll import LABELS, Facts, Statement, fold
from parcels.rules import CHANNELS
from stormwater.core.calendar import in_words
from stormwater.core.models import Source
from stormwater.core.money import show_number
from stormwater.core.text import one_line, squash

Kind = Finding.Kind


def show_fact(name: str, value: Any, labels: Mapping[str, str]) -> str:
    if value is None or value == "":
        return "none"
    if isinstance(value, Decimal | int):
        return show_number(value) + (" sq ft" if name.endswith("sqft") else "%" if name == "site_percent" else "")
    words = {"customer_class": labels, "channel": CHANNELS}.get(name, {})
    return words.get(value) or one_line(value, ", ")


def _same(name: str, ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, str):
        # A name in other capitals is no sale.
        loosely = name in ("owner", "mailing_address", "site_address")
        return squash(ours or "") == squash(theirs) if loosely else (ours or "") == theirs
    return bool(ours == theirs)


@dataclass
class Change:
    row: ParcelRow
    parcel: Parcel | None
    statements: list[Statement]
    values: dict[str, Any] = field(default_factory=dict)
    # It is new, or the file puts it on the roll from an earlier day.
    joins_roll: bool = False
    findings: list[Finding] = field(default_factory=list)

    def note(self, kind: Kind, detail: str) -> None:
        self.findings.append(Finding(kind=kind, row=self.row.row, number=self.row.number, detail=detail))


class Comparison:
    def __init__(self, file: RollFile, day: date, labels: Mapping[str, str]) -> None:
        self.file, self.day, self.labels = file, day, labels
        self.keys = {numbers.key_of(row.number) for row in (*file.parcels, *file.set_aside)}  # type: ignore[attr-defined]
        self.alike: dict[str, dict[str, str]] = defaultdict(dict)
        for number, address in Parcel.objects.order_by("pk").values_list("number", "address_key"):
            self._remember(number, address)

    def _remember(self, number: str, address: str) -> None:
        for likeness in numbers.likenesses(number):
            self.alike[likeness][number] = address

    def changes(self, rows: Sequence[ParcelRow]) -> list[Change]:
        parcels = Parcel.objects.in_bulk([numbers.key_of(row.number) for row in rows], field_name="key")
        statements = queries.statements_of([parcel.pk for parcel in parcels.values()])
        changes = []
        for row in rows:
            parcel = parcels.get(numbers.key_of(row.number))
            changes.append(self._compare(Change(row, parcel, statements[parcel.pk] if parcel else [])))
        return changes

    def _compare(self, change: Change) -> Change:
        row, history = change.row, fold(change.statements)
        known = history.on(self.day) or Facts()
        change.joins_roll = history.on(self.day) is None
        for name, value in row.values.items():
            ours = getattr(known, name)
            if not _same(name, ours, value):
                if why := self._why_ours_stands(change.statements, name, value):
                    change.note(
                        Kind.CONFLICT,
                        f"{LABELS[name]}: the file has {self._show(name, value)}, "
                        f"but {self._show(name, ours)} stands. {why}",
                    )
                else:
                    change.values[name] = value
        change.values |= {
            name: value
            for name, value in row.defaults.items()
            if name not in row.values and getattr(known, name) is None
        }
        if "owner" in change.values and known.owner:
            if known.email and "email" not in row.values:
                change.values["email"] = ""
            if known.mailing_address and "mailing_address" not in row.values:
                change.note(
                    Kind.REVIEW, "The owner changes, but the file gives no mailing address. Check the one on record."
                )
        if not change.statements:
            main = [name for name in ("customer_class", "owner", "site_address") if change.values.get(name)]
            change.note(Kind.ADDED, "; ".join(self._show(name, change.values[name]) for name in main))
        elif change.joins_roll:
            change.note(Kind.CHANGED, f"On the roll from {in_words(self.day)} instead of {in_words(history.dates[0])}.")
        elif change.values:
            steps = [
                f"{LABELS[n]}: {self._show(n, getattr(known, n))} → {self._show(n, v)}"
                for n, v in change.values.items()
            ]
            change.note(Kind.CHANGED, "; ".join(steps))
        if row.is_assumed_home and "dwelling_units" in change.values:
            change.note(Kind.CONFIRM, "Taken as one dwelling unit, since the statewide schema has no count.")
        if change.parcel is None or "site_address" in change.values:
            self._look_for_twin(change)
        return change

    def _show(self, name: str, value: Any) -> str:
        return show_fact(name, value, self.labels)[:200]

    def _why_ours_stands(self, statements: list[Statement], name: str, value: Any) -> str:
        if name == "impervious_sqft" and queries.determined_area(statements, self.day) is not None:
            return "The director determined it."
        said = [s for s in statements if name in s.values and s.effective_date <= self.day]
        imported = [s.values[name] for s in said if s.source == Source.IMPORT]
        if imported and said[-1].source != Source.IMPORT and _same(name, imported[-1], value):
            return "Staff corrected it, and the file only repeats what was imported before."
        return ""

    def _look_for_twin(self, change: Change) -> None:
        number = change.parcel.number if change.parcel else change.row.number
        address = squash(change.values.get("site_address") or "")
        others = {
            other: at for key in numbers.likenesses(number) for other, at in self.alike[key].items() if other != number
        }
        self._remember(number, address)
        if twin := next((other for other, at in others.items() if address and at == address), None):
            change.note(
                Kind.REVIEW,
                f"It looks like parcel {twin}, at the same site address. The later of the two is held for review.",
            )
        elif change.parcel is None and (
            absent := [other for other in others if numbers.key_of(other) not in self.keys]
        ):
            change.note(
                Kind.REVIEW,
                f"It is added as a new parcel, but differs from {absent[0]} only in punctuation or leading zeros. "
                "Check that the file has not lost them.",
            )

    def other_findings(self) -> Iterator[Finding]:
        """Rows that were set aside, and parcels that the file lacks. Neither changes anything."""
        for row, number, cause in self.file.set_aside:
            yield Finding(kind=Kind.SET_ASIDE, row=row, number=number, detail=cause)
        on_roll = ParcelFacts.standing().filter(effective_date__lte=self.day).values("parcel")
        for number, key in Parcel.objects.filter(pk__in=on_roll).order_by("sort_key").values_list("number", "key"):
            if key not in self.keys:
                yield Finding(kind=Kind.MISSING, number=number, detail="It stays on the roll as it is.")
