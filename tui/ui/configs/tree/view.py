"""The tree: folding, filtering, marks and badges."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text

from tui.catalog.catalog import Catalog
from tui.catalog.masters.keys import ConfigKey, Job
from tui.catalog.recipes.recipe import Recipe
from tui.errors import FileError
from tui.text import count
from tui.ui.configs.tree.history import History
from tui.ui.configs.tree.nodes import (
    CHANGE_MARKS,
    FINDINGS,
    NEWER,
    NodeId,
    PointOf,
    TreeNode,
    changed_roots,
    roots,
)
from tui.ui.configs.tree.outline import Outline, OutlineRow
from tui.ui.state.checkout import Checkout, Findings
from tui.ui.text import SEVERITIES, Piece, fit, joined, line, spread, state_mark
from tui.ui.widgets.rows import Row, Rows, Sheet, message

if TYPE_CHECKING:
    from tui.checks.finding import Finding
    from tui.review import Review

_ROOM_FOR_A_NOTE = 8


class Tree(Rows):
    def __init__(self, checkout: Checkout, back_key: str, on_move: Callable[[], None]) -> None:
        super().__init__(id="tree", classes="pane", on_move=on_move)
        self.outline = Outline()
        self.history = History()
        self.marked_points: dict[PointOf, None] = {}
        self.marked_recipes: dict[str, None] = {}
        self.review: Review | None = None  # set while only a branch's changes are shown
        self.notice: str | None = None  # that the checkout is newer than this sweeptop
        self._new_findings = Findings()
        self._checkout = checkout
        self._back_key = back_key
        self._shown: list[OutlineRow] = []

    @property
    def node(self) -> TreeNode | None:
        return self.item.node if self.item else None

    @property
    def findings(self) -> Findings:
        return self._new_findings if self.review else self._checkout.findings

    def all_nodes(self) -> list[TreeNode]:
        """Down to jobs, folded or not."""
        return [node for root in self.outline.roots for node in root.walk()]

    @property
    def narrowed_by(self) -> Piece | None:
        """What narrows the tree, if anything does."""
        if self.outline.query:
            return (f"/ {self.outline.query}", "odd")
        return (f"since {self.review.base.ref}", "odd") if self.review else None

    @property
    def marks_in_words(self) -> str:
        marks = {"point": len(self.marked_points), "recipe": len(self.marked_recipes)}
        return ", ".join(count(number, noun) for noun, number in marks.items() if number)

    def rebuild(self, catalog: Catalog) -> int:
        """Shows a new reading of the checkout. Returns how many marks went, since their jobs have changed."""
        was_empty = len(self.outline.roots) == 1
        nodes = changed_roots(self.review) if self.review else roots(catalog, self._checkout.survey)
        if self.notice:
            nodes.insert(0, TreeNode(NEWER, "Newer than this sweeptop", is_aside=True))
        self.outline.roots = nodes
        self._new_findings = Findings(self.review.findings if self.review else ())
        marks, self.marked_points = self.marked_points, {}
        for job, conc in marks:
            jobs = catalog.keys[job.key].jobs if job.key in catalog.keys else ()
            same = (each for each in jobs if each.row == job.row)
            if now := min(same, key=lambda each: abs(each.index - job.index), default=None):
                self.marked_points[PointOf(now, conc)] = None
        self.redraw(self.outline.roots[0].id if was_empty else None)
        return len(marks) - len(self.marked_points)

    def redraw(self, select: NodeId | None = None) -> None:
        self._shown = self.outline.shown()
        self.show(self._sheet_for, select=select)

    def go_to(self, node_id: NodeId) -> None:
        self.outline.filter("")
        self.outline.reveal(node_id)
        self.redraw(node_id)

    def filter(self, query: str) -> None:
        node = self.node
        if not query.strip() and node:
            self.go_to(node.id)
            return
        self.outline.filter(query)
        self._shown = self.outline.shown()
        first = next((each.node.id for each in self._shown if each.matches), None)
        self.show(self._sheet_for, select=first, restart=True)

    def toggle(self) -> bool:
        """Folds or unfolds the selected node. False if it has no children."""
        if not (self.node and self.node.children):
            return False
        self.outline.set_open(self.node.id, not self.item.is_open)
        self.redraw()
        return True

    def mark(self, node: TreeNode) -> None:
        if isinstance(node.what, Recipe):
            if self.marked_recipes.pop(node.what.name, False) is False:
                self.marked_recipes[node.what.name] = None
        elif all(point in self.marked_points for point in node.points()):
            for point in node.points():
                self.marked_points.pop(point, None)
        else:
            self.marked_points.update(dict.fromkeys(node.points()))
        self.repaint()

    def unmark(self) -> None:
        self.marked_points, self.marked_recipes = {}, {}
        self.repaint()

    def do_right(self) -> None:
        if self.item and self.item.is_open:
            self.do_down()
        else:
            self.toggle()

    def do_left(self) -> None:
        if self.item and self.item.is_open:
            self.toggle()
        elif self.node:
            self.select(self.node.id[:-1])

    def _sheet_for(self, width: int) -> Sheet:
        if self._shown:
            return Sheet([Row(partial(self._line, each, width), each.node.id, each) for each in self._shown])
        return message(f"Nothing matches '{self.outline.query}'. Press {self._back_key} to drop the filter.")(
            width
        )

    def _line(self, shown: OutlineRow, width: int) -> Text:
        node = shown.node
        fold = " "
        if node.branch:
            fold = "▾" if shown.is_open else "▸"
        lead = line(" " * (len(node.id) - 1), (fold, "muted"), self._mark_of(node))
        badges = joined(self._badges(node), " ")
        room = width - lead.cell_len - badges.cell_len - bool(badges)
        name = node.name
        if isinstance(node.what, ConfigKey) and len(name) > room:
            name = name.replace(f"{node.what.model_prefix}-", "…", 1)  # the row above has it
        if isinstance(node.what, Recipe) and len(name) > room > 1:
            name = re.sub(":(zip_)?override_", ":", name)
            name = name if len(name) <= room else f"…{name[1 - room :]}"  # neighbours begin alike
        label = line((name, _style_of(node)))
        if words := self.outline.query.split():
            label.highlight_words(words, "underline", case_sensitive=False)
        spare = room - label.cell_len - 1
        if node.note and spare >= min(len(node.note), _ROOM_FOR_A_NOTE):
            label = line(label, " ", fit(line((node.note, "muted")), spare))
        # Not padded without need: the first paint comes before the pane knows its width.
        return spread(line(lead, label), badges, width) if badges else line(lead, label)

    def _mark_of(self, node: TreeNode) -> Text:
        if isinstance(node.what, Recipe):
            marks = [node.what.name in self.marked_recipes]
        else:
            marks = [p in self.marked_points for p in node.points()] if self.marked_points else []
        if not any(marks):
            return line(CHANGE_MARKS[node.change] if node.change else " ")
        return line(("◆" if all(marks) else "◇", "literal"))

    def findings_of(self, node: TreeNode) -> "Sequence[Finding]":
        findings = self.findings
        if node.id == FINDINGS or not findings.all:
            return findings.all
        return findings.about(node.subjects)

    def next_with_a_finding(self) -> TreeNode | None:
        """The next job or recipe with an error or warning that the selected one has not. It wraps round."""
        findings, here = self.findings, self.node
        nodes = [node for root in self.outline.roots if root.subjects for node in root.walk()]
        start = next((at + 1 for at, node in enumerate(nodes) if here and node.id == here.id), 0)
        seen = findings.about(here.subjects) if here and here.job else []
        for node in (*nodes[start:], *nodes[:start]):
            is_leaf = isinstance(node.what, Job | Recipe) or (node.what and not node.children)
            if is_leaf and any(f.severity != "hint" and f not in seen for f in findings.about(node.subjects)):
                return node
        return None

    def _badges(self, node: TreeNode) -> list[Text | None]:
        what = node.what
        if isinstance(what, PointOf):
            state = self.history.state(what.job, [what.conc])
            return [state_mark(state) if state else None]
        if isinstance(what, ConfigKey) and what.syntax_error:
            return [line((f"‼ line {what.syntax_error.line}", "failed"))]
        if isinstance(what, FileError):
            return [line(SEVERITIES["error"])]
        found = self.findings_of(node)
        # Hints are many, so only the job or recipe that they are about shows them.
        is_leaf = isinstance(what, Job | Recipe)
        gravest = next((f.severity for f in found if is_leaf or f.severity != "hint"), None)
        state = self.history.state(what, what.concurrencies) if isinstance(what, Job) else None
        return [line(SEVERITIES[gravest]) if gravest else None, state_mark(state) if state else None]


def _style_of(node: TreeNode) -> str:
    if isinstance(node.what, FileError):
        return "failed"
    if node.id == NEWER:
        return "warning"
    if node.is_aside:
        return "muted"
    return "bold" if len(node.id) == 1 else ""
