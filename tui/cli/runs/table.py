"""How commands print runs and sweeps."""

import time
from collections.abc import Iterator, Sequence

from tui.cli.common import print_table, say
from tui.diagnosis.kinds import brief, explain, title
from tui.diagnosis.model import State
from tui.diagnosis.vitals.model import NO_VITALS
from tui.runs.board import Board
from tui.runs.reports.markdown import causes_of
from tui.runs.run import Run
from tui.runs.sweeps import Sweep
from tui.runs.tracking.health import blamed_node, duration
from tui.text import count, figure

_STATE_ORDER: tuple[State, ...] = (
    "passed",
    "failed",
    "partial",
    "running",
    "pending",
    "cancelled",
    "not-run",
    "unknown",
)
_HEADER = ("RUN", "JOB", "CLUSTER", "ID", "STATE", "POINTS", "CAUSE")


def print_flat(runs: Sequence[Run]) -> None:
    """A row for each run."""
    if runs:
        rows = [(run.id, run.sweep or "-", *_cells(run)) for run in runs]
        print_table([(_HEADER[0], "SWEEP", *_HEADER[1:]), *rows])


def print_by_sweep(board: Board, runs: Sequence[Run]) -> None:
    """A row for each sweep with its runs below it, the oldest first."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.sweep or run.id, []).append(run)
    rows: list[tuple[str, ...]] = []
    for members in groups.values():
        if sweep := board.sweep_of(members[0]):
            rows.append(_sweep_row(sweep))
            rows += [(f"  {run.id}", *_cells(run, sweep)) for run in members]
        else:
            rows.append((members[0].id, *_cells(members[0])))
    if rows:
        print_table([_HEADER, *rows])


def print_details(runs: Sequence[Run], *, in_full: bool) -> None:
    """What the table has no room for. `in_full` adds each cause with its remedy, and the workers' vitals."""
    told: set[str] = set()
    for run in runs:
        # A suspect node is told once, not beside every run that has failed on it.
        is_blamed = not run.live and blamed_node(run)
        lines = [text for text in run.warnings if not (is_blamed and text in told)]
        told.update(lines)
        if run.note and (in_full or run.state == "not-run" or run.watch_only):
            lines.append(run.note)
        if run.live and run.job and run.reason and not run.job.never_starts:
            lines.append(f"Job {run.job.id}: {run.reason}.")
        if in_full:
            lines += [*_cause_lines(run), *_health_lines(run), *_vitals_lines(run)]
            if len(runs) == 1 and run.files and not run.vitals:
                lines.append(NO_VITALS)
        if lines:
            say(f"\n{run.id}  " + f"\n{' ' * len(run.id)}  ".join(lines))


def points_summary(sweep: Sweep) -> str:
    """`10 passed, 3 failed, 1 running of 14`."""
    if not sweep.points:
        return f"{count(len(sweep.trials), 'trial')}, none kept"
    counts = [f"{sweep.states[state]} {state}" for state in _STATE_ORDER if state in sweep.states]
    return f"{', '.join(counts)} of {len(sweep.points)}"


def causes_summary(sweep: Sweep) -> list[str]:
    """`3 GPU OOM` and `2 fixed by a re-run`."""
    words = [
        f"{number} {title(kind) if kind else 'without a cause'}" for kind, number in sweep.causes.items()
    ]
    if sweep.fixed:
        words.append(f"{len(sweep.fixed)} fixed by a re-run")
    return words


def _sweep_row(sweep: Sweep) -> tuple[str, ...]:
    now = time.time()
    images = (image.partition("@")[0] for image in sweep.images[:2])  # a digest would fill the line
    about = [*causes_summary(sweep), *images, f"{duration(now - sweep.created)} ago"]
    if hours := sweep.gpu_hours(now):
        about.append(f"{hours:,.1f} GPU h")
    return sweep.id, sweep.title, "", "", sweep.state, points_summary(sweep), " · ".join(about)


def _cells(run: Run, sweep: Sweep | None = None) -> tuple[str, ...]:
    fixed = set()
    if sweep and run.has_failed:
        fixed = {each.conc for each in sweep.fixed if sweep.job_of(each.run) == sweep.job_of(run)}
    points = []
    for point in run.points:
        words = f"{point.conc}:{point.state}"
        if point.conc in fixed and point.state != "passed":
            words += "(fixed)"
        elif point.lost:
            words += f"({point.lost}-lost)"
        points.append(words)
    if run.evaluation and not points:
        points.append(f"eval:{run.evaluation.verdict}")
    return _title(run), run.cluster or "-", run.job_id or "-", _state(run), " ".join(points), _trouble(run)


def _title(run: Run) -> str:
    asides = []
    if run.guess:
        asides.append(f"perhaps {run.guess.task.key}")
    if run.watch_only:
        asides.append(f"{run.record.user}'s")
    if run.trial:
        asides.append(f"{'kept' if run.kept else 'trial'}: {run.trial.words}")
    if run.hidden:
        asides.append("hidden")
    return f"{run.title} ({'; '.join(asides)})" if asides else run.title


def _state(run: Run) -> str:
    state: str = "suspended" if run.suspended else run.state
    if state == "running" and run.activity and run.activity.words != "requests":
        state += f": {run.activity.words}"
    elif state == "running" and run.stage == "workers":
        ready = [f"{each.ready}/{each.expected} {each.role}" for each in run.workers]
        state += f": {' '.join([run.stage, *ready])}"
    elif state == "running" and run.stage != "waiting":
        state += f": {run.stage}"
    return f"{state} (stale)" if run.stale else state


def _trouble(run: Run) -> str:
    if run.cause:
        return brief(run.cause)
    if run.provisional:
        return f"{brief(run.provisional)} (provisional)"
    words = [f"! {remark.text}" for remark in run.health]
    if run.suspicion:
        words.insert(0, f"? {brief(run.suspicion)}")
    return " ".join(words)


def _cause_lines(run: Run) -> Iterator[str]:
    for cause, conc in causes_of(run):
        yield explain(cause, conc)
        if path := next((file.path for file in run.files if file.name == cause.file), cause.file):
            yield f"{path}:{cause.line}"
        yield from filter(None, (cause.text, cause.remedy))
    if run.suspicion:
        yield f"Suspected, and not yet a failure: {run.suspicion.text}"


def _health_lines(run: Run) -> Iterator[str]:
    for remark in run.health:
        yield f"{remark.text}. {remark.evidence} {remark.advice}".strip()


def _vitals_lines(run: Run) -> Iterator[str]:
    for vitals in run.vitals:
        counts = {"running": vitals.running, "queued": vitals.queued}
        words = [
            f"{value.last:,.0f} {name} (max {value.max:,.0f})" for name, value in counts.items() if value
        ]
        if usage := vitals.kv_usage:
            words.append(f"KV {usage.last:.0%} (max {usage.max:.0%})")
        if rate := vitals.tokens_per_second:
            words.append(f"{figure(rate.last)} tok/s (max {figure(rate.max)})")
        if words:
            yield f"{vitals.worker}: {', '.join(words)}"
