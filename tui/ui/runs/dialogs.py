"""What is asked about a run: cancelling it, hiding it, naming its key, and comparing it."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tui.catalog.compare.diff import Diff
from tui.diagnosis.kinds import brief
from tui.errors import SweeptopError
from tui.runs.cancel import already_ended, ended_before, targets_of
from tui.runs.model import Guess
from tui.runs.reports.passing import beside_passing
from tui.runs.run import Run
from tui.runs.shell import shell_command, shell_nodes
from tui.text import count
from tui.ui.configs.tabs.diffview import diff_sheet
from tui.ui.dialogs.base import Confirm, Dialog
from tui.ui.dialogs.input import Choice, InputDialog, Picker
from tui.ui.launch.preview import preview_rerun
from tui.ui.screen import BaseScreen
from tui.ui.state.session import Session
from tui.ui.terminal import run_shell
from tui.ui.text import joined, line
from tui.ui.widgets.rows import Row, Sheet, message, paragraph

if TYPE_CHECKING:
    from tui.runs.imports.sweep import Imported


async def confirm_cancel(session: Session, runs: Sequence[Run], confirmed: Callable[[], None]) -> None:
    # Frozen here: whatever the board does while the question is open, only these ids are cancelled.
    targets = targets_of(runs)

    def layout(width: int) -> Sheet:
        rows: list[Row] = []
        for target in targets:
            text = joined(
                [target.title, (target.words, "bold"), f"on {target.cluster}", (target.warning, "warning")]
            )
            rows += paragraph(text, width, (f"{target.run}  ", "accent"))
        return Sheet(rows)

    def report(after: Sequence[Run]) -> None:
        if ended := ended_before(targets, after):
            session.notify.info(already_ended(ended))
        if cancelled := [target.run for target in targets if target.run not in ended]:
            session.notify.info(f"Cancelled {', '.join(cancelled)}.")

    def cancel(_: bool) -> None:
        confirmed()
        session.run_operation(
            f"cancelling {count(len(targets), 'run')}",
            partial(session.board_state.tracker.cancel, targets),
            report,
        )

    await session.open(
        Confirm(
            f"Cancel {count(len(targets), 'run')}?", layout, "cancel them" if targets[1:] else "cancel it"
        ),
        cancel,
    )


async def confirm_hide(session: Session, runs: Sequence[Run]) -> None:
    ids = [run.id for run in runs if (not run.live or run.stale) and not run.hidden]
    stay = f"Their records and results stay. {session.keymap.key('show-hidden')} shows hidden runs."
    layout = message(", ".join(ids), stay)
    hide = partial(session.run_operation, "hiding", partial(session.board_state.tracker.hide, ids))
    await session.open(
        Confirm(f"Take {count(len(ids), 'run')} off the board?", layout, "hide"), lambda _: hide()
    )


def _name_of(run: Run) -> str:
    return f"job {run.job_id}" if run.job_id else f"run {run.id}"


async def confirm_key(session: Session, run: Run) -> None:
    catalog, tracker = session.checkout.catalog, session.board_state.tracker
    assert catalog

    async def show(guess: Guess | None) -> None:
        if guess is None:
            session.notify.error("That key has no jobs.")
            return
        task = guess.task
        layout = message(
            line("Take ", (run.title, "bold"), " for ", (f"{task.key}, job {task.job}", "bold"), "?"),
            f"{task.label} {task.scenario}. This is a guess: {guess.why}.",
            "A re-run will use the checkout's recipe for that job.",
        )
        accept = partial(session.run_operation, "saving", partial(tracker.confirm, run.id, guess))
        await session.open(Confirm(f"The key of {_name_of(run)}", layout, "it is"), lambda _: accept())

    def chosen(key: str) -> None:
        session.run_operation("matching", partial(tracker.guess, catalog, run, key), show)

    guessed = run.guess.task.key if run.guess else None
    keys = sorted(catalog.keys, key=lambda key: key != guessed)
    choices = [Choice(key, key, "the guess" if key == guessed else "") for key in keys]
    await session.open(Picker(f"Which config key is {_name_of(run)}?", choices), chosen)


async def ask_to_import(page: BaseScreen) -> None:
    """Imports what the user names, with its progress in the page's footer, and goes to the new sweep."""
    session = page.session

    def show_progress(text: str) -> None:
        session.background.on_ui(partial(page.set_status, text, "muted"))

    def read(path: Path) -> "Imported":
        from tui.runs.imports.sweep import import_sweep

        imported = import_sweep([path], session.settings, session.checkout.catalog, show_progress)
        session.board_state.tracker.load()
        return imported

    async def show(imported: "Imported") -> None:
        page.set_status(imported.words)
        if imported.problems:
            session.notify.error("\n".join(imported.problems), title="Not imported")
        if imported.runs and page.is_current:
            await session.navigator.show_run(imported.runs[0])

    def start(typed: str) -> None:
        # A terminal puts a dragged file's path in quotes.
        if name := typed.strip().strip("'\""):
            session.run_operation("importing", partial(read, Path(os.path.expanduser(name))), show)

    question = "The path of CI's downloaded artifacts, an archive, a saved job log, or a folder of logs:"
    await session.open(InputDialog("Import as a sweep", question), start)


async def open_shell(page: BaseScreen, run: Run, worker: str | None) -> None:
    """On the node of `worker`, or on the run's only node, or else on the one that the user picks."""
    session = page.session

    def open_on(node: str) -> None:
        try:
            # As it is now: the job may have ended while the list was open.
            command = shell_command(session.board_state.run(run.id) or run, node, session.settings)
            run_shell(
                page.app, command, f"A shell on {node}, in job {run.job_id}. `exit` goes back to sweeptop."
            )
        except SweeptopError as error:
            session.notify.error(error)

    nodes = shell_nodes(run)
    nodes = [each for each in nodes if worker in each.workers] or nodes
    if len(nodes) == 1:
        open_on(nodes[0].node)
    else:
        choices = [Choice(each.node, each.node, ", ".join(each.workers)) for each in nodes]
        await session.open(Picker(f"Open a shell in job {run.job_id}, on", choices), open_on)


class SiblingComparison(Dialog):
    """A failed run's recipe beside those that passed. A row leads into a re-run with that value changed."""

    GROUPS = ("Comparison", "Questions", "Moving")
    DEFAULT_CLASSES = "wide"

    def __init__(self, run: Run) -> None:
        super().__init__(f"{run.id} {run.title}, beside its siblings", message("Comparing…"))
        self._run = run
        self._diff: Diff | None = None
        self._shift = 0

    def on_mount(self) -> None:
        session = self.session
        work = partial(beside_passing, self._run, session.board_state.runs, session.checkout.catalog)
        self.in_background(work, self._compared, failed=self._cannot)

    def _cannot(self, error: SweeptopError) -> None:
        self.show(message((str(error), "warning")))

    def _compared(self, diff: Diff) -> None:
        self._diff = diff
        above = [line((brief(self._run.cause), "alarm"))] if self._run.cause else []
        self.show(lambda width: diff_sheet(diff, width, self._shift, above), restart=True)
        self.footer.redraw()

    def disabled_reason(self, action_id: str) -> str | None:
        return "There is no setting to change." if action_id == "try-value" and not self.rows.item else None

    def do_left(self, by: int = -1) -> None:
        self._shift = max(min(self._shift + by, len(self._diff.columns) - 2 if self._diff else 0), 0)
        self.rows.relayout()

    def do_right(self) -> None:
        self.do_left(1)

    async def do_try_value(self) -> None:
        assert self._diff
        session, row = self.session, next(row for row in self._diff.rows if row.key == self.rows.item.setting)
        others = (cell.text if cell else "null" for cell in row.cells[1:] if not cell or cell.differs)
        change = (".".join(row.path), next(others, "")) if self._run.recipe else None
        await self.close()
        await preview_rerun(session, [self._run], ask_for_change=True, suggestion=change)
