"""What is asked of the user where a file can be read in more than one way."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from retrieval.errors import UserError

SAMPLE_TEXTS = 4
_SAMPLE_LENGTH = 60
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class Choice:
    """One answer: the option's value, what people call it, and what the file would then say."""

    value: str
    title: str
    sample: str


class QuestionError(UserError):
    """A doubt that `option` settles. Pages show `cause` and `choices`; the message holds them all."""

    def __init__(self, cause: str, option: str, choices: list[Choice]) -> None:
        answers = "; ".join(f"{choice.value} ({choice.sample})" for choice in choices)
        how = f"Answer with --{option.replace('_', '-')}, or `{option}` in the API"
        super().__init__(f"{cause} {how}: {answers}." if choices else f"{cause} {how}.")
        self.cause, self.option, self.choices = cause, option, choices


def show_sample(texts: Iterable[str]) -> str:
    """The first few different texts, on one short line."""
    line = " ".join(
        ", ".join([text[:_SAMPLE_LENGTH] for text in dict.fromkeys(texts) if text][:SAMPLE_TEXTS]).split()
    )
    return shorten(line, _SAMPLE_LENGTH) or "empty"


def shorten(text: str, length: int) -> str:
    """Text from a file, fit to be shown or stored."""
    return _CONTROL.sub(" ", text if len(text) <= length else text[: length - 1] + "…")
