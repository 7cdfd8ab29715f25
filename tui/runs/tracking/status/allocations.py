"""Keeps a run's Slurm jobs up to date with the queue and with accounting. Pure functions."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from tui.cluster.slurm.jobs import FINAL_STATES, SUSPENDED_STATES, Partition, SlurmJob
from tui.cluster.slurm.pending import explain
from tui.runs.model import Allocation, Record, RunStatus
from tui.runs.run import array_of
from tui.runs.tracking.status.ending import GONE, NO_OUTPUT, exit_words
from tui.runs.tracking.status.identity import is_own_job, slot
from tui.text import sanitize

# For a job whose output file cannot be opened, Slurm reports its own error number as if it were a signal.
_NO_OUTPUT_SIGNAL = 53


def absent_ids(status: RunStatus, rows: Sequence[SlurmJob]) -> list[str]:
    """The run's unfinished jobs that are not among its `rows` of the queue. Only accounting may know them."""
    listed = {job.id for job in rows}
    arrays = {array_of(job.id) for job in rows} | {array_of(job.id) for job in status.jobs}
    unfinished = [job.id for job in status.jobs if job.live or job.state == GONE]
    never_seen = [job_id for job_id in status.receipt.jobs if job_id not in arrays]
    return [job_id for job_id in unfinished if job_id not in listed] + never_seen


def updated_jobs(
    record: Record,
    status: RunStatus,
    rows: Sequence[SlurmJob],
    absent: Sequence[str],
    history: Mapping[str, Iterable[SlurmJob]],
    partitions: tuple[Partition, ...],
) -> tuple[Allocation, ...]:
    """The run's jobs, after a look at the queue. `history` has accounting's rows, by array."""
    jobs = {job.id: job for job in status.jobs}
    for job_id in absent:
        before = jobs.pop(job_id, Allocation(job_id, GONE, live=False))
        state = status.receipt.states.get(job_id, "")
        state = state if state in FINAL_STATES else GONE
        jobs[job_id] = replace(before, state=state, live=False, reason="", never_starts=False)
    for array in {array_of(job_id) for job_id in absent}:
        for job in history.get(array, ()):
            is_named = not record.job_id or job.id == slot(record.job_id)
            if job.is_over and is_named and is_own_job(record, status, job):
                jobs[job.id] = _allocation(job, partitions, jobs.get(job.id))
    for job in rows:
        jobs[job.id] = _allocation(job, partitions, jobs.get(job.id))
    known = {array_of(job.id) for job in jobs.values() if job.state != GONE}
    return tuple(job for job in jobs.values() if not _was_renamed(job, known))


def _was_renamed(job: Allocation, known_arrays: set[str]) -> bool:
    """An array's waiting tasks go by a new id each time that one of them starts."""
    is_component = "+" in job.id  # release 1 stored each component of a heterogeneous job
    return job.state == GONE and array_of(job.id) in known_arrays and (is_component or not job.started)


def _allocation(job: SlurmJob, partitions: tuple[Partition, ...], before: Allocation | None) -> Allocation:
    waiting = explain(job, partitions) if job.is_pending else None
    outputs = tuple(path for path in (job.stdout, job.stderr) if path)
    return Allocation(
        id=job.id,
        state=job.state,
        live=not job.is_over,
        name=sanitize(job.name),
        reason=waiting.text if waiting else _reason(job),
        never_starts=bool(waiting and waiting.never),
        submitted=job.submitted,
        started=job.started if job.nodes and not job.is_pending else None,
        ended=job.ended if job.is_over else None,
        time_limit=job.limit,
        nodes=job.nodes,
        gpus=job.gpus or None,
        restarts=max(job.restarts, before.restarts if before else 0),
        workdir=job.workdir,
        outputs=outputs or (before.outputs if before else ()),  # sacct does not say where the logs are
    )


def _reason(job: SlurmJob) -> str:
    """Why a job that has started is not running."""
    if job.state in SUSPENDED_STATES:
        return "suspended; it makes no progress until it is resumed"
    if job.state != "FAILED":
        return ""
    if job.signal == _NO_OUTPUT_SIGNAL:
        return NO_OUTPUT
    return exit_words(-job.signal if job.signal else job.exit_code)
