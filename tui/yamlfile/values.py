"""What a YAML file is read into, and how large it may be."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tui.errors import FileError

MAX_BYTES = 8_000_000  # upstream's largest file, the changelog, has 1 MB
MAX_DEPTH = 64  # real files nest about 10 deep
MAX_VALUES = 1_000_000  # with every alias counted as a copy
MAX_ALIASED_CHARACTERS = 8_000_000  # what aliases may copy: as much again as the largest file

KeyPath = tuple[str | int, ...]


class Map(dict[str, Any]):
    """A mapping. Keys are text as written; `lines` has the line of each."""

    __slots__ = ("lines",)

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}


class Seq(list[Any]):
    """A sequence; `lines` has the line of each item."""

    __slots__ = ("lines",)

    def __init__(self) -> None:
        self.lines: list[int] = []


class Duplicate(NamedTuple):
    """A key written twice in one mapping. The last wins."""

    path: KeyPath
    line: int
    first_line: int
    same_value: bool


class Document(NamedTuple):
    file: str
    value: Any
    duplicates: tuple[Duplicate, ...] = ()


class LimitError(FileError):
    """The file is too large or too deep to be read at all."""


def line_of(value: Any, path: Iterable[str | int], default: int = 1) -> int:
    """The line that defines `path` below `value`, or that of its nearest parent which exists."""
    line = default
    for step in path:
        try:
            line, value = value.lines[step], value[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line


def plain_copy(value: Any) -> Any:
    """A copy made of ordinary dicts and lists, free to change and fit to dump."""
    if isinstance(value, dict):
        return {key: plain_copy(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain_copy(item) for item in value]
    return value
