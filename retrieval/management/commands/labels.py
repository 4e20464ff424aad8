from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from retrieval.services.catalogue import collections, label_sheets

from .. import base, sheets


class Command(base.Command):
    help = "Labels a collection's pictures from a CSV file or, with no file, prints their labels as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, metavar="FILE")
        base.add_collection(parser)
        sheets.add_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        collection = collections.find(options["collection"])
        if options["file"] is None:
            self.print_csv(label_sheets.export_csv(collection))
            return
        change = label_sheets.match_sheet(collection, *sheets.read_sheet(options["file"], options))
        self.say(f"Changed {sheets.import_sheet(collection, change).count:,} labels.")
