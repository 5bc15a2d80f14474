from tests.cases.conftest import billed, hall

__all__ = ["billed", "hall"]
