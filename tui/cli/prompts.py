"""Puts a login's questions on the terminal."""

import sys
import threading

import click

from tui.cluster.ask import Ask, Question
from tui.text import plain

# Several clusters may ask at the same moment.
_terminal = threading.Lock()


def terminal_ask() -> Ask | None:
    """None where nobody could answer, as in a script."""
    return _ask if sys.stdin.isatty() else None


def _ask(question: Question) -> str | None:
    text = f"[{question.host}] {plain(question.text).rstrip().removesuffix(':')}"
    with _terminal:
        try:
            if question.kind == "host-key":
                return "yes" if click.confirm(text, err=True) else None
            hidden = question.kind == "secret"
            return str(click.prompt(text, default="", show_default=False, hide_input=hidden, err=True))
        except click.Abort:
            return None
