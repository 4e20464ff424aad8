from argparse import ArgumentParser
from typing import Any

from retrieval.services import collections
from retrieval.services.tidy import copies

from .. import base, foreground


class Command(base.Command):
    help = "Lists groups of copies, each with its best copy first. It deletes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        base.add_collection(parser)
        base.add_json(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        collection = collections.find(options["collection"])
        foreground.finish_pending(collection)
        foreground.run_job(copies.current(collection, retry=True), "Looking for copies")
        groups = [[image.name for image in group] for group in copies.groups(collection)]
        if options["json"]:
            self.print_json({"groups": groups})
            return
        for best, *others in groups:
            self.say(best)
            for name in others:
                self.say(f"  {name}")
        self.say(f"Groups of copies: {len(groups):,}.")
