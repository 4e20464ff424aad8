from argparse import ArgumentParser
from typing import Any

from retrieval.server import address

from .. import base


class Command(base.Command):
    help = "Prints a single-use link that signs a user in and lets them set a new password."
    creates_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", nargs="?", help="default: the first administrator, made if there is none")
        parser.add_argument("--url", help="the app's address; default: where `cbir serve` last started")

    def handle(self, *args: Any, **options: Any) -> None:
        self.say(address.sign_in_link(options["url"] or address.current(), options["user"]))
