"""Whether a Slurm job is the one that a run had. Ids are reused, so an id alone proves nothing."""

from tui.cluster.slurm.jobs import SlurmJob
from tui.relay.keeper import CLOCKS_DIFFER_SECONDS
from tui.runs.model import Allocation, Record, RunStatus
from tui.runs.run import array_of
from tui.text import sanitize


def is_own_job(record: Record, status: RunStatus, job: SlurmJob) -> bool:
    """Whether a job that has one of this run's ids is that job, going by its submit time."""
    if job.submitted is None:
        return False
    seen = [each for each in status.jobs if array_of(each.id) == array_of(job.id)]
    if any(_is_requeue(each, job) for each in seen):
        return True
    if submit_times := {each.submitted for each in seen if each.submitted}:
        return job.submitted in submit_times or job.submitted == record.created
    # No queue has shown it yet, or only to release 1, which stored no submit times.
    if record.origin == "elsewhere":
        same_start = any(each.started and each.started == job.started for each in seen)
        return same_start or job.submitted == record.created
    return _was_submitted_by_keeper(status, job, job.submitted)


def _is_requeue(known: Allocation, job: SlurmJob) -> bool:
    """Whether this is a known job that has been requeued since, which gave it a new submit time."""
    is_later = job.restarts > known.restarts or (job.restarts > 0 and known.submitted is None)
    return is_later and (known.workdir, known.name) == (job.workdir, sanitize(job.name))


def _was_submitted_by_keeper(status: RunStatus, job: SlurmJob, submitted: float) -> bool:
    receipt = status.receipt
    if receipt.started is None or submitted < receipt.started - CLOCKS_DIFFER_SECONDS:
        return False
    workdirs = {each.workdir for each in status.jobs if each.id == job.id and each.workdir}
    if workdirs and job.workdir not in workdirs:
        return False
    if latest := receipt.announced.get(array_of(job.id)) or receipt.ended or status.ended:
        return submitted <= latest + CLOCKS_DIFFER_SECONDS
    # A keeper that was lost left no time after which a job cannot be its own.
    return receipt.phase == "running" or bool(workdirs)


def slot(job_id: str) -> str:
    """The id, less the part that changes while an array's tasks wait, and less a component's number."""
    return job_id.partition("[")[0].partition("+")[0]
