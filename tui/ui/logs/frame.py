"""A pane that draws its own frame, from spans of styled text.

A log is repainted many times a second. Textual's borders repaint every row when a title changes, and
rendering a `Text` costs more than all else that is done for a line.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tui.ui.themes import styles_of

Styles = tuple[str | Style, ...]  # laid over each other; a string names one of the theme's
Spans = Sequence[tuple[str, Styles]]  # of text that is safe to show

_KEPT_STYLES = 2000


def spans_of(text: Text, start: int = 0, stop: int | None = None) -> Spans:
    plain = text.plain
    stop = len(plain) if stop is None else min(stop, len(plain))
    spans = [span for span in text.spans if span.start < stop and span.end > start]
    cuts = {start, stop, *(at for span in spans for at in span[:2] if start < at < stop)}
    return [
        (plain[begin:end], tuple(span.style for span in spans if span.start <= begin < span.end))
        for begin, end in pairwise(sorted(cuts))
    ]


def fitted(spans: Spans, width: int, filler: str = " ", filler_styles: Styles = ()) -> Spans:
    """Exactly `width` cells: filled up, or cut with an ellipsis."""
    sizes = [len(text) if text.isascii() else cell_len(text) for text, _ in spans]
    if sum(sizes) <= width:
        return [*spans, (filler * (width - sum(sizes)), filler_styles)]
    kept, room = [], width - 1
    for (text, styles), size in zip(spans, sizes, strict=True):
        if size > room:
            kept.append((set_cell_size(text, room) + "…" if room >= 0 else "", styles))
            break
        kept.append((text, styles))
        room -= size
    return kept


class _Row(Strip):
    """A `Strip` that is freed as soon as it has scrolled away.

    Textual's remembers that dividing it at its end gives itself. Only a full search for garbage would free
    those circles, and that of a minute's rows stops the screen for most of a second.
    """

    __slots__ = ()

    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        cuts = list(cuts)
        return [self] if cuts == [self.cell_length] else super().divide(cuts)


class Framed(Widget):
    ALLOW_SELECT = False
    FRAME = "border"

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self._titles = Text(), Text()
        self._painted: list[Strip] = []
        self._resolved: dict[Styles, Style] = {}

    @property
    def inner_width(self) -> int:
        return max((self.size.width or self.app.size.width) - 2, 1)

    @property
    def inner_height(self) -> int:
        return max((self.size.height or self.app.size.height) - 2, 1)

    def draw(self) -> Iterable[Strip]:
        """The rows inside the frame, each made by `row`."""
        raise NotImplementedError

    def set_titles(self, title: Text, subtitle: Text) -> None:
        if (title, subtitle) != self._titles:
            self._titles = title, subtitle
            self.repaint()

    def restyle(self) -> None:
        """The size or the theme has changed."""
        self.repaint()

    def on_resize(self) -> None:
        self.restyle()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._resolved.clear()
        self.restyle()

    def repaint(self) -> None:
        """Only the rows that differ."""
        if not self.size.height:
            return
        rows = [self._edge("╭╮", self._titles[0]), *self.draw()]
        rows += [self.row(fitted((), self.inner_width))] * (self.inner_height + 1 - len(rows))
        rows.append(self._edge("╰╯", self._titles[1], right=True))
        before, self._painted = self._painted, rows
        changed = [y for y, row in enumerate(rows) if y >= len(before) or row != before[y]]
        if changed:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def render_line(self, y: int) -> Strip:
        return self._painted[y] if y < len(self._painted) else self.row(fitted((), self.inner_width))

    def render_lines(self, crop: Region) -> list[Strip]:
        """The rows are whole already, so Textual's borders, padding and filters are passed over."""
        return [self.render_line(y).crop(*crop.column_span) for y in crop.line_range]

    def row(self, spans: Spans) -> Strip:
        """`spans` fill the inner width."""
        side = "│", (self.FRAME,)
        return self._strip_of([side, *spans, side])

    def _edge(self, corners: str, title: Text, *, right: bool = False) -> Strip:
        frame, room = (self.FRAME,), self.inner_width - 2
        size = min(title.cell_len, room - 2)
        label = [(" ", ()), *fitted(spans_of(title), size), (" ", ())] if size > 0 else []
        rule = "─" * (room - size - 2 if label else room), frame
        middle = [rule, *label] if right else [*label, rule]
        return self._strip_of([(corners[0] + "─", frame), *middle, ("─" + corners[1], frame)])

    def _strip_of(self, spans: Spans) -> Strip:
        known = self._resolved
        segments = [
            Segment(text, known.get(styles) or self._resolve(styles)) for text, styles in spans if text
        ]
        return _Row(segments, self.inner_width + 2)

    def _resolve(self, styles: Styles) -> Style:
        if len(self._resolved) > _KEPT_STYLES:
            self._resolved.clear()
        console = styles_of(self)
        sample = [Segment("", Style.chain(self.rich_style, *map(console.get_style, styles)))]
        for colour_filter in self.get_line_filters():  # for a log's own colours, and for NO_COLOR
            sample = colour_filter.apply(sample, self.background_colors[1])
        style = self._resolved[styles] = sample[0].style or Style()
        return style
