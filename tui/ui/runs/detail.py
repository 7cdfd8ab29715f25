"""All that is known of the selected run: its cause first, then its points, then where and what it ran."""

import time
from collections.abc import Mapping, Sequence

from tui.diagnosis.kinds import brief, explain
from tui.diagnosis.model import Cause, Evaluation, Point
from tui.runs.board import Board
from tui.runs.reports.markdown import causes_of
from tui.runs.reports.passing import with_advice
from tui.runs.run import Run
from tui.text import count, figure
from tui.ui.runs import cells
from tui.ui.runs.vitals import health_rows
from tui.ui.text import PROVISIONAL, SUSPECTED, Piece, clock, joined, line, state_mark
from tui.ui.widgets.rows import BLANK, Row, Sheet, entry, facts, paragraph
from tui.ui.widgets.table import Column, TableRow, inline, table

CauseId = tuple[str, str, int]

_EXCERPT_LINES = 3
_WHY_PROVISIONAL = "Found at the end of logs that are still being read. An earlier line may be the cause."
_WHY_SUSPECTED = "Not confirmed: no process has died and no request has failed. It may be harmless."
_COLUMNS = (
    Column("Point", right=True),
    Column("State"),
    Column("Requests", right=True, optional=1),
    Column("tok/s/GPU", right=True),
    Column("tok/s/user", right=True),
    Column("TTFT s", right=True),
    Column("TPOT ms", right=True),
    Column("", least=12, optional=2),
)


def concrete_remedies(board: Board, run_id: str) -> dict[CauseId, str]:
    """For each cause of a run, its remedy with the recipe's values and those of siblings that passed."""
    run = board.by_id.get(run_id)
    causes = causes_of(with_advice(run, board.runs)) if run else []
    return {_id_of(cause): cause.remedy for cause, _ in causes}


def _id_of(cause: Cause) -> CauseId:
    return cause.kind, cause.file, cause.line


def run_sheet(
    run: Run, remedies: Mapping[CauseId, str], reruns: Sequence[str], confirm_key: str, width: int
) -> Sheet:
    """A row's item is the cause that Enter opens."""
    rows: list[Row] = []
    if run.unanswered and not run.connecting:
        text = "Stale: the cluster has not answered, so this is as last seen."
        rows += paragraph((text, "warning"), width, "! ")
    for cause, conc in causes_of(run):
        rows += _cause_rows(cause, conc, remedies.get(_id_of(cause), cause.remedy), width)
    if run.provisional:
        rows += _unconfirmed_rows(run.provisional, PROVISIONAL, "Provisional", _WHY_PROVISIONAL, width)
    if run.suspicion:
        rows += _unconfirmed_rows(run.suspicion, SUSPECTED, "Suspected", _WHY_SUSPECTED, width)
    rows += health_rows(run.health, width)
    waiting = f"Slurm: {run.reason}" if run.live and run.reason else ""
    for text in filter(None, (run.note, waiting, *run.warnings)):
        rows += paragraph((text, "warning"), width, ("! ", "warning"))
    if run.task is None:
        rows += paragraph(_unknown_key(run, confirm_key), width, ("? ", "warning"))
    if run.points:
        rows += inline(table(_COLUMNS, list(map(_point_record, run.points)), width))
    if run.evaluation:
        rows += paragraph(_eval_words(run.evaluation), width)
    if rows:
        rows.append(BLANK)
    return Sheet([*rows, *facts(_facts(run, reruns), width)])


def _unknown_key(run: Run, confirm_key: str) -> str:
    known = "Its config key is not known."
    if run.guess:
        known = f"A guess: {run.guess.task.key}, job {run.guess.task.job}, since {run.guess.why}."
    origin = "Imported" if run.origin == "imported" else "Started elsewhere"
    return f"{origin}. {known} Press {confirm_key} to name the key."


def _eval_words(evaluation: Evaluation) -> Piece:
    least = dict(evaluation.thresholds)
    scores = (
        f"{name} {score:g} (needs {least[name]:g})" if name in least else f"{name} {score:g}"
        for name, score in evaluation.scores
    )
    return joined([state_mark(evaluation.state, f" eval {evaluation.verdict}"), *scores])


def _place(cause: Cause) -> Piece:
    return (f"{cause.file}:{cause.line}" if cause.line else cause.file, "accent")


def _cause_rows(cause: Cause, conc: int | None, remedy: str, width: int) -> list[Row]:
    about = [
        (explain(cause, conc), "muted" if cause.kind == "cancelled" else "alarm"),
        cause.worker,
        _place(cause),
    ]
    if cause.repeats > 1:
        about.append(f"{cause.repeats} times")
    if cause.consequences:
        about.append(f"{count(cause.consequences, 'later error')} from it")
    rows = entry(joined(about), width, "", _id_of(cause), cause)
    rows += paragraph(cause.text, width, ("│ ", "failed"))[:_EXCERPT_LINES]
    if remedy:
        rows += paragraph(remedy, width, ("→ ", "accent"))
    return rows


def _unconfirmed_rows(cause: Cause, mark: tuple[str, str], word: str, caveat: str, width: int) -> list[Row]:
    glyph, style = mark
    about = joined([(f"{word}: {brief(cause)}", style), _place(cause)])
    return [
        *entry(about, width, (f"{glyph} ", style), _id_of(cause), cause),
        *paragraph(cause.text, width, ("│ ", style))[:_EXCERPT_LINES],
        *paragraph((caveat, "muted"), width, "  "),
    ]


def _point_record(point: Point) -> TableRow:
    metrics = point.metrics
    numbers: Sequence[float | None] = (None,) * 4
    if metrics:
        tpot_ms = metrics.tpot and 1000 * metrics.tpot
        numbers = (metrics.tput_per_gpu, metrics.interactivity, metrics.ttft, tpot_ms)
    glyph, style = cells.point_mark(point)
    lost = f", {point.lost:,} lost" if point.lost and point.state in ("passed", "partial") else ""
    row: list[Piece] = [
        str(point.conc),
        (f"{glyph} {point.state}{lost}", style),
        "" if point.asked is None or point.completed is None else f"{point.completed}/{point.asked}",
        *map(figure, numbers),
        (brief(point.cause), "failed") if point.cause else "",
    ]
    return TableRow(row, point.conc, point.cause)


def _expected_ends(run: Run) -> Piece:
    """When the step in hand and the whole run should be done, at their pace so far."""
    if not run.live or run.stale:
        return ""
    ends = {
        "this point" if run.stage == "benchmarking" else "this step": run.activity
        and run.activity.expected_end,
        "the run": run.status.diagnosis.expected_end,
    }
    now = time.time()
    return joined(f"{what} in about {clock(end - now)}" for what, end in ends.items() if end and end > now)


def _facts(run: Run, reruns: Sequence[str]) -> dict[str, Piece]:
    task, job = run.task, run.job
    progress: list[Piece] = [cells.stage(run)]
    if run.live:
        progress.append(run.activity.words if run.activity and run.activity.words != "requests" else "")
        progress += [f"{each.ready}/{each.expected} {each.role} ready" for each in run.workers]
    ran = cells.elapsed(run)
    if ran and run.time_limit:
        ran += f" of {clock(run.time_limit)}"
    slurm_state = job.state if job and not run.started_unseen else ""
    allocation = [run.job_id, slurm_state, f"on {run.cluster}" if run.cluster else "", ran]
    if run.watch_only:
        allocation.append(f"{run.record.user}'s, watch only")
    if job and job.restarts:
        allocation.append(f"requeued {count(job.restarts, 'time')}")
    attempts = [f"re-run as {each}" for each in reruns]
    if run.record.previous:
        attempts.insert(0, f"re-run of {run.record.previous}")
    trial = ""
    if run.trial:
        trial = f"{run.trial.words}; {'kept, so on' if run.kept else 'not kept, so off'} its sweep's curve"
    return {
        "stage": joined(progress),
        "ends": _expected_ends(run),
        "process" if run.record.scheduler == "none" and not job else "job": joined(allocation),
        "holds": joined([count(run.gpus, "GPU") if run.gpus else "", " ".join(run.nodes)]),
        "key": f"{task.key}, job {task.job}" if task else "",
        "image": run.image or "",
        "recipe": (task.recipe_name or "").rpartition("recipes/")[2] if task else "",
        "commit": cells.commit_words(run),
        "trial": trial,
        "changed": joined((change.words, "literal") for change in run.changes),
        "attempts": joined([*attempts, f"in sweep {run.sweep}" if run.sweep else ""]),
        "files": line(run.record.directory or (job.workdir if job else "")),
    }
