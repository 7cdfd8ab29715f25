"""What the sieve sends about one file, and what those items add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tui.diagnosis.sources import Source


class _Item(Struct, tag_field="is", tag=str.lower):
    pass


class Start(_Item):
    """The file is read from its beginning: what it said before no longer holds."""


class Line(_Item, kw_only=True):
    line: int
    at: int  # of this part of the line, which \r may divide
    stamp: str | None  # its own, or the nearest before it
    next_stamp: str | None = None
    after: list[str] = []


class Mark(Line):
    """A line that shows progress; see `marks`."""

    name: str
    values: list[str]
    back: int  # how many lines before it the stamp stands

    @property
    def stamp_from(self) -> str | None:
        """Its own stamp, or the first after it."""
        return self.stamp if self.stamp and not self.back else self.next_stamp


class Fault(Line):
    """A line that a signature matches."""

    rule: int
    key: str  # the same for repeats of one error
    offset: int
    text: str
    exact: bool  # the stamp was written together with it
    before: list[str] | None  # None for a late repeat
    own: int  # how many of the last lines in `before` may be its traceback
    count: int = 1  # with the repeats folded into it


class More(_Item):
    key: str
    count: int


class Sequel(_Item):
    at: int
    lines: list[str]
    stamp: str | None


class Extent(_Item):
    first: str | None = None
    last: str | None = None
    lines: int = 0
    mtime: float = 0
    unfinished: Fault | None = None  # on a last line that has no newline yet


class Result(_Item):
    values: dict[str, Any]
    errors: list[tuple[int | None, str]]  # of single requests, each with its rule
    mtime: float


_Items = list[Start | Mark | Fault | More | Sequel | Extent | Result]


@dataclass(eq=False)
class File:
    name: str
    source: Source
    marks: list[Mark] = field(default_factory=list)
    extent: Extent = field(default_factory=Extent)
    result: Result | None = None
    _faults: list[Fault] = field(default_factory=list)
    _latest: dict[str, Fault] = field(default_factory=dict)
    _lines_at: dict[int, list[Line]] = field(default_factory=dict)

    @property
    def faults(self) -> list[Fault]:
        return [*self._faults, self.extent.unfinished] if self.extent.unfinished else self._faults

    def marked(self, *names: str) -> list[Mark]:
        return [mark for mark in self.marks if mark.name in names]

    def after(self, line: int) -> "File":
        marks = [mark for mark in self.marks if mark.line > line]
        faults = [fault for fault in self._faults if fault.line > line]
        first = next((mark.stamp_from for mark in marks if mark.stamp_from), None)
        return File(self.name, self.source, marks, replace(self.extent, first=first), None, faults)

    def add(self, items: Sequence[object]) -> "File":
        """Returns the file's record, which is a new one if the file was replaced."""
        file = self
        for item in msgspec.convert(items, _Items):
            if isinstance(item, Start):
                file = File(self.name, self.source)
            else:
                file._add(item)
        return file

    def _add(self, item: _Item) -> None:
        match item:
            case Mark():
                self.marks.append(item)
            case Fault():
                self._faults.append(item)
                self._latest[item.key] = item
            case More() if item.key in self._latest:
                self._latest[item.key].count += item.count
            case Sequel():
                for line in self._lines_at.get(item.at, ()):
                    line.after, line.next_stamp = item.lines, item.stamp
            case Extent():
                self.extent = item
            case Result():
                self.result = item
        if isinstance(item, Line):
            self._lines_at.setdefault(item.at, []).append(item)
