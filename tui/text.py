"""Makes text from configs, logs and Slurm safe to show: no escapes, no secrets."""

import re
from collections.abc import Iterable

from tui.secrets import redact

ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]"  # colours and cursor movement
    r"|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?"  # titles, clipboard, device strings
    r"|[ -/]*[0-~])"
)
# Control characters but tab and newline, direction overrides, and lone surrogates.
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

# The bytes of a file's name that are not UTF-8, as the relay sends them.
_RAW_BYTE = re.compile("[\U0010ff80-\U0010ffff]")

_SHORTEST_START = 6  # of a name, for it to suggest that name


def plain(text: str) -> str:
    """`text` without terminal escapes or control characters. Tabs and newlines stay."""
    if text.isprintable():
        return text
    text = _RAW_BYTE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text)
    return CONTROL.sub("", ESCAPE.sub("", text))


def sanitize(text: str) -> str:
    """`text` as it may appear on a screen, in a record or in a report."""
    return redact(plain(text))


def count(number: int, noun: str) -> str:
    """`1 node`, `2 nodes`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float | None) -> str:
    """A measured value in about four digits, or nothing."""
    if value is None:
        return ""
    if value >= 1000:
        return f"{value:,.0f}"
    return f"{value:,.1f}" if value >= 10 else f"{value:,.2f}"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no choice is close."""
    from difflib import get_close_matches

    choices = list(choices)
    # By likeness alone, a short name would beat the long one that the word is the start of.
    begun = [choice for choice in choices if len(word) >= _SHORTEST_START and choice.startswith(word)]
    close = sorted(begun, key=len) or get_close_matches(word, choices, n=1)
    return f" Did you mean '{close[0]}'?" if close else ""
