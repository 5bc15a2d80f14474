from typing import Any

from stormwater.core import commands
from stormwater.core.pdf import load_weasyprint


class Command(commands.Command):
    help = "Says which system library is missing, if any, and how to get it."
    needs_database = False

    def handle(self, *args: Any, **options: Any) -> None:
        load_weasyprint()
