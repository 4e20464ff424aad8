"""Asks before a form does something drastic, on a page that then sends the same form again."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from .base import previous_url


class ConfirmationNeededError(Exception):
    """Carries the page with the question, which the error middleware sends."""

    def __init__(self, response: HttpResponse) -> None:
        self.response = response


def is_confirmed(request: HttpRequest) -> bool:
    return "confirmed" in request.POST


def require_confirmation(
    request: HttpRequest, question: str, detail: str, button: str, seen: str = ""
) -> None:
    """Returns only once the user has agreed. `seen` then comes back as the field "confirmed"."""
    if not is_confirmed(request):
        fields = [(name, each) for name, values in request.POST.lists() for each in values if name != "next"]
        words = {"question": question, "detail": detail, "button": button}
        context = {**words, "fields": fields, "seen": seen, "previous": previous_url(request)}
        raise ConfirmationNeededError(render(request, "confirm.html", context))
