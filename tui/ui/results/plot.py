"""Throughput per GPU against interactivity, with the Pareto front as a line."""

import math
from collections.abc import Sequence

from rich.text import Text
from textual_plotext.plot import Plot

from tui.runs.results import Result
from tui.text import plain
from tui.ui.ink import joined, line

# Glyph and style, so that each kind can be told apart without colour too.
MARKS = {
    "front": ("●", "passed"),
    "behind it": ("○", "accent"),
    "partial": ("◐", "warning"),
    "earlier attempt": ("◇", "muted"),
    "selected": ("◆", "odd"),
}
LEGEND = joined((line(mark, (f" {name}", "muted")) for name, mark in MARKS.items()), "  ")


def kind_of(result: Result) -> str:
    if result.point.state != "passed":
        return "partial"
    return "front" if result.on_front else "behind it" if result.latest else "earlier attempt"


def _ticks(highest: float, most: int) -> list[float]:
    """Round numbers from 0 to past `highest`."""
    rough = highest * 1.02 / max(most, 2)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * at for at in range(math.ceil(highest * 1.02 / step) + 1)]


def plot(results: Sequence[Result], selected: Result | None, width: int, height: int) -> list[Text]:
    placed = [(r.place, "selected" if r is selected else kind_of(r)) for r in results if r.place]
    if not placed or height < 5:
        return []
    figure = Plot()
    figure.theme("clear")
    figure._limit_size(False, False)  # else it is cut to the size that the terminal had at the start
    figure.plotsize(width, height)
    x_ticks = _ticks(max(x for (x, _), _ in placed), width // 10)
    y_ticks = _ticks(max(y for (_, y), _ in placed), height // 3)
    figure.xlim(0, x_ticks[-1])
    figure.ylim(0, y_ticks[-1])
    figure.xticks(x_ticks, [f"{tick:,g}" for tick in x_ticks])
    figure.yticks(y_ticks, [f"{tick:,g}" for tick in y_ticks])
    front = sorted(r.place for r in results if r.place and r.on_front)
    if len(front) > 1:
        figure.plot([x for x, _ in front], [y for _, y in front], marker="braille")
    for kind in ("earlier attempt", "behind it", "partial", "front", "selected"):
        if places := [place for place, own in placed if own == kind]:
            figure.scatter([x for x, _ in places], [y for _, y in places], marker=MARKS[kind][0])
    lines = [Text(text, "muted") for text in plain(figure.build()).splitlines()]
    for text in lines:
        text.highlight_regex("[⠁-⣿]+", "passed")
        for glyph, style in MARKS.values():
            text.highlight_words([glyph], style)
    return lines
