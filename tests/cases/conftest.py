import pytest

from tests.cases.hall import Hall


@pytest.fixture
def hall(db):
    return Hall()


@pytest.fixture
def billed(hall):
    """Q1 is mailed on March 31: $300.00 for parcel 1 and $30.00 for parcel 2, due April 27."""
    hall.send("2026-Q1", "2026-03-31")
    return hall
