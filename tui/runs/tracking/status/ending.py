"""Joins what the logs say with what Slurm and the keeper say. Pure functions."""

import json
import re
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from tui.diagnosis.kinds import outside_cause
from tui.diagnosis.model import EARLY_STAGES, Cause, Kind, Point, Snapshot, State
from tui.runs.methods.registry import origin_of
from tui.runs.model import Allocation, Receipt, Record, RunStatus
from tui.runs.run import array_of, main_job
from tui.text import sanitize

# The state of a job that Slurm no longer knows.
GONE = "GONE"
NO_OUTPUT = "an output file that its node could not open"

# The gravest first, for an array whose tasks ended differently.
_ENDINGS: dict[str, Kind] = {
    "OUT_OF_MEMORY": "host-oom",
    "NODE_FAIL": "node-failure",
    "BOOT_FAIL": "node-failure",
    "TIMEOUT": "time-limit",
    "DEADLINE": "time-limit",
    "PREEMPTED": "preempted",
    "FAILED": "crash",
    "CANCELLED": "cancelled",
}
# As the keeper sees a SIGKILL, and as a shell between them reports it.
_KILLED = (-signal.SIGKILL, 128 + signal.SIGKILL)
# Of a command's last words: a few lines of a terminal.
_MOST_CHARACTERS = 600
_SRTCTL_ERROR = re.compile(r'^\{"status": ?"error",.*?"error": ?("(?:\\.|[^"\\\n])*")', re.MULTILINE)
_SBATCH_ERROR = re.compile(r"^.*\bsbatch failed: (sbatch: .*(?:\nsbatch: .*)*)", re.MULTILINE)
_COMPLAINT = re.compile(
    r"error|fail|invalid|cannot|not found|no such|denied|unsupported|missing", re.IGNORECASE
)


def receipt_from(reply: Mapping[str, Any]) -> Receipt:
    receipt = msgspec.convert(reply, Receipt)
    return replace(receipt, output=last_words(receipt.output))


def exit_words(status: int | None) -> str:
    if status and -status in signal.valid_signals():
        return f"signal {-status} ({signal.strsignal(-status)})"
    return f"exit code {status}" if status else ""


def last_words(output: str) -> str:
    """The lines of a command's last output that are most likely to say why it failed."""
    # Where sbatch refused, srtctl's own report has only the exit status.
    if refusals := _SBATCH_ERROR.findall(output):
        return " ".join(sanitize(refusals[-1]).split())[:_MOST_CHARACTERS]
    if reported := _SRTCTL_ERROR.search(output):
        with suppress(ValueError):
            return " ".join(sanitize(json.loads(reported[1])).split())[:_MOST_CHARACTERS]
    lines = [line.strip() for line in sanitize(output).splitlines() if line.strip() and line[0] != "+"]
    complaints = [line for line in lines if _COMPLAINT.search(line)]
    return " ".join(dict.fromkeys(complaints[-3:] or lines[-2:]))[:_MOST_CHARACTERS]


def ending_of(record: Record, status: RunStatus) -> Cause | None:
    """What ended the run, where something other than its logs tells."""
    origin, receipt = origin_of(record), status.receipt
    is_process = origin.is_process(record)
    if is_process and receipt.stopped == "time-limit":
        return outside_cause("time-limit", "Ended at its time limit")
    # A keeper that has no disk cannot write down that it was stopped.
    if is_process and (receipt.stopped or (status.cancellation and receipt.phase != "ended")):
        return outside_cause("cancelled", "Cancelled on request")
    if cause := _slurm_ending(status.jobs, owns_allocation=origin.owns_allocation):
        return cause
    if origin.owns_allocation and receipt.exit in _KILLED:
        cause = outside_cause("crash", "The launcher was killed on the login node.")
        return replace(cause, remedy="Check the login node's limits on memory and on lasting processes.")
    if is_process and receipt.exit:
        program = origin.program if origin.owns_allocation else "script"
        text = f"The {program} ended with {exit_words(receipt.exit)}. {receipt.output}"
        return outside_cause("crash", text.strip())
    return None


def _slurm_ending(jobs: tuple[Allocation, ...], *, owns_allocation: bool) -> Cause | None:
    main = main_job(jobs)
    if main is None:
        return None
    own = [
        job for job in jobs if array_of(job.id) == array_of(main.id)
    ]  # a launcher may import an image first
    for state, kind in _ENDINGS.items():
        for job in own:
            # Launchers give an allocation back by cancelling it.
            is_released = owns_allocation and state == "CANCELLED" and job.started is not None
            if job.state != state or is_released:
                continue
            text = f"Slurm job {job.id} ended as {state}"
            if job.reason:
                text += f" with {job.reason}"
            if job.reason == NO_OUTPUT:
                remedy = "The directory of its logs must exist, on storage that the compute nodes see."
                return replace(outside_cause("bad-config", text), remedy=remedy)
            return outside_cause(kind, text, job.nodes[0] if len(job.nodes) == 1 else None)
    return None


def refusal_of(record: Record, receipt: Receipt, jobs: tuple[Allocation, ...]) -> str | None:
    """Why nothing ran, if that is certain."""
    if receipt.phase == "abandoned":
        return receipt.output or "Never submitted: the launch was interrupted before it reached the cluster."
    if receipt.phase != "ended":
        return None
    if receipt.pid is None:
        return f"Could not be started: {receipt.output}"
    origin = origin_of(record)
    # For a request that no node can meet, Slurm refuses and yet keeps a failed job.
    if origin.is_process(record) or receipt.jobs or any(job.live or job.started for job in jobs):
        return None
    return (
        f"{origin.program} made no job: {receipt.output or exit_words(receipt.exit) or 'it printed nothing'}"
    )


def wrote_log(job: Allocation, *, launched: bool) -> bool:
    """Whether a job that has got this far should have left a log."""
    if job.reason == NO_OUTPUT or (job.started is None and job.state != GONE):
        return False
    return launched or any(not path.startswith("/dev/") for path in job.outputs)


def note_on(status: RunStatus, diagnosis: Snapshot, unreadable: Sequence[str]) -> str:
    """Why an ended run has no outcome, or may have another."""
    if unreadable:
        return unreadable_words(unreadable)
    if diagnosis.state != "unknown" or (diagnosis.evaluation and diagnosis.evaluation.scores):
        return ""
    note = "No result shows how it went."
    if status.receipt.phase == "lost":
        return f"The process that kept it was killed, or its login node restarted. {note}"
    if any(job.state == GONE for job in status.jobs):
        return f"Slurm no longer knows the job. {note}"
    return note


def unreadable_words(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    return f"Its logs cannot be read: permission is denied for {sanitize(paths[0])}{more}."


def uniform(concs: tuple[int, ...], state: State) -> Snapshot:
    """A diagnosis with the run and all of its points in one state."""
    return Snapshot(state, points=tuple(Point(conc, state) for conc in concs))


def while_live(
    diagnosis: Snapshot, record: Record, receipt: Receipt, jobs: tuple[Allocation, ...]
) -> Snapshot:
    """The diagnosis of a live run, pending or running as Slurm and the keeper have it."""
    job = main_job(jobs)
    if job and job.live and job.started is None:
        if job.restarts:  # it has another go at every point
            return uniform(tuple(point.conc for point in diagnosis.points), "pending")
        if diagnosis.stage in EARLY_STAGES:
            return diagnosis if diagnosis.cause else replace(diagnosis, state="pending")
    has_begun = job.started if job else receipt.pid and origin_of(record).is_process(record)
    return replace(diagnosis, state="running") if diagnosis.state == "pending" and has_begun else diagnosis


def after_clean_up(diagnosis: Snapshot, receipt: Receipt, ending: Cause | None) -> Snapshot:
    """When a launcher dies, the keeper cancels its job. The logs then show a cancel that nobody asked for."""
    has_died = ending is not None and ending.kind == "crash" and "RUNNING" in receipt.states.values()
    if not has_died or diagnosis.state != "cancelled":
        return diagnosis
    # As after any crash, the point that was under way has failed, or else the one that was next.
    unfinished = (p for state in ("cancelled", "not-run") for p in diagnosis.points if p.state == state)
    hit = next(unfinished, None)
    points = (replace(p, state="failed", cause=ending) if p is hit else p for p in diagnosis.points)
    return replace(diagnosis, state="failed", cause=ending, points=tuple(points))


def without_logs(diagnosis: Snapshot) -> Snapshot:
    """Only a log can tell that a point was never reached."""
    points = (replace(p, state="unknown") if p.state == "not-run" else p for p in diagnosis.points)
    return replace(diagnosis, points=tuple(points))


def while_suspended(status: RunStatus) -> RunStatus:
    """What to show of a run whose job is suspended: it waits, and so does the point that was running."""
    return replace(status, diagnosis=_halted(status.diagnosis, "pending"))


def while_concluding(record: Record, status: RunStatus) -> RunStatus:
    """What to show of a run that is over while its long logs are still being read."""
    cause = ending_of(record, status)
    state: State = "cancelled" if cause and cause.kind == "cancelled" else "unknown"
    diagnosis = _halted(status.diagnosis, state)
    points = tuple(replace(p, state="unknown") if p.state == "pending" else p for p in diagnosis.points)
    diagnosis = replace(diagnosis, points=points)
    if any(point.state == "failed" for point in diagnosis.points):
        diagnosis = replace(diagnosis, state="failed")
    return replace(status, diagnosis=diagnosis, note="It has ended, and its logs are still being read.")


def _halted(diagnosis: Snapshot, state: State) -> Snapshot:
    points = tuple(replace(p, state=state) if p.state == "running" else p for p in diagnosis.points)
    return replace(diagnosis, state=state, points=points, activity=None, expected_end=None)
