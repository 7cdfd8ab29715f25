"""What a check reports."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "hint"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "hint")  # the gravest first


class Place(NamedTuple):
    file: str
    line: int


@dataclass(frozen=True)
class Finding:
    """Something wrong or odd in a checkout. `keys`, `jobs` and `recipes` cover its folded repeats too."""

    rule: str
    severity: Severity
    file: str
    line: int
    message: str  # ends with what to do
    related: tuple[Place, ...] = ()  # the other ends of a mismatch, and every folded repeat
    keys: frozenset[str] = frozenset()  # live config keys that it is about, as a whole or through a job
    jobs: frozenset[tuple[str, int]] = frozenset()  # (config key, index in its expansion)
    recipes: frozenset[str] = frozenset()  # by name
