"""The board as a list of foldable rows: grouping, folding, the filter and the marks."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from rich.text import Text

from tui.runs.board import Board
from tui.runs.reports.compare.pairing import Comparison
from tui.runs.run import Run
from tui.ui.runs import columns, groups
from tui.ui.runs.deferred import Deferred
from tui.ui.runs.groups import RunGroup
from tui.ui.widgets.rows import Layout, Row, Rows, Sheet


class BoardOutline(Rows):
    """A row's item is a `RunGroup` or a `Run`."""

    def __init__(
        self, on_move: Callable[[], None], when_empty: Callable[[], Layout], comparisons: Deferred[Comparison]
    ) -> None:
        super().__init__(id="board", classes="pane", on_move=on_move)
        self.board = Board()
        self.filter_text = ""
        self.by_cause = False
        self.with_hidden = False
        self.marked: set[str] = set()
        self.marked_runs: Sequence[Run] = ()
        self.runs: Sequence[Run] = ()  # all that pass the filter, in folded groups too
        self._when_empty, self._comparisons = when_empty, comparisons
        self._unfiltered: Sequence[Run] = ()
        self._groups: Sequence[RunGroup] = ()
        self._searchable: dict[str, tuple[Run, bool, str]] = {}
        self._searchable_board: Board | None = None
        self._run_rows: dict[str, Row] = {}
        self._sizes: Sequence[int] = ()
        self._represented: tuple[RunGroup, Run] | None = None
        self._open: dict[Hashable, bool] = {}
        self._folded_in_filter: set[Hashable] = set()

    @property
    def group(self) -> RunGroup | None:
        """The selected group, or the one that the selected run is in."""
        item = self.item
        return self._group_of(item.id) if isinstance(item, Run) else item

    def representative(self, group: RunGroup) -> Run:
        """The group's first failure, or else its first live run, or its last."""
        # The footer asks once for each action, and a group can hold thousands of runs.
        if self._represented is None or self._represented[0] is not group:
            failing = [run for run in group.runs if run.id in self.board.failing]
            live = [run for run in group.runs if run.live]
            self._represented = group, (failing or live or group.runs[-1:])[0]
        return self._represented[1]

    def _group_of(self, run_id: str) -> RunGroup | None:
        return next((group for group in self._groups if any(run.id == run_id for run in group.runs)), None)

    def take(self, board: Board) -> None:
        awaits_a_match = bool(self.filter_text) and not self._groups
        if board is not self.board:
            self.board = board
            for gone in self._run_rows.keys() - board.by_id.keys():
                del self._run_rows[gone]
                self._searchable.pop(gone, None)
            self._regroup()
        self.redraw(self._first_run_id() if awaits_a_match else None)

    def _first_run_id(self) -> str | None:
        return groups.in_board_order(self._groups[0])[0].id if self._groups else None

    def switch_hidden(self) -> None:
        self.with_hidden = not self.with_hidden
        self._regroup()
        self.redraw()

    def _regroup(self) -> None:
        """Works out what is shown, after the board or a way of viewing it has changed."""
        runs: Sequence[Run] = self.board.runs
        if self.with_hidden:
            runs = sorted(self.board.by_id.values(), key=lambda run: (run.record.created, run.id))
        self._unfiltered = runs
        if self.marked:
            self._mark(self.marked)
        if self.filter_text:
            self.prepare_filter()
        for word in self.filter_text.lower().split():
            runs = [run for run in runs if word in self._searchable[run.record.id][2]]
        self.runs = runs
        self._groups = (groups.by_cause if self.by_cause else groups.by_sweep)(self.board, runs)
        for index, group in enumerate(self._groups):
            # Decided when a group first appears, so that none folds under the cursor as its runs end.
            if group.id not in self._open and not self.filter_text:
                self._open[group.id] = not index or group.is_failure or any(run.live for run in group.runs)

    def redraw(self, select: Hashable | None = None) -> None:
        self.show(self._sheet_for if self._groups else self._when_empty(), select=select)

    def _sheet_for(self, width: int) -> Sheet:
        self._sizes = columns.widths(width)
        rows = []
        for group in self._groups:
            rows.append(Row(partial(self._draw_group, group), group.id, group))
            if self._is_open(group):
                rows += map(self._row_of, groups.in_board_order(group))
        return Sheet(rows, [columns.header(self._view(), self._sizes)])

    def _row_of(self, run: Run) -> Row:
        """The same row for as long as the run is unchanged. Making thousands would delay each key."""
        run_id = run.id
        row = self._run_rows.get(run_id)
        if row is None or row.item is not run:
            row = self._run_rows[run_id] = Row(partial(self._draw_run, run), run_id, run)
        return row

    def _view(self) -> columns.BoardView:
        return columns.BoardView(self.board, self.by_cause, self.marked, self._is_open, self._comparisons.of)

    def _draw_group(self, group: RunGroup) -> Text:
        return columns.group_row(self._view(), group, self._sizes)

    def _draw_run(self, run: Run) -> Text:
        return columns.run_row(self._view(), run, self._sizes)

    def prepare_filter(self) -> None:
        """Renews the text that a filter looks through, for the runs that have changed."""
        board = self.board
        if board is self._searchable_board:
            return
        self._searchable_board = board
        for run in board.by_id.values():
            is_failing = run.id in board.failing
            known = self._searchable.get(run.id)
            if known is None or known[0] is not run or known[1] != is_failing:
                self._searchable[run.id] = run, is_failing, groups.searchable_text(board, run)
                self._row_of(run)  # a filter unfolds every group

    def set_filter(self, text: str) -> None:
        """Unfolds what matches, and goes to the first run of it. Without a filter, the selection stays."""
        selected = self.item
        self.filter_text = text.strip()
        self._folded_in_filter.clear()
        self._regroup()
        if self.filter_text and self._groups:
            self.redraw(self._first_run_id())
        elif isinstance(selected, Run) and not self.filter_text:
            self.reveal(selected.id)
        else:
            self.redraw()

    def reveal(self, run_id: str) -> None:
        """Selects a run, whatever has to be unfolded or unfiltered for that."""
        if self._group_of(run_id) is None:
            self.filter_text = ""
            self.with_hidden = self.with_hidden or self.board.by_id[run_id].hidden
            self._regroup()
        if group := self._group_of(run_id):
            self._set_open(group, True)
        self.redraw(run_id)

    def switch_grouping(self) -> None:
        """Goes to the top, where the commonest cause or the newest sweep is."""
        self.by_cause = not self.by_cause
        self._regroup()
        self.redraw(self._groups[0].id if self._groups else None)

    def toggle_marks(self, runs: Sequence[Run]) -> None:
        """Marks them all or, if they all are marked, none."""
        ids = {run.id for run in runs}
        self._mark(self.marked - ids if ids <= self.marked else self.marked | ids)
        self.repaint()

    def _mark(self, ids: set[str]) -> None:
        """Marks exactly those of these runs that are on the board."""
        self.marked_runs = [run for run in self._unfiltered if run.id in ids]
        self.marked = {run.id for run in self.marked_runs}

    def step_past(self) -> None:
        """Moves to the next row that is not part of the selected one."""
        item = self.item
        if isinstance(item, RunGroup):
            following = self._groups[self._groups.index(item) + 1 :]
            if following:
                self.select(following[0].id)
        else:
            self.do_down()

    # Folding

    def _is_open(self, group: RunGroup) -> bool:
        if self.filter_text:
            return group.id not in self._folded_in_filter
        return self._open[group.id]

    def _set_open(self, group: RunGroup, is_open: bool) -> None:
        if not self.filter_text:
            self._open[group.id] = is_open
        elif is_open:
            self._folded_in_filter.discard(group.id)
        else:
            self._folded_in_filter.add(group.id)

    def toggle_fold(self, group: RunGroup) -> None:
        self._set_open(group, not self._is_open(group))
        self.redraw()

    def fold_all(self) -> None:
        here = self.group
        for group in self._groups:
            self._set_open(group, False)
        self.redraw(here.id if here else None)

    def do_left(self) -> None:
        """Goes from a run to its group, and folds a group."""
        group = self.group
        if group and isinstance(self.item, Run):
            self.select(group.id)
        elif group and self._is_open(group):
            self.toggle_fold(group)

    def do_right(self) -> None:
        """Unfolds a group, and then goes into it."""
        if isinstance(self.item, RunGroup):
            if self._is_open(self.item):
                self.do_down()
            else:
                self.toggle_fold(self.item)
