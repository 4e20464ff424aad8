from argparse import ArgumentParser
from typing import Any

from retrieval.services.access import accounts

from .. import base


class Command(base.Command):
    help = "Prints a new API token. It has its user's rights, and is shown only this once."
    creates_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", help="default: the first administrator, made if there is none")
        base.add_json(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        token = accounts.create_token(accounts.find_user(options["user"]), "command line")
        if options["json"]:
            self.print_json({"token": token})
        else:
            self.say(token)
