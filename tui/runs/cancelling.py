"""Cancels by job id, and only the ids that were frozen for the confirmation."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tui.cluster.errors import OutcomeUnknown
from tui.errors import ActionFailed
from tui.runs.board import Run, array_of
from tui.runs.monitor import Monitor
from tui.runs.roots import is_ci

# Slurm's default leaves a job 30 s between its two signals.
PATIENCE = 60
# Upstream's launchers look at the queue every 10 s, and then save their logs.
_LAUNCHER_GRACE = 15


@dataclass(frozen=True)
class Target:
    run: str
    cluster: str
    title: str
    job_ids: tuple[str, ...]
    nodes: tuple[str, ...] = ()
    process: bool = False  # it has a launcher or a script of ours to end too
    warning: str = ""

    @property
    def words(self) -> str:
        """`job 4472 on node07, and its launcher`."""
        if not self.job_ids:
            return "its process" if self.process else "a job whose id is not known yet"
        nodes = f" on {', '.join(self.nodes[:8])}{'…' * (len(self.nodes) > 8)}" if self.nodes else ""
        jobs = f"job{'s' * (len(self.job_ids) > 1)} {', '.join(self.job_ids)}"
        return jobs + nodes + ", and its launcher" * self.process


def targets_of(runs: Iterable[Run]) -> list[Target]:
    """For those that have not ended."""
    return [_target(run) for run in runs if run.live]


def after_first_failure(runs: Sequence[Run]) -> list[Target]:
    """The rest of each fail-fast launch in which a point has failed."""
    batched = [run for run in runs if run.record.fail_fast]
    failed = {run.record.fail_fast for run in batched if run.has_failed}
    rest = (run for run in batched if run.record.fail_fast in failed and not run.has_failed and not run.stale)
    return [target for target in targets_of(rest) if target.job_ids or target.process]


def cancel(targets: Sequence[Target], monitor_of: Callable[[str], Monitor]) -> list[Run]:
    monitors = {target.cluster: monitor_of(target.cluster) for target in targets}
    for target in targets:
        run = monitors[target.cluster].runs[target.run]
        if run.live and not (target.job_ids or target.process or run.status.jobs):
            raise ActionFailed(
                f"The job of run {run.id} is not known yet, so nothing was cancelled. Try again."
            )
    for monitor in monitors.values():
        monitor.link.connect()
        own = [each for each in targets if each.cluster == monitor.name and monitor.runs[each.run].live]
        for target in own:
            if target.process:
                directory = monitor.runs[target.run].record.directory
                monitor.link.call(
                    "receipts.stop", directory=directory, grace=_LAUNCHER_GRACE * bool(target.job_ids)
                )
        try:
            monitor.slurm.cancel([job_id for target in own for job_id in target.job_ids])
        except OutcomeUnknown:
            continue  # the queue will tell

    deadline, pause = time.monotonic() + PATIENCE, 0.25
    while waiting := [each for each in targets if _lingers(each, monitors[each.cluster].runs[each.run])]:
        if time.monotonic() > deadline:
            _need_only_cleaning_up([monitors[each.cluster].runs[each.run] for each in waiting], monitors)
            break
        time.sleep(pause)
        pause = min(2 * pause, 5)
        for cluster in {target.cluster for target in waiting}:
            monitors[cluster].poll()
    for monitor in monitors.values():
        monitor.wait_for_logs()
    return [monitors[target.cluster].runs[target.run] for target in targets]


def _target(run: Run) -> Target:
    status = run.status
    live = [job for job in status.jobs if job.live]
    seen = {array_of(job.id) for job in status.jobs}
    # A launcher's output may name jobs that are not its own. The keeper checks those itself.
    unseen = (
        [] if run.record.method == "runner" else [each for each in status.receipt.jobs if each not in seen]
    )
    warning = ""
    if run.elsewhere:
        by_ci = any(map(is_ci, live))
        warning = (
            "It looks like CI's job: cancel that on GitHub instead." if by_ci else "It was started elsewhere."
        )
    return Target(
        run=run.id,
        cluster=run.cluster,
        title=run.title,
        job_ids=(*(job.id for job in live), *unseen),
        nodes=tuple(dict.fromkeys(node for job in live for node in job.nodes)),
        process=run.record.method == "runner" or run.record.scheduler == "none",
        warning=warning,
    )


def _lingers(target: Target, run: Run) -> bool:
    if target.process and run.status.receipt.phase in ("unclaimed", "running"):
        return run.live
    arrays = {array_of(job_id) for job_id in target.job_ids}
    jobs = [job for job in run.status.jobs if array_of(job.id) in arrays]
    return run.live and bool(arrays) and (not jobs or any(job.live for job in jobs))


def _need_only_cleaning_up(runs: Sequence[Run], monitors: dict[str, Monitor]) -> None:
    for run in runs:
        states = {job.state for job in run.status.jobs if job.live}
        if run.stale or states != {"COMPLETING"}:
            why = monitors[run.cluster].view.stale or f"It is still {', '.join(states).lower() or 'running'}."
            raise ActionFailed(
                f"The cancel of run {run.id} is not confirmed. {why} Look again, and repeat it."
            )
