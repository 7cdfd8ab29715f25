"""Binds a task to a cluster: the command, variables and cost that a preview shows. Contacts nothing."""

import dataclasses
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from tui.catalog.catalog import Catalog
from tui.catalog.recipes.recipe import dump
from tui.checks.finding import Finding
from tui.errors import ActionFailed, SweeptopError
from tui.runs import ids
from tui.runs.launch.changes import VARIABLE, dotted, doubts, leaves, masked, slurm_time
from tui.runs.launch.environment import secrets_for
from tui.runs.launch.tasks import (
    EXCLUDED_NODES,
    POINTS_VARIABLES,
    TIME_LIMIT,
    LaunchOptions,
    narrowed,
    without_secrets,
)
from tui.runs.methods.base import LaunchMethod, LaunchSpec, TimeLimit, require_own_cluster
from tui.runs.methods.registry import method_of
from tui.runs.model import AppliedChange, Task, Trial
from tui.runs.run import Run
from tui.runs.store import Store
from tui.secrets import HIDDEN, is_secret, redact, register_secrets
from tui.settings import Launch, Settings
from tui.text import count

_FIELDS_OF_A_POINT = ("conc", "exp-name", "srt-recipe")


@dataclass(frozen=True)
class Plan:
    """One run that is not launched yet. Only `spec` holds secrets, and it is not for showing."""

    id: str
    cluster: str
    task: Task
    command: str
    env: dict[str, str]
    secrets: tuple[str, ...]  # the names of the variables that reach the job besides
    recipe: dict[str, Any] | None  # as it is submitted
    time_limit: int | None  # seconds; None where only the cluster knows
    notes: tuple[str, ...]  # what a person should know before agreeing
    blockers: tuple[str, ...]  # why it cannot be launched, even by force
    findings: tuple[Finding, ...]
    previous: str | None
    sweep: str
    trial: Trial | None
    fail_fast: bool
    method: LaunchMethod = field(repr=False)
    spec: LaunchSpec = field(repr=False)

    @property
    def nodes(self) -> int:
        return self.task.nodes

    @property
    def gpus(self) -> int:
        return self.task.gpus.total

    @property
    def gpu_hours(self) -> float | None:
        """The most that it can cost."""
        return self.gpus * self.time_limit / 3600 if self.time_limit else None

    @property
    def image(self) -> str:
        return str(self.task.row.get("image") or "")

    @property
    def changes(self) -> tuple[AppliedChange, ...]:
        return self.task.changes

    @property
    def recipe_text(self) -> str | None:
        return dump(self.recipe) if self.recipe else None

    @property
    def details(self) -> list[str]:
        """The job's variables and then its recipe, as lines."""
        lines = [f"{name}={shlex.quote(value)}" for name, value in sorted(self.env.items())]
        lines += [f"{name}={HIDDEN}" for name in self.secrets]
        if self.recipe_text:
            lines += ["", *self.recipe_text.splitlines()]
        return lines

    @property
    def errors(self) -> tuple[Finding, ...]:
        """With any of these, a launch needs `force`."""
        return tuple(finding for finding in self.findings if finding.severity == "error")


class Planner:
    """Makes the plans of one preview. `others` are the runs on the board, to warn of doubles."""

    def __init__(
        self, settings: Settings, catalog: Catalog | None, options: LaunchOptions, others: Sequence[Run]
    ) -> None:
        self._settings = settings
        self._catalog = catalog
        self._fail_fast = options.fail_fast
        self._live = [run for run in others if run.live]
        listing = Store().listing()
        self._taken = {*listing.shown, *listing.hidden}
        self._new_sweep = ""

    def launch_settings(self, cluster: str) -> Launch:
        launch = self._settings.clusters[cluster].launch
        assert launch, "choose_cluster gives no other"
        return launch

    def method(self, cluster: str) -> LaunchMethod:
        return method_of(self.launch_settings(cluster), self._catalog)

    def plan(
        self,
        cluster: str,
        task: Task,
        notes: Sequence[str],
        *,
        findings: Sequence[Finding] = (),
        previous: Run | None = None,
        trial: Trial | None = None,
        unchanged: bool = False,
    ) -> Plan:
        """A re-run stays in the sweep of `previous`. All other plans of this preview share a new one."""
        run_id = ids.new_run_id(self._taken)
        self._taken.add(run_id)
        self._new_sweep = self._new_sweep or ids.sweep_id(run_id)
        launch, method = self.launch_settings(cluster), self.method(cluster)
        where = self._settings.clusters[cluster]
        spec = method.accept(LaunchSpec(task, ids.new_tag(run_id), where, launch, self._catalog, unchanged))
        command = method.command(spec, "~")
        register_secrets(command.env)
        _require_plain_text(command.argv, command.env, task)
        for variable in ("SBATCH_CLUSTERS", "SALLOC_CLUSTERS", "SLURM_CLUSTERS"):
            require_own_cluster(command.env.get(variable), variable)
        standing = TimeLimit(None) if where.scheduler == "none" else method.time_limit(spec)
        stored = without_secrets(replace(task, changes=_beside_standing_limit(task.changes, standing)))
        unmentioned = [run for run in self._live if not any(run.id in note for note in notes)]
        notes = [*_double_notes(stored, unmentioned), *notes, *doubts(task.changes), *method.notes(spec)]
        if standing.assumption and not task.time_limit:
            notes.append(standing.assumption)
        return Plan(
            id=run_id,
            cluster=cluster,
            task=stored,
            command=redact(shlex.join(command.argv)),
            env=masked({name: value for name, value in command.env.items() if not is_secret(name)}),
            secrets=tuple(secrets_for(command.env)),
            recipe=masked(method.recipe(spec)),
            time_limit=task.time_limit or standing.seconds,
            notes=tuple(notes),
            blockers=tuple(method.blockers(spec)),
            findings=tuple(findings),
            previous=previous.id if previous else None,
            sweep=(previous and previous.sweep) or self._new_sweep,
            trial=trial,
            fail_fast=self._fail_fast,
            method=method,
            spec=spec,
        )


def with_joint_notes(plans: Sequence[Plan], options: LaunchOptions) -> list[Plan]:
    """Adds to the first plan what only all plans together show."""
    paths = {change.path for plan in plans for change in plan.changes if not change.inherited}
    notes = []
    if options.values and not paths - {TIME_LIMIT, EXCLUDED_NODES}:
        names = ", ".join(dict.fromkeys(each.partition("=")[0] for each in options.values))
        notes.append(f"Setting {names} changes nothing: that is the value already.")
    if not paths.isdisjoint(POINTS_VARIABLES):
        notes += _same_point_notes(plans)
    first = [dataclasses.replace(plan, notes=(*plan.notes, *notes)) for plan in plans[:1]]
    return [*first, *plans[1:]]


def _same_point_notes(plans: Sequence[Plan]) -> Iterator[str]:
    """Jobs that differed only in their points are one job, once they are all given the same."""
    alike: dict[str, list[Task]] = {}
    for plan in plans:
        row = {name: value for name, value in plan.task.row.items() if name not in _FIELDS_OF_A_POINT}
        alike.setdefault(repr((plan.task.key, row, plan.task.concs, plan.trial)), []).append(plan.task)
    for task, *others in alike.values():
        if others:
            jobs = ", ".join(str(each.job) for each in (task, *others))
            concs = " ".join(map(str, task.concs))
            yield f"Jobs {jobs} would each measure {task.label} {task.scenario} at {concs}. One may do."


def require_no_blockers(plans: Sequence[Plan]) -> None:
    if blockers := dict.fromkeys(blocker for plan in plans for blocker in plan.blockers):
        raise SweeptopError(f"This cannot be launched. {' '.join(blockers)}")


def require_no_errors(plans: Sequence[Plan]) -> None:
    if errors := list(dict.fromkeys(error for plan in plans for error in plan.errors)):
        lines = "".join(f"\n  {error.file}:{error.line}: {error.message}" for error in errors)
        raise ActionFailed(
            f"The chosen jobs have {count(len(errors), 'error')}. Mend that, or launch with --force.{lines}"
        )


def doubles_of(task: Task, runs: Sequence[Run]) -> list[Run]:
    """The live runs that measure some of this task's points, with the very same settings."""

    def is_same(other: Task) -> bool:
        if (other.key, other.label, other.scenario) != (task.key, task.label, task.scenario):
            return False
        if other.evaluate != task.evaluate or set(other.concs).isdisjoint(task.concs):
            return False
        same_recipe = narrowed(other, task.concs).recipe == narrowed(task, task.concs).recipe
        return same_recipe and other.variables == task.variables and other.row == task.row

    return [run for run in runs if _is_under_way(run) and run.task and is_same(run.task)]


def _is_under_way(run: Run) -> bool:
    """A run stays live until its logs have been read, which a launch does not wait for."""
    jobs, receipt = run.status.jobs, run.status.receipt
    if not run.live or any(job.live for job in jobs):
        return run.live
    return receipt.phase in ("unclaimed", "running") or (bool(receipt.jobs) and not jobs)


def _double_notes(task: Task, live: Sequence[Run]) -> Iterator[str]:
    for run in doubles_of(task, live):
        state = "had not ended when last seen" if run.stale else f"is {run.state}"
        yield f"Run {run.id} is the same as job {task.job}, and {state}. This would run it a second time."


def _beside_standing_limit(
    changes: Sequence[AppliedChange], standing: TimeLimit
) -> tuple[AppliedChange, ...]:
    """Shows a new time limit beside the one that it replaces, where that is certain."""
    before = slurm_time(standing.seconds) if standing.seconds and not standing.assumption else None
    return tuple(
        replace(change, before=change.before or before) if change.path == TIME_LIMIT else change
        for change in changes
    )


def _require_plain_text(argv: Sequence[str], env: dict[str, str], task: Task) -> None:
    if any("\0" in word for word in (*argv, *env.values())):
        raise SweeptopError("A value holds a NUL character, which no program can be given. Remove it.")
    if strays := [name for name in env if not VARIABLE.fullmatch(name)]:
        raise SweeptopError(f"'{strays[0]}' is not the name of a variable. Use letters, digits and _ only.")
    values = (*leaves(task.recipe), *leaves(env))
    if hidden := [dotted(steps) for steps, value in values if HIDDEN in str(value)]:
        raise SweeptopError(
            f"{hidden[0]} held a secret, which no record keeps. Set it again for this attempt."
        )
