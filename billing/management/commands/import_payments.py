from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.management.base import CommandParser

from billing.payments.imports import import_payments, summary
from billing.payments.queries import waiting_parts
from stormwater.core import clock, commands
from stormwater.core.models import User


class Command(commands.Command):
    help = "Posts a file of payments as one batch. A bad line refuses the whole file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--month-first", action="store_true", help="Read 3/4/2026 as March 4.")

    def handle(self, *args: Any, file: Path, month_first: bool, **options: Any) -> None:
        with file.open("rb") as opened:
            batch, is_new = import_payments(
                file=File(opened), month_first=month_first, day=clock.today(), actor=User.command_line()
            )
        for part in waiting_parts().filter(payment__deposit=batch).select_related("payment").order_by("pk"):
            self.say(f"{part.payment} waits for a person. {part.query}")
        self.say(summary(batch, is_new))
