"""An immutable snapshot of one run."""

from dataclasses import dataclass
from typing import Any

from tui.cluster.slurm.jobs import SUSPENDED_STATES
from tui.diagnosis.model import (
    EARLY_STAGES,
    STOPS,
    Activity,
    Cause,
    Evaluation,
    FailureLine,
    Point,
    ReadyWorkers,
    Stage,
    State,
)
from tui.diagnosis.vitals.model import Remark, Vitals
from tui.runs.model import Allocation, AppliedChange, Guess, LogFile, Origin, Record, RunStatus, Task, Trial


@dataclass(frozen=True)
class Run:
    """One attempt at a job: what was launched, and the latest that is known of it."""

    record: Record
    status: RunStatus
    stale: bool = False  # it may be out of date: its cluster does not answer, or its files are missing
    warnings: tuple[str, ...] = ()
    guess: Guess | None = None
    unanswered: bool = False  # it had not ended when last seen, and its cluster has not answered since
    connecting: bool = False  # stale only because the cluster's first answer is on its way
    hidden: bool = False  # it is off the board, and still counts in its sweep
    kept: bool = False  # it is a trial that the user chose for its sweep's curve
    is_over: bool = False  # it counts as live only because its logs are still being read
    provisional: Cause | None = None  # a failure at the end of long logs, whose start is still being read
    remarks: tuple[Remark, ...] | None = None  # see `health`

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def cluster(self) -> str:
        return self.record.cluster

    @property
    def origin(self) -> Origin:
        return self.record.origin

    @property
    def elsewhere(self) -> bool:
        return self.origin == "elsewhere"

    @property
    def sweep(self) -> str | None:
        return self.record.sweep

    @property
    def trial(self) -> Trial | None:
        return self.record.trial

    @property
    def on_curve(self) -> bool:
        """Whether its points count in its sweep. A trial's do once it is kept."""
        return self.trial is None or self.kept

    @property
    def row(self) -> dict[str, Any]:
        """Its job with upstream's fields, as far as they are known."""
        return self.task.row if self.task else self.record.row or {}

    @property
    def image(self) -> str | None:
        image = self.row.get("image")
        return str(image) if image else None

    @property
    def task(self) -> Task | None:
        return self.record.task

    @property
    def key(self) -> str | None:
        return self.task.key if self.task else None

    @property
    def title(self) -> str:
        """`dsv4 2P1D DEP8 8k1k`, or the job's own name where its key is not known."""
        if self.task is None:
            return self.record.name or (self.job.name if self.job else "")
        words = [self.task.row.get("model-prefix"), self.task.label, self.task.scenario]
        if self.task.evaluate:
            words.append("eval")
        return " ".join(str(word) for word in words if word)

    @property
    def recipe(self) -> dict[str, Any] | None:
        return self.task.recipe if self.task else None

    @property
    def changes(self) -> tuple[AppliedChange, ...]:
        return self.task.changes if self.task else ()

    @property
    def live(self) -> bool:
        return self.status.ended is None

    @property
    def state(self) -> State:
        return self.status.diagnosis.state

    @property
    def has_failed(self) -> bool:
        """True from its first failed point on, while its state is still `running`."""
        if self.live and not self.points and self.cause:  # an eval, or a job whose logs name no point yet
            return self.cause.kind not in STOPS
        return not {"failed", "partial"}.isdisjoint((self.state, *(point.state for point in self.points)))

    @property
    def stage(self) -> Stage:
        return self.status.diagnosis.stage

    @property
    def workers(self) -> tuple[ReadyWorkers, ...]:
        return self.status.diagnosis.workers

    @property
    def points(self) -> tuple[Point, ...]:
        return self.status.diagnosis.points

    @property
    def cause(self) -> Cause | None:
        return self.status.diagnosis.cause

    @property
    def suspicion(self) -> Cause | None:
        """An error of a live run that is not yet known to be a failure."""
        return self.status.diagnosis.suspicion

    @property
    def activity(self) -> Activity | None:
        return self.status.diagnosis.activity

    @property
    def vitals(self) -> tuple[Vitals, ...]:
        return self.status.diagnosis.vitals

    @property
    def health(self) -> tuple[Remark, ...]:
        """Its logs' remarks. While it is followed, they include those that only the passing of time shows."""
        return self.status.diagnosis.health if self.remarks is None else self.remarks

    @property
    def suspended(self) -> bool:
        return self.job is not None and self.job.state in SUSPENDED_STATES

    @property
    def watch_only(self) -> bool:
        """Whether its job is another user's."""
        return bool(self.record.user)

    @property
    def failures(self) -> tuple[FailureLine, ...]:
        return self.status.diagnosis.failures

    @property
    def evaluation(self) -> Evaluation | None:
        return self.status.diagnosis.evaluation

    @property
    def files(self) -> tuple[LogFile, ...]:
        return self.status.files

    @property
    def note(self) -> str:
        if self.status.cleaned:
            return f"{self.status.note} Its logs were deleted with `sweeptop clean`.".strip()
        return self.status.note

    @property
    def job(self) -> Allocation | None:
        """The Slurm job to show. A launcher may import an image first, and an array has many."""
        return main_job(self.status.jobs)

    @property
    def started_unseen(self) -> bool:
        """Whether its logs show a job under way that was still waiting at the last look at the queue."""
        job = self.job
        if job is None or job.state != "PENDING" or job.restarts:
            return False
        return self.stage not in EARLY_STAGES

    @property
    def reason(self) -> str:
        """Slurm's word on why its job is not running."""
        return self.job.reason if self.job and not self.started_unseen else ""

    @property
    def job_id(self) -> str | None:
        """Its Slurm job's id, or without a scheduler its process id. An array of our own has one id."""
        receipt = self.status.receipt
        if self.job:
            return self.job.id if self.elsewhere else array_of(self.job.id)
        if self.record.scheduler == "none":
            return str(receipt.pid) if receipt.pid else None
        return receipt.jobs[-1] if receipt.jobs else None

    @property
    def started(self) -> float | None:
        if self.job:
            return self.job.started
        return self.status.receipt.started if self.job_id else None

    @property
    def time_limit(self) -> int | None:
        if self.job:
            return self.job.time_limit
        return self.task.time_limit if self.task else None

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.job.nodes if self.job else ()

    @property
    def gpus(self) -> int | None:
        if self.task:
            return self.task.gpus.total
        return self.job.gpus if self.job else None

    def gpu_hours(self, now: float) -> float:
        """What it has used so far. Time in the queue costs nothing."""
        if self.started is None or not self.gpus:
            return 0.0
        end = (self.job and self.job.ended) or self.status.ended or now
        return self.gpus * max(0.0, end - self.started) / 3600


def array_of(job_id: str) -> str:
    """The bare id: 13 for the task 13_2, the waiting tasks 13_[3-9], and the component 13+1."""
    return job_id.partition("_")[0].partition("+")[0]


def main_job(jobs: tuple[Allocation, ...]) -> Allocation | None:
    """The job that stands for a run: a live one, else the latest, and of an array one that went wrong."""
    if len(jobs) == 1:
        return jobs[0]

    def rank(job: Allocation) -> tuple[bool, str, bool, bool]:
        return job.live, array_of(job.id).zfill(12), job.started is not None, job.state != "COMPLETED"

    return max(jobs, key=rank, default=None)
