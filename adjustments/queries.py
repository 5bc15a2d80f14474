from collections import defaultdict
from collections.abc import Collection
from decimal import Decimal

from adjustments.models import Multiplier
from stormwater.core.dated import Timeline


def multipliers_of(parcel_ids: Collection[int]) -> dict[int, Timeline[Decimal]]:
    """Absent means no adjustment. A failed look-up raises, and must never be read as absent."""
    found = defaultdict(list)
    rows = Multiplier.standing().filter(parcel__among=parcel_ids)
    for parcel_id, day, multiplier in rows.values_list("parcel", "effective_date", "multiplier"):
        found[parcel_id].append((day, multiplier))
    return {parcel_id: Timeline(dated) for parcel_id, dated in found.items()}
