from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from retrieval.errors import prefix_errors
from retrieval.models import Collection
from retrieval.services.backup import restore
from retrieval.services.search import warming
from retrieval.work import foreground

from .. import base, terminal


class Command(base.Command):
    help = "Checks a backup, then adds what it holds and is not here. Nothing is overwritten."
    creates_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--with-users",
            action="store_true",
            help="add users and tokens even to an installation in use",
        )
        base.add_json(parser)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with (
            file.open("rb") as archive,
            terminal.progress_bar("Checking, then restoring") as advance,
            prefix_errors(str(file)),
        ):
            report = restore.from_file(archive, advance, options["with_users"])
        for collection in Collection.objects.filter(slug__in=report.collections):
            foreground.finish_extraction(collection, terminal.progress_bar)
            warming.save_indexes(collection, report.added)
        if options["json"]:
            self.print_json(asdict(report))
        else:
            for line in report.describe() + report.describe_gaps():
                self.say(line)
