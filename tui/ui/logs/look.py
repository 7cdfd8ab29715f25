"""How each line is laid out in rows: its marks, its number or source, and its text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rich.text import Text

from tui.diagnosis.kinds import brief, title
from tui.diagnosis.model import Cause, FailureLine
from tui.runs.logs.lines import Line, Place
from tui.ui.ink import Piece, fit, line, wrapped
from tui.ui.logs.paint import Highlighter, painted

_SOURCE_STYLES = ("accent", "passed", "literal", "warning", "running")
_MOST_CAUSE_ROWS = 6


@dataclass(frozen=True)
class Look:
    labels: Mapping[str, str] = field(default_factory=dict)  # by file; empty where only one is shown
    failures: Mapping[Place, FailureLine] = field(default_factory=dict)
    causes: Mapping[Place, Cause] = field(default_factory=dict)
    highlighters: Sequence[Highlighter] = ()
    wrap: bool = False
    left: int = 0  # characters scrolled out of view

    def gutter(self, width: int, highest_number: int) -> int:
        if self.labels:
            return min(max(map(len, self.labels.values())), width // 6)
        return max(len(str(highest_number)), 4)

    def rows(self, entry: Line, number: int | None, gutter: int, width: int) -> list[Text]:
        text, room = painted(entry), width - gutter - 2
        cause, failure = self.causes.get(entry.place), self.failures.get(entry.place)
        notes = _notes(cause, text.plain, room) if cause else []
        if cause or failure:
            text.stylize("alarm" if cause else "failed")
        for highlighter in self.highlighters:
            highlighter.mark(text)
        if self.wrap:
            parts = wrapped(text, room)
        elif cause and not self.left:
            parts = wrapped(text[: room * _MOST_CAUSE_ROWS], room)
        else:
            parts = [text[self.left : self.left + room + 1] if self.left or len(text) > room else text]
        mark: Piece = ("✗", "alarm") if cause or failure else " "
        first = line(mark, self._source(entry, number, gutter), " ", parts[0])
        return [first, *(line(" " * (gutter + 2), part) for part in (*parts[1:], *notes))]

    def _source(self, entry: Line, number: int | None, gutter: int) -> Text:
        if not self.labels:
            return line((f"{number or '':>{gutter}}", "muted"))
        name = entry.place.file
        index = list(self.labels).index(name) if name in self.labels else 0
        return fit(line((self.labels.get(name, name), _SOURCE_STYLES[index % len(_SOURCE_STYLES)])), gutter)

    def failure_at(self, place: Place) -> str:
        failure = self.causes.get(place) or self.failures.get(place)
        return title(failure.kind) if failure else ""


def _notes(cause: Cause, shown: str, room: int) -> list[Text]:
    """A progress bar may have overwritten the error, or the line may be cut before it."""
    words = cause.text.strip("… ")[:40]
    hidden = [] if words in shown[: room * _MOST_CAUSE_ROWS] else [line((cause.text, "failed"))]
    about = line((brief(cause), "odd"), (f"  {cause.remedy}", "warning"))
    return [row for text in (*hidden, about) for row in wrapped(text, room, ("└ ", "odd"))]
