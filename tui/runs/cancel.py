"""Cancels runs: only the confirmed jobs, and only while the queue shows them to be those jobs."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tui.cluster.errors import OutcomeUnknown
from tui.errors import ActionFailed, SweeptopError
from tui.runs.methods.external import is_ci
from tui.runs.methods.registry import origin_of
from tui.runs.model import Cancellation
from tui.runs.run import Run, array_of
from tui.runs.tracking.live.monitor import ClusterMonitor

# Slurm's default leaves a job 30 s between its two signals.
PATIENCE = 60
# Upstream's launchers look at the queue every 10 s, and then save their logs.
_LAUNCHER_GRACE = 15
# The pause between two looks at the queue doubles from the first to the longest.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5
_NODES_NAMED = 8


@dataclass(frozen=True)
class Target:
    """A run to cancel, as the confirmation shows it."""

    run: str
    cluster: str
    title: str
    job_ids: tuple[str, ...]
    nodes: tuple[str, ...] = ()
    process: bool = False  # it has a launcher or a script of ours to end too
    warning: str = ""
    after: str | None = None  # the run whose failure makes fail-fast cancel this one

    @property
    def words(self) -> str:
        """`job 4472 on node07, and its launcher`."""
        if not self.job_ids:
            return "its process" if self.process else "a job whose id is not known yet"
        words = f"{'job' if len(self.job_ids) == 1 else 'jobs'} {', '.join(self.job_ids)}"
        if self.nodes:
            words += f" on {', '.join(self.nodes[:_NODES_NAMED])}"
        if len(self.nodes) > _NODES_NAMED:
            words += "…"
        return f"{words}, and its launcher" if self.process else words


def targets_of(runs: Iterable[Run]) -> list[Target]:
    """What cancelling these runs would end. Those that are over, or another user's, have no target."""
    return [_target(run) for run in runs if run.live and not run.is_over and not run.watch_only]


def cancel(targets: Sequence[Target], monitor_of: Callable[[str], ClusterMonitor]) -> list[Run]:
    """Cancels each run on its own, waits for the cluster to confirm it, and returns the runs.

    Raises `ActionFailed` for those that could not be cancelled, once the others have been.
    """
    batches: list[_Batch] = []
    unreachable: list[SweeptopError] = []
    for cluster in dict.fromkeys(target.cluster for target in targets):
        try:
            monitor = monitor_of(cluster)
            monitor.link.connect()
        except SweeptopError as error:
            unreachable.append(error)
        else:
            batches.append(_Batch(monitor, [target for target in targets if target.cluster == cluster]))
            batches[-1].send()
    if unreachable and not batches:
        raise unreachable[0]
    for batch in batches:
        batch.confirm()
    problems = [*map(str, unreachable), *(problem for batch in batches for problem in batch.problems())]
    if problems:
        raise ActionFailed("\n".join(problems))
    return [run for batch in batches for run in batch.runs()]


def ended_before(targets: Sequence[Target], runs: Sequence[Run]) -> list[str]:
    """The targets whose jobs were gone by the time of the cancel. `runs` are what `cancel` returned."""
    untouched = {run.id for run in runs if not run.status.cancellation}
    return [target.run for target in targets if target.run in untouched]


def already_ended(run_ids: Sequence[str]) -> str:
    have = f"Run {run_ids[0]} has" if len(run_ids) == 1 else f"Runs {', '.join(run_ids)} have"
    return f"{have} already ended."


class _Batch:
    """The cancel of some runs on one cluster."""

    def __init__(self, monitor: ClusterMonitor, targets: Sequence[Target]) -> None:
        self._monitor = monitor
        self._targets = targets
        self._sent: dict[Target, list[str]] = {}  # with the ids that scancel is given
        self._refused: dict[str, list[str]] = {}  # the ids of runs, by why they were not cancelled
        self._unconfirmed: list[str] = []

    def runs(self) -> list[Run]:
        """The runs that are still there. An array's waiting tasks just vanish."""
        return list(self._current().values())

    def problems(self) -> list[str]:
        refusals = [
            f"{'Run' if len(ids) == 1 else 'Runs'} {', '.join(ids)}: nothing was cancelled. {why}"
            for why, ids in self._refused.items()
        ]
        return refusals + self._unconfirmed

    def send(self) -> None:
        # Ids are reused, so only a fresh look at the queue tells that an id still means the run's job.
        failure = self._monitor.poll()
        for target, run in self._current().items():
            if not run.live or run.is_over:
                continue
            if run.watch_only:
                self._refuse(target, f"Its job belongs to {run.record.user}.")
            elif failure and run.record.scheduler == "slurm":
                why = f"Without the queue, a job id may mean another job by now: {failure.rstrip('.')}."
                self._refuse(target, f"{why} Try again.")
            elif (job_ids := _verified_ids(target, run)) or target.process:
                self._sent[target] = job_ids
                self._monitor.take_cancellation(run.id, Cancellation(target.after))
            elif target.job_ids:
                self._refuse(target, "The job that was confirmed is no longer in the queue. Look again.")
            else:
                self._refuse(target, "Its job is not known yet. Try again.")
        for target in [target for target in self._sent if target.process]:
            self._stop_process(target)
        self._scancel(list(self._sent))

    def confirm(self) -> None:
        deadline, pause = time.monotonic() + PATIENCE, _FIRST_PAUSE
        while lingering := self._lingering():
            if time.monotonic() > deadline:
                self._unconfirmed += filter(None, map(self._why_unconfirmed, lingering))
                break
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
            self._monitor.poll()
        self._monitor.glance_at_logs([target.run for target in self._targets])

    def _current(self) -> dict[Target, Run]:
        by_id = {run.id: run for run in self._monitor.snapshots()}
        return {target: by_id[target.run] for target in self._targets if target.run in by_id}

    def _refuse(self, target: Target, why: str) -> None:
        self._refused.setdefault(why, []).append(target.run)
        if self._sent.pop(target, None) is not None and not target.process:
            self._monitor.take_cancellation(target.run, None)

    def _stop_process(self, target: Target) -> None:
        directory = self._monitor.run(target.run).record.directory
        grace = _LAUNCHER_GRACE if self._sent[target] else 0
        try:
            reply = self._monitor.link.call("receipts.stop", directory=directory, grace=grace)
        except SweeptopError:
            return  # polling will tell
        if not (reply["written"] or reply["signalled"] or self._sent[target]):
            self._monitor.take_cancellation(target.run, None)
            self._refuse(target, "Its directory cannot be written, and its process is on another host.")

    def _scancel(self, targets: Sequence[Target]) -> None:
        targets = [target for target in targets if self._sent[target]]
        try:
            self._monitor.slurm.cancel([job_id for target in targets for job_id in self._sent[target]])
        except OutcomeUnknown:
            pass  # polling will tell
        except SweeptopError as error:
            if len(targets) == 1:
                self._refuse(targets[0], str(error))
                return
            for target in targets:  # to learn which of them it is about
                self._scancel([target])

    def _lingering(self) -> list[Run]:
        found = []
        for target, run in self._current().items():
            if target in self._sent and run.live and not run.is_over:
                arrays = {array_of(job_id) for job_id in self._sent[target]}
                has_job = any(job.live and array_of(job.id) in arrays for job in run.status.jobs)
                has_process = target.process and run.status.receipt.phase in ("unclaimed", "running")
                if has_job or has_process:
                    found.append(run)
        return found

    def _why_unconfirmed(self, run: Run) -> str | None:
        """None for a job that Slurm is only cleaning up after."""
        states = {job.state for job in run.status.jobs if job.live}
        silence = self._monitor.view.stale
        if states == {"COMPLETING"} and not silence:
            return None
        why = silence or f"It is still {', '.join(sorted(states)).lower() or 'running'}"
        return f"The cancel of run {run.id} is not confirmed. {why.rstrip('.')}. Look again, and repeat it."


def _verified_ids(target: Target, run: Run) -> list[str]:
    """The confirmed ids that the queue has just shown to be the run's live jobs."""
    live = [job.id for job in run.status.jobs if job.live]
    if not target.job_ids:
        return live  # the user confirmed the run's job, which has since been found by its tag
    arrays = set(map(array_of, live))
    return [job_id for job_id in target.job_ids if array_of(job_id) in arrays]


def _target(run: Run) -> Target:
    status, origin = run.status, origin_of(run.record)
    live = [job for job in status.jobs if job.live]
    job_ids = [job.id for job in live]
    # A launcher's output may name jobs that are not its own. The keeper checks those itself.
    if not origin.owns_allocation:
        seen = {array_of(job.id) for job in status.jobs}
        job_ids += [job_id for job_id in status.receipt.jobs if job_id not in seen]
    warning = ""
    if run.elsewhere and any(map(is_ci, live)):
        warning = "It looks like CI's job: cancel that on GitHub instead."
    elif run.elsewhere:
        warning = "It was started elsewhere."
    return Target(
        run=run.id,
        cluster=run.cluster,
        title=run.title,
        job_ids=tuple(job_ids),
        nodes=tuple(dict.fromkeys(node for job in live for node in job.nodes)),
        process=origin.is_process(run.record),
        warning=warning,
    )
