"""The list of what can be shown of a run: all its logs, each role, each file."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from tui.diagnosis.sources import source_of
from tui.runs.board import Run
from tui.runs.logs.scopes import Scope, in_order, roles_of
from tui.text import count
from tui.ui.ink import fit, line, spread


class Source(NamedTuple):
    scope: Scope
    label: str
    size: int
    failures: int

    @property
    def note(self) -> Text:
        return line(
            (f"✗{self.failures} " * bool(self.failures), "failed"), (f"{size(self.size):>7}", "muted")
        )


def size(number: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if number < 999.5 or unit == "GB":
            break
        number /= 1000
    return f"{number:.{int(number < 9.95 and unit != 'B')}f} {unit}"


def sources_of(run: Run) -> list[Source]:
    failures, roles = Counter(failure.file for failure in run.failures), roles_of(run.files)

    def merged(scope: Scope, label: str) -> Source:
        files = [file for file in run.files if scope.holds(file.name)]
        return Source(scope, label, sum(file.size for file in files), sum(failures[f.name] for f in files))

    sources = [merged(Scope(), f"all {count(len(run.files), 'log')}")] if len(run.files) > 1 else []
    for file in in_order(run.files):
        role = source_of(file.name).role
        if 1 < (number := roles.pop(role, 0)) < len(run.files):
            sources.append(merged(Scope("role", role), f"all {number} {role} logs"))
        sources.append(Source(Scope("file", file.name), file.name, file.size, failures[file.name]))
    return sources


def current(sources: Sequence[Source], scope: Scope) -> int:
    return next((index for index, source in enumerate(sources) if source.scope == scope), 0)


def draw_sources(sources: Sequence[Source], scope: Scope, width: int, height: int) -> list[Text]:
    here = current(sources, scope)
    top = max(0, min(here - height // 2, len(sources) - height))
    rows = []
    for index, source in enumerate(sources[top : top + height], top):
        is_file = source.scope.kind == "file"
        label = line(
            "  " * is_file, (source.label, "heading" if index == here else "" if is_file else "bold")
        )
        row = line(("› " if index == here else "  ", "accent"), spread(label, source.note, width - 3))
        rows.append(fit(row, width))
    return rows
