from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from retrieval.errors import UserError
from retrieval.services.catalogue import collections
from retrieval.services.evaluation import runs
from retrieval.services.evaluation.options import EvaluationOptions
from retrieval.services.evaluation.rankings import TrecFiles
from retrieval.services.evaluation.report import Report
from retrieval.work import foreground

from .. import base, terminal


class Command(base.Command):
    help = "Measures methods against a collection's labels. The run also appears on its Evaluate page."

    def add_arguments(self, parser: ArgumentParser) -> None:
        meaning = {name: field.description for name, field in EvaluationOptions.model_fields.items()}
        base.add_collection(parser)
        parser.add_argument(
            "--method",
            dest="methods",
            action="append",
            metavar="M",
            help="repeat it for several; all unless given",
        )
        parser.add_argument("-k", action="append", default=[], help=f"{meaning['k']} Unless given: 10,20,50.")
        parser.add_argument("--count-query", action="store_true", help=meaning["count_query"])
        parser.add_argument("--sample", metavar="N", help=meaning["sample"])
        parser.add_argument("--seed", metavar="N", help=meaning["seed"])
        parser.add_argument("--trec", type=Path, metavar="DIR", help="write DIR/qrels.txt and DIR/M.run")
        base.add_json(parser)

    def handle(self, *args: Any, trec: Path | None, **options: Any) -> None:
        collection = collections.find(options["collection"])
        wanted = EvaluationOptions.parse_text(options | {"k": " ".join(options["k"])})
        if trec:
            trec.mkdir(parents=True, exist_ok=True)
        foreground.finish_extraction(collection, terminal.progress_bar)
        report = Report(
            foreground.run_job(runs.start(collection, wanted), "Evaluating", terminal.progress_bar)
        )
        if wanted.methods and report.summary["skipped"]:
            raise UserError(report.warnings[-1])
        for warning in report.warnings:
            self.stderr.write(warning)
        if trec:
            _write_trec(report, trec)
        if options["json"]:
            self.print_json(report.as_json())
        else:
            self.say(report.protocol)
            self.stdout.write(_table(report))


def _table(report: Report) -> str:
    header = ["Method", *(measure.label for measure in report.options.measures), "ms"]
    rows = (
        [
            method["name"],
            f"{method['scores'][0]:.3f} ± {method['margins'][0]:.3f}",
            *(f"{score:.3f}" for score in method["scores"][1:]),
            f"{method['milliseconds']:.1f}",
        ]
        for method in report.methods
    )
    return terminal.table(header, rows)


def _write_trec(report: Report, folder: Path) -> None:
    trec = TrecFiles(report)
    files = {"qrels.txt": trec.qrels()} | {
        f"{each['name']}.run": trec.run(each["name"]) for each in report.methods
    }
    with terminal.progress_bar("Writing TREC files") as advance:
        for done, (name, chunks) in enumerate(files.items()):
            advance(done, len(files))
            with (folder / name).open("w", encoding="ascii", newline="\n") as file:
                file.writelines(chunks)
        advance(len(files), len(files))
