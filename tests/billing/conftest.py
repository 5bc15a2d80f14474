import pytest

from tests.billing.office import Office


@pytest.fixture
def office(db):
    """Parcel 1 has 10 ERUs at $120 a year, $300 a quarter. Parcel 2 has one, $30 a quarter."""
    return Office()
