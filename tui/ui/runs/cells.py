"""How a run or a sweep is put in a few words and marks, on the board and in the pane below it."""

import time
from collections import Counter
from collections.abc import Collection, Iterable

from rich.text import Text

from tui.diagnosis.kinds import brief, title
from tui.diagnosis.model import Point
from tui.runs.reports.compare.pairing import Comparison
from tui.runs.reports.metrics import percent
from tui.runs.run import Run
from tui.runs.sweeps import Sweep
from tui.text import count
from tui.ui.runs.groups import cause_title
from tui.ui.text import FIXED, PROVISIONAL, STATES, SUSPECTED, Piece, clock, joined, line, state_mark

_STAGE_WORDS = {"waiting": "running", "infrastructure": "starting"}
_STATES_IN_ORDER = ("passed", "failed", "partial", "running", "unknown", "not-run", "cancelled", "pending")


def elapsed(run: Run) -> str:
    """How long it has run, or ran."""
    if run.started is None:
        return ""
    if run.live:
        return clock(time.time() - run.started)
    ended = (run.job and run.job.ended) or run.status.receipt.ended or run.status.ended or run.started
    return clock(ended - run.started)


def stage(run: Run) -> Text:
    """How far a live run has come, or how one ended."""
    job = run.job
    if not run.live:
        return line((run.state, STATES[run.state][1]))
    if run.stale:
        return line(("connecting", "muted") if run.connecting else ("stale", "odd"))
    if run.suspended:
        return line(("suspended", "odd"))
    if run.is_over:
        return line(("reading its logs", "muted"))
    if job and job.never_starts:
        return line(("never starts", "failed"))
    if run.state == "pending":
        return line(("queued" if job else "submitting", "muted"))
    if run.stage == "workers" and run.workers:
        ready = " ".join(f"{each.ready}/{each.expected}{each.role[0].upper()}" for each in run.workers)
        return line((f"workers {ready}", "running"))
    return line((_STAGE_WORDS.get(run.stage, run.stage), "running"))


def run_mark(run: Run) -> Piece:
    """The glyph of a run. A live one is red from its first failed point on."""
    if run.live and run.has_failed:
        return STATES["failed"]
    if run.provisional:
        return PROVISIONAL
    return SUSPECTED if run.suspicion else STATES[run.state]


def point_mark(point: Point, *, fixed: bool = False) -> tuple[str, str]:
    if fixed:
        return FIXED
    if point.suspicion:
        return SUSPECTED
    glyph, style = STATES[point.state]
    return glyph, "warning" if point.state == "passed" and point.lost else style


def point_cells(run: Run, fixed: Collection[int | None], room: int) -> Text:
    """A mark for each point. Where the numbers do not all fit, only the most telling point keeps its own."""
    if run.evaluation and not run.points:
        return state_mark(run.evaluation.state, " eval")
    marks = [(point, *point_mark(point, fixed=point.conc in fixed)) for point in run.points]
    full = joined(((f"{glyph}{point.conc}", style) for point, glyph, style in marks), " ")
    if full.cell_len <= room:
        return full
    running = next((point for point in run.points if point.state == "running"), None)
    telling = next((point for point in run.points if point.state in ("failed", "partial")), running)
    return line(
        *((f"{glyph}{point.conc} " if point is telling else glyph, style) for point, glyph, style in marks)
    )


def tally(states: Iterable[str], room: int = 100) -> Text:
    """`✓10 ✗3 ●1 of 14`."""
    counts = Counter(states)
    marks = joined((state_mark(each, str(counts[each])) for each in _STATES_IN_ORDER if counts[each]), " ")
    with_total = line(marks, (f" of {counts.total()}", "muted"))
    return with_total if counts and with_total.cell_len <= room else marks


def lost_requests(points: Iterable[Point | None]) -> Piece:
    """Requests that failed in points that passed all the same."""
    lost = sum(point.lost for point in points if point and point.state == "passed")
    return (f"{count(lost, 'request')} lost", "warning") if lost else ""


def trial_words(run: Run) -> Piece:
    """`mem-fraction-static=0.85`, without the path to the setting."""
    if run.trial is None:
        return ""
    values = " ".join(f"{path.rpartition('.')[2]}={value}" for path, value in run.trial.values.items())
    return (f"kept {values}" if run.kept else values, "literal")


def run_news(run: Run, *, in_full: bool) -> Text:
    """What there is to know of a run, the gravest first."""
    news: list[Piece] = []
    if run.live and run.stale:
        news.append(stage(run))
    if run.cause and run.cause.kind != "cancelled":
        news.append((brief(run.cause) if in_full else title(run.cause.kind), "failed"))
    elif run.provisional:
        words = brief(run.provisional) if in_full else title(run.provisional.kind)
        news.append((f"{PROVISIONAL[0]} provisional: {words}", "failed"))
    elif run.suspicion:
        whole = f"{SUSPECTED[0]} suspected: {brief(run.suspicion)}"
        news.append((whole if in_full else f"{title(run.suspicion.kind)}?", "warning"))
    for remark in run.health:
        # Of a run that has ended, a remark is a fact to know, no longer a call to act.
        news.append((f"! {remark.text}", "odd" if run.live else "muted"))
    news += [(f"! {warning}", "warning") for warning in run.warnings[:1]]
    news.append(lost_requests(run.points))
    if run.live and not run.stale and not run.cause:
        news.append(_progress(run, in_full=in_full))
    elif not run.live and not run.cause and run.state != "passed":
        news.append(stage(run))
    news.append((run.note, "muted"))
    return joined(news)


def _progress(run: Run, *, in_full: bool) -> Text:
    waiting = "" if run.suspended else run.reason
    activity = run.activity
    if activity is None or run.is_over or run.suspended:
        return joined([stage(run), (waiting, "muted")])
    if activity.what == "requests" and activity.done is None and activity.fraction is None:
        return stage(run)
    words = activity.words
    if not in_full and activity.fraction is not None:
        words = f"{activity.fraction:.0%} {activity.what}"  # the figure first, since the end may be cut
    doing = (words, "running")
    return joined([doing, stage(run)]) if run.stage == "workers" else line(doing)


def failure_counts(sweep: Sweep) -> Text:
    """`3 GPU OOM · 1 hang`."""
    return joined((f"{number} {cause_title(kind)}", "failed") for kind, number in sweep.causes.items())


def against_baseline(comparison: Comparison | None, *, in_full: bool) -> Piece:
    """`▼ -4.1% against s-k3fb, 7 worse`, or `▼-4.1%`. The mark says that some point is worse."""
    if comparison is None or comparison.mean_change is None:
        return ""
    words = comparison.brief if in_full else percent(comparison.mean_change)
    if comparison.counts["worse"]:
        return (f"▼ {words}" if in_full else f"▼{words}", "odd")
    return (words, "passed" if comparison.counts["better"] else "")


def image_tag(image: str) -> str:
    """`v0.5.23` for `lmsysorg/sglang:v0.5.23`."""
    return image.partition("@")[0].rpartition("/")[2].rpartition(":")[2]


def gpu_hours(sweep: Sweep) -> str:
    hours = sweep.gpu_hours(time.time())
    if not hours:
        return ""
    return f"{hours:,.0f} GPU h" if hours >= 10 else f"{hours:.1f} GPU h"


def commit_words(run: Run) -> str:
    if run.task is None or not run.task.commit:
        return ""
    commit = run.task.commit[:10]
    return f"{commit} with uncommitted edits" if run.task.dirty else commit
