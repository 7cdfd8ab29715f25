"""What the Logs page says of its own state."""

from rich.text import Text

from tui.logs.lines import Pattern
from tui.logs.window import LogView
from tui.runs.run import Run
from tui.text import count
from tui.ui.hints import no_runs_yet
from tui.ui.logs.pane import LogPane
from tui.ui.screen import BaseScreen
from tui.ui.text import Piece, joined

_LONGEST_PATTERN = 20


def why_empty(page: BaseScreen, run: Run | None, view: LogView) -> list[str]:
    if run is None:
        return no_runs_yet(page.session)
    if not run.files:
        other = f"Press {page.key('pick-run')} for another run."
        if not run.live:
            return [f"Run {run.id} left no logs. {run.note}", other]
        waiting = "" if run.started else run.reason
        return [f"Run {run.id} has no logs yet. They appear here as they are written.", waiting, other]
    if view.problem:
        return ["The log cannot be read now. It opens by itself when the cluster answers.", view.problem]
    if not (view.at_start and view.at_end):
        return [f"Looking for '{view.filter.typed}'…" if view.filter else "Reading…"]
    so_far = " yet" if run.live else ""
    if view.filter:
        return [
            f"No line matches '{view.filter.typed}'{so_far}. Press {page.key('back')} to drop the filter."
        ]
    return ["Nothing to show." if view.notices else f"Nothing has been written here{so_far}."]


def status(run: Run, pane: LogPane, search: Pattern | None) -> Text:
    """The pane's subtitle: what is going on, what is set, where the cursor is, and whether it follows."""
    view, look = pane.view, pane.look
    parts: list[Piece] = []
    if view.doing:
        parts.append((f"{view.doing}… esc stops", "odd"))
    if view.filter:
        parts.append((f"& {_short(view.filter)}", "odd"))
    if search:
        parts.append((f"/ {_short(search)}", "accent"))
    if look.left:
        parts.append((f"→ {look.left}", "muted"))
    if pane.selected_from:
        parts.append((f"{count(len(pane.selection), 'line')} selected", "literal"))
    if not pane.following:
        parts += _position(pane)
    if view.problem:
        parts.append(("✗ waiting for the cluster", "alarm"))
    elif pane.following:
        parts.append(("● following", "running") if run.live else ("end", "muted"))
    elif run.live:
        parts.append(("paused", "odd"))
    return joined(parts)


def _short(pattern: Pattern) -> str:
    if len(pattern.typed) > _LONGEST_PATTERN:
        return pattern.typed[:_LONGEST_PATTERN] + "…"
    return pattern.typed


def _position(pane: LogPane) -> list[Piece]:
    if not (cursor := pane.cursor):
        return []
    view, (file, offset) = pane.view, cursor.place
    number = view.number(cursor)
    where = f"line {number:,}" if number else f"byte {offset:,}"
    if pane.look.labels:
        where = f"{file}:{number}" if number else file
    share = f"{min(1, cursor.end / view.sizes[file]):.0%}" if view.sizes.get(file) else ""
    return [(pane.look.failure_at(cursor.place), "failed"), where, (share, "muted")]
