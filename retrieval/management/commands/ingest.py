from argparse import ArgumentParser
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

from retrieval.errors import UserError
from retrieval.files import sources
from retrieval.services import collections, ingest
from retrieval.services.outages import patiently

from .. import base, foreground, sheets, terminal


class Command(base.Command):
    help = "Adds files, folders or ZIPs to a collection, and waits until they are searchable."
    creates_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        base.add_collection(parser)
        parser.add_argument("--labels", type=Path, metavar="FILE", help="a CSV file of names and categories")
        parser.add_argument("--category", default="", help="the category of all, instead of their folders")
        parser.add_argument("--no-labels", action="store_true", help="do not take folders for categories")
        base.add_encoding(parser)
        base.add_json(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        files = chain(*[sources.from_path(path) for path in options["paths"]])
        sheet = sheets.read_sheet(options["labels"], options["encoding"]) if options["labels"] else None
        collection = collections.find_or_create(options["collection"])
        labelled = ingest.Labels(options["category"], by_folder=not options["no_labels"])
        with foreground.extracting(collection), terminal.progress_bar("Reading") as advance:
            report = ingest.add_files(
                collection, files, labelled, lambda sofar: advance(sofar.seen, None), patiently
            )
        ingest.settle(collection, report)
        if sheet is not None:
            sheets.import_sheet(collection, sheet)
        foreground.save_index(collection, len(report.added))
        if options["json"]:
            failed = [asdict(refusal) for refusal in report.failed]
            self.print_json({"added": len(report.added), "skipped": report.skipped, "failed": failed})
        else:
            for refusal in report.failed:
                self.say(f"Refused {refusal.name}: {refusal.reason}")
            self.say(f"{collection}: {report}")
        if not report.added and not report.skipped:
            raise UserError("Every file was refused." if report.failed else "No files were found there.")
