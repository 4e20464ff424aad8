from argparse import ArgumentParser
from typing import Any

from django.urls import reverse

from retrieval.services import accounts

from .. import base


class Command(base.Command):
    help = "Prints a single-use link that signs a user in and lets them set a new password."
    creates_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", nargs="?", help="default: the first administrator, made if there is none")
        parser.add_argument("--url", default="http://127.0.0.1:8000", help="the app's address (%(default)s)")

    def handle(self, *args: Any, **options: Any) -> None:
        secret = accounts.new_link_secret(accounts.find_user(options["user"]))
        self.say(options["url"].rstrip("/") + reverse("sign-in-link", args=[secret]))
