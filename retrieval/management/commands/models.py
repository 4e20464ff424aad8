from argparse import ArgumentParser
from typing import Any

from retrieval.errors import UserError
from retrieval.services.features import learned_models, upgrades
from retrieval.vision.encoders import MODELS
from retrieval.work import foreground, workers
from retrieval.work.queues import Queue

from .. import base, terminal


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
            learned_models.fetch_with_bar(name, terminal.progress_bar)
            if not workers.alive(Queue.PICTURES).exists():
                foreground.finish_extraction(None, terminal.progress_bar)
        rows = learned_models.describe_all()
        if options["json"]:
            self.print_json({"models": rows})
        else:
            cells = ((row["name"], row["repo"], f"{row['download_mb']} MB", row["status"]) for row in rows)
            self.stdout.write(terminal.table(("Name", "Source", "Download", "Status"), cells))
