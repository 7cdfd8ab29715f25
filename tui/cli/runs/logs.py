"""`sweeptop logs`."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from tui.cli.common import Options, print_json, print_table, say, shared_options
from tui.cli.runs.board import complete_runs, fresh_runs, open_tracker
from tui.errors import SweeptopError
from tui.text import plain, sanitize

if TYPE_CHECKING:
    from tui.logs.lines import LogLine, Pattern
    from tui.runs.run import Run
    from tui.runs.tracking.tracker import Tracker

_USUAL_LINES = 100
_LOOK_SECONDS = 0.25

# Lines, with the names of all the files that they are merged from.
Batch = tuple[Sequence["LogLine"], Sequence[str]]


@click.command()
@click.argument("name", metavar="RUN", shell_complete=complete_runs)
@click.argument("log", required=False)
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the run has ended.")
@click.option(
    "-n",
    "--lines",
    type=click.IntRange(0),
    metavar="N",
    help=f"Begin with the last N lines.  [default: {_USUAL_LINES}; with --grep, every match]",
)
@click.option("--all", "whole", is_flag=True, help="Begin with the first line.")
@click.option("--grep", metavar="PATTERN", help="Only lines that match; after a `!`, those that do not.")
@click.option("--list", "listing", is_flag=True, help="List the logs instead.")
@shared_options
def logs(
    options: Options,
    name: str,
    log: str | None,
    follow: bool,
    lines: int | None,
    whole: bool,
    grep: str | None,
    listing: bool,
) -> None:
    """Print a run's logs, merged by time, without secrets.

    LOG is a file's name, a pattern for names, or a role such as prefill. With --follow, --json prints one
    object a line.
    """
    from tui.logs.lines import Pattern

    if whole and lines is not None:
        raise click.UsageError("Give --all or --lines, not both.")
    patterns = [Pattern.parse(grep)] if grep else []
    last = _USUAL_LINES if lines is None and not (whole or grep) else lines
    with open_tracker(options) as tracker:
        (run,) = fresh_runs(tracker, [name], read_logs=False)
        if listing:
            _list(options, run)
            return
        reading = _LogReader(tracker, run, log)
        batches = reading.follow(patterns, last) if follow and run.live else reading.once(patterns, last)
        if not options.as_json:
            _print(batches)
        elif follow:
            _print_objects(batches)
        else:
            _print_array(batches)
    if reading.incomplete:
        raise SystemExit(1)


class _LogReader:
    """Reads the chosen logs of one run, and tells on stderr what happens to them."""

    def __init__(self, tracker: "Tracker", run: "Run", log: str | None) -> None:
        self._tracker, self._run, self._log = tracker, run, log
        self._link = tracker.link(run.cluster)
        self._told: Sequence[str] = ()
        self.incomplete = False

    def _paths(self) -> dict[str, str]:
        from tui.logs.scopes import LogScope, scope_named

        scope = scope_named(self._log, self._run.files) if self._log else LogScope()
        return scope.paths(self._run.files) if scope else {}

    def _why_none(self) -> str:
        from tui.logs.scopes import no_such_log

        if self._log and self._run.files:
            return no_such_log(self._log, self._run.files)
        yet = " yet" if self._run.live else ""
        return f"Run {self._run.id} has no logs{yet}. {self._run.note}".strip()

    def _tell(self, notices: Sequence[str]) -> None:
        for notice in notices:
            if notice not in self._told:
                say(f"sweeptop: {notice}", err=True)
        self._told = notices

    def once(self, patterns: Sequence["Pattern"], last: int | None) -> Iterator[Batch]:
        from tui.logs.stream import LogStream

        self._link.connect()
        if not (paths := self._paths()):
            raise SweeptopError(self._why_none())
        stream = LogStream(self._link, paths, patterns, last)
        for lines in stream.batches(final=True):
            yield lines, list(paths)
        self._tell(stream.notices)
        self.incomplete = bool(stream.notices)

    def follow(self, patterns: Sequence["Pattern"], last: int | None) -> Iterator[Batch]:
        from tui.cluster.errors import LinkError
        from tui.logs.stream import LogStream

        stream = LogStream(self._link, self._paths(), patterns, last)
        self._tracker.follow_only([self._run.id])
        self._tracker.start()
        while True:
            self._run = self._tracker.board().by_id.get(self._run.id, self._run)
            paths = self._paths()
            try:
                stream.refresh(paths, final=not self._run.live)
                for lines in stream.batches(final=not self._run.live):
                    yield lines, list(paths)
            except LinkError:
                if self._link.status.state == "needs-login":
                    raise
                self._tell([*stream.notices, f"{self._run.cluster} does not answer. Reconnecting."])
            else:
                if not self._run.live:
                    break
                self._tell(stream.notices if paths else [f"{self._why_none()} Waiting."])
            time.sleep(_LOOK_SECONDS)
        if not paths:
            raise SweeptopError(self._why_none())


def _print(batches: Iterator[Batch]) -> None:
    from tui.logs.stream import as_text

    for lines, names in batches:
        click.echo(as_text(lines, names), nl=False)


def _json_of(line: "LogLine") -> str:
    return json.dumps({"file": sanitize(line.place.file), "offset": line.place.offset, "text": line.text})


def _print_objects(batches: Iterator[Batch]) -> None:
    for lines, _ in batches:
        click.echo("".join(f"{_json_of(line)}\n" for line in lines), nl=False)


def _print_array(batches: Iterator[Batch]) -> None:
    """Prints one JSON array piece by piece, since a log may not fit in memory."""
    lead = "["
    for lines, _ in batches:
        if lines:
            click.echo(lead + ", ".join(map(_json_of, lines)), nl=False)
            lead = ", "
    click.echo("[]" if lead == "[" else "]")


def _list(options: Options, run: "Run") -> None:
    from tui.diagnosis.sources import source_of
    from tui.logs.scopes import in_order

    files = [
        {
            "file": plain(file.name),
            "role": source_of(file.name).role,
            "size": file.size,
            "path": plain(file.path),
        }
        for file in in_order(run.files)
    ]
    if options.as_json:
        print_json(files)
    else:
        print_table([("FILE", "ROLE", "BYTES", "PATH"), *([*map(str, file.values())] for file in files)])
