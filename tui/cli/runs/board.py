"""`status`, `cancel`, `hide`, `unhide` and `keep`, and how other commands find and print runs."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from tui.cli.common import Options, confirm, print_json, say, shared_options
from tui.errors import ActionFailed, SweeptopError
from tui.text import count

if TYPE_CHECKING:
    from tui.runs.board import Board
    from tui.runs.run import Run
    from tui.runs.tracking.tracker import Tracker

_PROVISIONAL_SECONDS = 0.2


def complete_runs(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    """Offers the ids of runs, and once `s` has been typed those of sweeps too."""
    from tui.runs.store import Store

    store, found = Store(), {}
    wants_sweeps = typed == "s" or typed.startswith("s-")
    with suppress(SweeptopError):
        listing = store.listing()
        for run_id in sorted(listing.hidden if ctx.command.name == "unhide" else listing.shown):
            if not (wants_sweeps or run_id.startswith(typed)):
                continue
            with suppress(SweeptopError):
                record = store.record(run_id)
                task = record.task
                found[run_id] = f"{task.key} {task.label}" if task else record.origin
                if wants_sweeps and record.sweep:
                    found[record.sweep] = task.key if task else record.origin
    return [
        CompletionItem(name, help=about if about.isprintable() else "")
        for name, about in found.items()
        if name.startswith(typed)
    ]


def complete_clusters(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    with suppress(SweeptopError):
        clusters = Options(settings_option=ctx.params.get("settings")).settings.clusters
        return [name for name in clusters if name.startswith(typed) and name.isprintable()]
    return []


@contextmanager
def open_tracker(options: Options) -> Iterator["Tracker"]:
    """A tracker for one command. It contacts nothing yet; its problems are reported at the end."""
    from tui.cli.prompts import terminal_ask
    from tui.runs.tracking.tracker import Tracker

    tracker = Tracker(options.settings, terminal_ask())
    try:
        yield tracker
    finally:
        tracker.close()
        for problem in tracker.board().problems:
            say(f"sweeptop: {problem}", err=True)


def named_runs(board: "Board", names: Sequence[str]) -> list["Run"]:
    """The runs that these ids of runs, jobs or sweeps stand for, each once."""
    return list({run.id: run for name in names for run in board.resolve(name)}.values())


def fresh_runs(tracker: "Tracker", names: Sequence[str], *, read_logs: bool = True) -> list["Run"]:
    """The named runs as their clusters have them now. Where one does not answer, they are stale.

    Without `read_logs`, only their jobs and the names of their files are fresh.
    """
    from tui.runs.ids import may_be_in_queue

    tracker.load()
    tracker.follow_only(())
    stored = tracker.board().by_id
    # A job's id may have been reused, and a job that was started elsewhere has no record until it is seen.
    needs_queue = any(may_be_in_queue(name.strip()) and name.strip() not in stored for name in names)
    if needs_queue:
        tracker.poll()
    try:
        ids = [run.id for run in named_runs(tracker.board(), names)]
    except SweeptopError:
        report_silence(tracker)  # which may be why it was not found
        raise
    board = tracker.sync(ids, read_logs=read_logs, poll=not needs_queue)
    return [board.by_id[run_id] for run_id in ids if run_id in board.by_id]


def report_silence(tracker: "Tracker", runs: Sequence["Run"] | None = None) -> bool:
    """Says which clusters did not answer: of those that `runs` are stale on, or of all."""
    clusters = tracker.board().clusters
    names = clusters if runs is None else dict.fromkeys(run.cluster for run in runs if run.stale)
    silent = [name for name in names if name in clusters and clusters[name].stale]
    for name in silent:
        say(
            f"sweeptop: {name} did not answer, so its runs are as last seen: {clusters[name].stale}", err=True
        )
    return bool(silent)


def print_runs(options: Options, runs: Sequence["Run"], board: "Board | None" = None) -> None:
    """Prints a list of runs. With their board, the table groups them by sweep."""
    from tui.cli.runs.table import print_by_sweep, print_flat
    from tui.runs.reports.documents import run_json

    if options.as_json:
        print_json([run_json(run) for run in runs])
    elif board:
        print_by_sweep(board, runs)
    else:
        print_flat(runs)


def has_failure(board: "Board", names: Sequence[str]) -> bool:
    """Whether one of the named runs has failed, or a named sweep has a failure that still stands."""
    from tui.runs.sweeps import Sweep

    found = map(board.lookup, names)
    return any(bool(each.failing) if isinstance(each, Sweep) else each.has_failed for each in found)


@click.command()
@click.argument("names", metavar="[RUN]...", nargs=-1, shell_complete=complete_runs)
@click.option(
    "--failed", is_flag=True, help="Show only the runs with a failure that no re-run has taken over."
)
@click.option("--hidden", is_flag=True, help="Show the hidden runs in place of the others.")
@shared_options
def status(options: Options, names: tuple[str, ...], failed: bool, hidden: bool) -> None:
    """Show sweeps, their runs and their points, fresh from the cluster.

    RUN is the id of a run, of its job or of a sweep. Without one, shows every run, and the jobs that were
    started elsewhere. Exits with 1 if one of them has failed, or its cluster did not answer.
    """
    with open_tracker(options) as tracker:
        with _telling_provisional_failures(tracker):
            if names:
                runs = fresh_runs(tracker, names)
            else:
                runs = list(tracker.sync().hidden if hidden else tracker.sync().runs)
        if failed:
            runs = list(filter(tracker.board().is_failing, runs))
        if any(run.task is None and run.elsewhere for run in runs):
            runs = _with_guesses(options, tracker, runs)
        board = tracker.board()
        print_runs(options, runs, board)
        if not options.as_json:
            _print_details(tracker, runs, in_full=bool(names), none=_why_none(board, failed, hidden))
        silent = report_silence(tracker, None if not names or _has_job_id(names) else runs)
    has_failed = has_failure(board, names) if names and not failed else any(run.has_failed for run in runs)
    is_unread = any(run.status.missing_since and run.origin == "launched" for run in runs)
    if silent or has_failed or is_unread:
        raise SystemExit(1)


@click.command()
@click.argument("names", metavar="RUN...", nargs=-1, required=True, shell_complete=complete_runs)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@shared_options
def cancel(options: Options, names: tuple[str, ...], yes: bool) -> None:
    """Cancel runs or whole sweeps, and wait for the queue to agree."""
    from tui.runs.cancel import already_ended, ended_before, targets_of

    with open_tracker(options) as tracker:
        tracker.require_write_access("cancel")
        runs = fresh_runs(tracker, names, read_logs=False)
        if _has_job_id(names) and report_silence(tracker):
            raise ActionFailed(
                "Nothing was cancelled: without the queue, a job id may mean another job by now. Try again."
            )
        if others := [run for run in runs if run.watch_only and run.live]:
            raise SweeptopError(
                f"Run {others[0].id} is {others[0].record.user}'s job, which is only watched."
            )
        if ended := [run.id for run in runs if not run.live or run.is_over]:
            say(already_ended(ended), err=True)
        targets = targets_of(runs)
        for target in targets:
            line = f"{target.run}  {target.title} on {target.cluster}: {target.words}. {target.warning}"
            say(line.rstrip(), err=True)
        if targets:
            confirm(f"Cancel {count(len(targets), 'run')}?", yes=yes)
            say("Cancelling, and waiting for the cluster to confirm it.", err=True)
        try:
            after = tracker.cancel(targets)
        except ActionFailed:
            _print_again(options, tracker, runs)
            raise
        if ended := ended_before(targets, after):
            say(already_ended(ended), err=True)
        _print_again(options, tracker, runs)


@click.command()
@click.argument("names", metavar="RUN...", nargs=-1, required=True, shell_complete=complete_runs)
@shared_options
def hide(options: Options, names: tuple[str, ...]) -> None:
    """Take ended runs or whole sweeps off the board. Their results stay."""
    with open_tracker(options) as tracker:
        tracker.require_write_access("hide a run")
        fresh_runs(tracker, names)
        print_runs(options, tracker.hide(names))


@click.command()
@click.argument("names", metavar="RUN...", nargs=-1, required=True, shell_complete=complete_runs)
@shared_options
def unhide(options: Options, names: tuple[str, ...]) -> None:
    """Put hidden runs or sweeps back on the board. `status --hidden` lists them."""
    with open_tracker(options) as tracker:
        tracker.load()
        print_runs(options, tracker.unhide(names))


@click.command()
@click.argument("names", metavar="TRIAL...", nargs=-1, required=True, shell_complete=complete_runs)
@click.option("--undo", is_flag=True, help="Take them off the curve again.")
@shared_options
def keep(options: Options, names: tuple[str, ...], undo: bool) -> None:
    """Put trials on their sweep's curve, in place of what ran at their points before."""
    with open_tracker(options) as tracker:
        tracker.load()
        print_runs(options, tracker.unkeep(names) if undo else tracker.keep(names))


@contextmanager
def _telling_provisional_failures(tracker: "Tracker") -> Iterator[None]:
    """While long logs are read, tells of the failures at their ends."""
    from tui.diagnosis.kinds import brief

    done, told = threading.Event(), set()

    def tell() -> None:
        while not done.wait(_PROVISIONAL_SECONDS):
            for run in tracker.board().runs:
                if run.provisional and run.id not in told:
                    told.add(run.id)
                    say(f"{run.id}  {brief(run.provisional)} (provisional: still reading its logs)", err=True)

    threading.Thread(target=tell, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _has_job_id(names: Sequence[str]) -> bool:
    return any(name.strip()[:1].isdigit() for name in names)


def _print_again(options: Options, tracker: "Tracker", runs: Sequence["Run"]) -> None:
    tracker.glance_at_logs(runs)
    now = tracker.board().by_id
    print_runs(options, [now[run.id] for run in runs if run.id in now])


def _with_guesses(options: Options, tracker: "Tracker", runs: list["Run"]) -> list["Run"]:
    from tui.cli.configs.checkout import open_catalog

    with suppress(SweeptopError):  # watching needs no checkout
        tracker.follow_only([run.id for run in runs])
        tracker.guess_all(open_catalog(options))
    return [tracker.board().by_id[run.id] for run in runs]


def _why_none(board: "Board", failed: bool, hidden: bool) -> str:
    if failed:
        return "No failures."
    if hidden:
        return "No runs are hidden."
    if board.hidden:
        return f"No runs to show. `sweeptop status --hidden` lists {count(len(board.hidden), 'hidden one')}."
    return "No runs yet. Start one with `sweeptop launch KEY`."


def _print_details(tracker: "Tracker", runs: Sequence["Run"], *, in_full: bool, none: str) -> None:
    from tui.cli.runs.table import print_details

    if not runs:
        say(none)
    print_details(runs, in_full=in_full)
    for name in dict.fromkeys(run.cluster for run in runs):
        if (cluster := tracker.settings.clusters.get(name)) and cluster.note:
            say(f"\n{name}: {cluster.note}")
