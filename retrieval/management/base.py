"""What all commands share: a ready database, JSON output, and mistakes told in one line."""

import json
import os
import sys
import traceback
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandParser
from django.db import InterfaceError, OperationalError

from retrieval import index
from retrieval.errors import UserError
from retrieval.models import Collection, Job
from retrieval.services.installation import startup

from .terminal import printable


class Command(BaseCommand):
    # Only a command that adds something may start a new installation. The others refuse a missing one.
    creates_installation = False
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback"),
        *("--no-color", "--force-color", "--skip-checks"),
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.error = lambda message: self.fail(f"{message} (see `{parser.prog} --help`)", 2)  # type: ignore[method-assign]
        return parser

    def execute(self, *args: Any, **options: Any) -> None:
        try:
            with self.open_installation(options):
                super().execute(*args, **options)
                index.wait_for_rebuilds()
        except UserError as error:
            self.fail(str(error))
        except (Collection.DoesNotExist, Job.DoesNotExist):  # A job goes with its collection.
            self.fail("The collection has been deleted.")
        except (OperationalError, InterfaceError) as error:
            self.fail(f"The database cannot be used: {str(error).splitlines()[0]}")
        except BrokenPipeError as error:
            traceback.clear_frames(error.__traceback__)  # ends a half-read query while the database is open
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails too
            sys.exit(1)
        except OSError as error:
            self.fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))

    @contextmanager
    def open_installation(self, options: dict[str, Any]) -> Iterator[None]:
        startup.prepare_database(self.creates_installation)
        yield

    def fail(self, message: str, status: int = 1) -> NoReturn:
        self.stderr.write(f"cbir: {printable(message)}")
        sys.exit(status)

    def say(self, line: str) -> None:
        self.stdout.write(printable(line))
        self.stdout.flush()

    def print_json(self, value: Any) -> None:
        self.stdout.write(json.dumps(value))

    def print_csv(self, lines: Iterable[str]) -> None:
        sys.stdout.buffer.writelines(line.encode() for line in lines)


def add_collection(parser: ArgumentParser, required: bool = True) -> None:
    parser.add_argument("--collection", "-c", metavar="C", required=required, help="its name or slug")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON on standard output")
