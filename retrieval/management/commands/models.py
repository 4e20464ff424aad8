from argparse import ArgumentParser
from typing import Any

from retrieval.errors import UserError
from retrieval.services import learned, upgrades, workers
from retrieval.vision.encoders import MODELS

from .. import base, foreground, terminal


class Command(base.Command):
    help = "Lists the learned models, or turns an optional one on or off."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=("list", "enable", "disable"))
        parser.add_argument("name", nargs="?", choices=MODELS)
        base.add_json(parser)

    def execute(self, *args: Any, **options: Any) -> None:
        self.creates_installation = options["action"] == "enable"
        super().execute(*args, **options)

    def handle(self, *args: Any, action: str, name: str | None, **options: Any) -> None:
        if action != "list":
            if name is None:
                raise UserError(f"Name the model to {action}: {', '.join(MODELS)}.")
            upgrades.switch_model(name, on=action == "enable")
        if name and action == "enable":
            foreground.fetch_model(name)
            if not workers.alive().exists():
                foreground.finish_pending(None)
        rows = learned.overview()
        if options["json"]:
            self.print_json({"models": rows})
        else:
            cells = ((row["name"], row["repo"], f"{row['download_mb']} MB", row["status"]) for row in rows)
            self.stdout.write(terminal.table(("Name", "Source", "Download", "Status"), cells))
