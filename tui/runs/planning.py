"""Plans: exactly what a launch or a re-run would submit. Nothing is contacted and nothing is written."""

import re
import secrets
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from tui.catalog.catalog import Catalog
from tui.catalog.evals import eval_jobs
from tui.catalog.files import decode
from tui.catalog.master import Job
from tui.catalog.recipe import dump
from tui.catalog.reference import Status as Found
from tui.checks.finding import Finding
from tui.errors import ActionFailed, SweeptopError
from tui.runs import workspace
from tui.runs.board import Run
from tui.runs.changes import VARIABLE, dotted, leaves, masked, parse_time_limit, slurm_time, value_at
from tui.runs.environment import additional_settings, is_agentic, is_multinode, secrets_for
from tui.runs.methods import Order, launcher_of
from tui.runs.model import Change, Task
from tui.runs.store import Store
from tui.runs.tasks import Changes as Changes
from tui.runs.tasks import changed, narrowed, reference_of, task_of, with_secrets, without_secrets
from tui.settings import Launch, Settings
from tui.text import HIDDEN, count, did_you_mean, is_secret, redact

MAX_SCRIPT_BYTES = 4_000_000  # Slurm's own default
NO_CHANGES = Changes()

# No vowels, so no words; nothing that is read as another character.
_LETTERS = "bcdfghjkmnpqrstvwxz"
_DIGITS = "23456789"
_LIMIT_IN_LAUNCHER = re.compile(r"""(?:--time[= ]|TIME_LIMIT(?::-|=)|time_limit: )["']?(\d[\d:-]*)""")


class Selection(NamedTuple):
    job: Job
    concs: tuple[int, ...] = ()  # all of them, if empty


@dataclass(frozen=True)
class Plan:
    """One run that is not launched yet. Only `order` holds secrets, and it is not for showing."""

    id: str
    cluster: str
    task: Task
    command: str
    env: dict[str, str]
    secrets: tuple[str, ...]  # the names of the variables that reach the job besides
    recipe: dict[str, Any] | None  # as it is submitted
    time_limit: int | None  # seconds; None where only the cluster knows
    notes: tuple[str, ...]  # what a person should know before agreeing
    findings: tuple[Finding, ...]
    previous: str | None
    fail_fast: bool
    order: Order = field(repr=False)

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
    def changes(self) -> tuple[Change, ...]:
        return self.task.changes

    @property
    def recipe_text(self) -> str | None:
        return dump(self.recipe) if self.recipe else None

    @property
    def errors(self) -> tuple[Finding, ...]:
        """With any of these, a launch needs `force`."""
        return tuple(finding for finding in self.findings if finding.severity == "error")


def need_no_errors(plans: Sequence[Plan]) -> None:
    if errors := list(dict.fromkeys(error for plan in plans for error in plan.errors)):
        lines = "".join(f"\n  {error.file}:{error.line}: {error.message}" for error in errors)
        raise ActionFailed(
            f"The chosen jobs have {count(len(errors), 'error')}. Mend that, or launch with --force.{lines}"
        )


def summary(plans: Sequence[Plan]) -> str:
    """`3 jobs, 7 points, 14 nodes, 56 GPUs: at most 224 GPU hours.`"""
    points = sum(len(plan.task.concs) for plan in plans if not plan.task.evaluate)
    sizes = {"job": len(plans), "point": points}
    sizes |= {"node": sum(plan.nodes for plan in plans), "GPU": sum(plan.gpus for plan in plans)}
    hours = [plan.gpu_hours for plan in plans if plan.gpu_hours]
    cost = f"at most {round(sum(hours), 1):,g} GPU hours"
    if not hours:
        cost = "no time limit is known, so the cost is open"
    elif len(hours) < len(plans):
        cost += f", plus {count(len(plans) - len(hours), 'job')} with no known time limit"
    text = f"{', '.join(count(number, noun) for noun, number in sizes.items() if number)}: {cost}."
    if plans and plans[0].fail_fast:
        text += " The first failure cancels the rest, but only while sweeptop is watching."
    return text


def launch_clusters(settings: Settings) -> list[str]:
    return [name for name, cluster in settings.clusters.items() if cluster.launch]


def choose_cluster(settings: Settings, runner: str, named: str | None = None) -> str:
    """The one named, else the first that lists this runner label, else the only one."""
    able = launch_clusters(settings)
    if named is not None and named not in settings.clusters:
        hint = (
            did_you_mean(named, settings.clusters) or f" They have: {', '.join(settings.clusters) or 'none'}."
        )
        raise SweeptopError(f"The settings have no cluster '{named}'.{hint}")
    if named is not None and named not in able:
        raise SweeptopError(
            f"The cluster '{named}' has no `launch:` in the settings. Add one to launch there."
        )
    if not able:
        raise SweeptopError("No cluster in the settings has a `launch:` section. Run `sweeptop init`.")
    listing = [name for name in able if runner.lower() in map(str.lower, settings.clusters[name].runners)]
    if named or listing or len(able) == 1:
        return named or (listing or able)[0]
    raise SweeptopError(
        f"No cluster lists '{runner}' under `runners:`. Add it to one, "
        f"or choose with --cluster: {', '.join(able)}."
    )


def select(
    catalog: Catalog, key: str, jobs: Sequence[int] = (), concs: Sequence[int] = (), *, evaluate: bool = False
) -> list[Selection]:
    """The jobs of a key with these indexes, narrowed to these concurrencies.

    Nothing given means all, or for evals those that upstream would pick.
    """
    config = catalog.key(key)
    if config.problem:
        raise config.problem
    if not config.jobs:
        raise SweeptopError(f"{key} expands to no jobs.")
    if strays := [index for index in jobs if not 0 <= index < len(config.jobs)]:
        raise SweeptopError(f"{key} has no job {strays[0]}: its jobs count from 0 to {len(config.jobs) - 1}.")
    if evaluate and not (jobs or concs) and not (jobs := [job.index for job in eval_jobs(config.jobs)]):
        raise SweeptopError(f"Upstream runs no eval for {key}. Choose a job with --job.")
    chosen = [config.jobs[index] for index in dict.fromkeys(jobs)] or config.jobs
    if not concs:
        return [Selection(job) for job in chosen]
    offered = {job: tuple(dict.fromkeys((*job.concurrencies, *catalog.points(job)))) for job in chosen}
    known = sorted({conc for each in offered.values() for conc in each})
    if strays := [conc for conc in concs if conc not in known]:
        raise SweeptopError(
            f"No chosen job of {key} has concurrency {strays[0]}. They have: {', '.join(map(str, known))}."
        )
    selections = [Selection(job, tuple(c for c in each if c in concs)) for job, each in offered.items()]
    return [selection for selection in selections if selection.concs]


def plan_launch(
    catalog: Catalog,
    settings: Settings,
    selections: Sequence[Selection],
    *,
    cluster: str | None = None,
    changes: Changes = NO_CHANGES,
) -> list[Plan]:
    """A plan for each selection. Raises `SweeptopError` for what no `force` can mend. This runs git."""
    from tui.checks.run import findings_for_jobs

    planner = _Planner(settings, catalog, changes)
    findings = findings_for_jobs(catalog, [selection.job for selection in selections], settings.checks)
    commit, dirty = catalog.revision()
    plans = []
    for job, concs in selections:
        name = choose_cluster(settings, str(job.row["runner"]), cluster)
        whole = replace(task_of(catalog, job, evaluate=changes.evaluate), commit=commit, dirty=dirty)
        # A launcher runs what the recipe lists; a recipe of our own can follow the master.
        by_launcher = planner.launch(name).method == "runner"
        points = catalog.points(job) if by_launcher else job.concurrencies
        try:
            task = changed(narrowed(whole, concs or points), changes)
        except SweeptopError as error:
            which = f"Job {job.index} ({job.label}): " if len(selections) > 1 else ""
            raise SweeptopError(f"{which}{error}") from None
        as_in_ci = (
            task.recipe == whole.recipe and task.concs == points and not (task.time_limit or task.exclude)
        )
        own = tuple(finding for finding in findings if (job.key, job.index) in finding.jobs)
        notes = list(_job_notes(catalog, job, task))
        own_recipe = not (by_launcher and as_in_ci and job.multinode)
        plans.append(planner.plan(name, task, notes, findings=own, own_recipe=own_recipe))
    return plans


def unpassed(run: Run) -> tuple[int, ...]:
    """The points that a re-run of the failures takes. An eval passes or fails as a whole."""
    if run.task and (run.task.evaluate or not run.points):
        return () if run.state == "passed" else run.task.concs
    return tuple(point.conc for point in run.points if point.state != "passed")


def plan_rerun(
    run: Run,
    settings: Settings,
    catalog: Catalog | None,
    *,
    failed_only: bool = True,
    changes: Changes = NO_CHANGES,
    cluster: str | None = None,
) -> Plan:
    """From the recipe that `run` ran, with its changes. Only a launcher needs the checkout."""
    if run.task is None:
        raise SweeptopError(f"Run {run.id} was started elsewhere. Confirm its config key before a re-run.")
    concs = unpassed(run) if failed_only else tuple(point.conc for point in run.points) or run.task.concs
    if not concs:
        raise SweeptopError(f"Every point of run {run.id} passed, so there is nothing to re-run.")
    name = choose_cluster(settings, "", cluster or run.cluster)
    planner = _Planner(settings, catalog, changes)
    job = catalog and _same_job(catalog, run.task)
    now = task_of(catalog, job, evaluate=run.task.evaluate) if catalog and job else None
    task = with_secrets(run.task, now)
    notes = [f"Run {run.id} has not ended: cancel it, or its remaining points may run twice."] * run.live
    if now and now.recipe and task.recipe is None:
        task = replace(task, recipe=now.recipe, recipe_name=now.recipe_name, recipe_file=now.recipe_file)
    elif now and now.recipe and _edited_since(task, now):
        notes.append(
            "The checkout's recipe has changed since. This uses the one that ran; launch to use the new."
        )
    if planner.launch(name).method == "runner":
        if catalog is None:
            raise SweeptopError("A launcher needs a copy of the checkout. Name it with --repo.")
        commit, dirty = catalog.revision()
        task = replace(task, checkout=str(catalog.root), commit=commit, dirty=dirty)
    inherited = tuple(replace(change, inherited=True) for change in task.changes)
    task = replace(task, changes=inherited, evaluate=task.evaluate or changes.evaluate)
    return planner.plan(name, changed(narrowed(task, concs), changes), notes, previous=run.id)


class _Planner:
    """What the plans of one preview share."""

    def __init__(self, settings: Settings, catalog: Catalog | None, changes: Changes) -> None:
        self._settings = settings
        self._catalog = catalog
        self._fail_fast = changes.fail_fast
        self._taken = set().union(*Store().listing())

    def launch(self, cluster: str) -> Launch:
        launch = self._settings.clusters[cluster].launch
        assert launch, "choose_cluster gives no other"
        return launch

    def plan(
        self,
        cluster: str,
        task: Task,
        notes: list[str],
        *,
        findings: tuple[Finding, ...] = (),
        previous: str | None = None,
        own_recipe: bool = True,
    ) -> Plan:
        launch, run_id = self.launch(cluster), self._new_id()
        # It ends in a digit because one launcher takes its port from the last character.
        tag = run_id + _random(_LETTERS + _DIGITS, 3) + _random(_DIGITS, 1)
        script = _script_text(launch.script) if launch.method == "script" and launch.script else ""
        order = Order(task, tag, self._settings.clusters[cluster], launch, script, own_recipe)
        _need_recipe(order)
        submission = order.submission("~")
        _need_plain_text(submission.argv, submission.env, task)
        notes = [*notes, *self._workspace_notes(order)]
        return Plan(
            id=run_id,
            cluster=cluster,
            task=without_secrets(task),
            command=redact(shlex.join(submission.argv)),
            env=masked({name: value for name, value in submission.env.items() if not is_secret(name)}),
            secrets=tuple(secrets_for(submission.env)),
            recipe=masked(order.recipe()),
            time_limit=self._time_limit(order, notes),
            notes=tuple(notes),
            findings=findings,
            previous=previous,
            fail_fast=self._fail_fast,
            order=order,
        )

    def _new_id(self) -> str:
        while (run_id := _random(_LETTERS, 1) + _random(_LETTERS + _DIGITS, 3)) in self._taken:
            pass
        self._taken.add(run_id)
        return run_id

    def _time_limit(self, order: Order, notes: list[str]) -> int | None:
        if order.task.time_limit or order.cluster.scheduler == "none":
            return order.task.time_limit
        if order.launch.method == "script":
            return parse_time_limit(order.sbatch_option("--time", "-t") or "")
        if written := value_at(order.task.recipe, ("slurm", "time_limit")):
            return parse_time_limit(str(written))
        if order.launch.method != "runner" or self._catalog is None:
            return None
        limits = _LIMIT_IN_LAUNCHER.findall(self._catalog.text(launcher_of(order.launch)) or "")
        if longest := max((parse_time_limit(text) or 0 for text in limits), default=0):
            notes.append(f"The cost assumes {slurm_time(longest)}, the longest time limit in the launcher.")
        return longest or None

    def _workspace_notes(self, order: Order) -> Iterator[str]:
        task = order.task
        if order.launch.method != "runner":
            return
        checkout = Path(task.checkout)
        if not (checkout / launcher_of(order.launch)).is_file():
            yield f"The checkout has no {launcher_of(order.launch)}, so this cannot be launched."
        if is_agentic(task.row) and (empty := workspace.empty_submodules(checkout)):
            yield f"Agentic jobs need {', '.join(empty)}, which is empty: run `git submodule update --init`."
        if task.recipe is None and (task.time_limit or task.exclude) and order.cluster.scheduler == "slurm":
            yield "The time limit and excluded nodes go in variables. A launcher may ignore them."


def _random(alphabet: str, length: int) -> str:
    return "".join(secrets.choice(alphabet) for _ in range(length))


def _job_notes(catalog: Catalog, job: Job, task: Task) -> Iterator[str]:
    reference = reference_of(catalog, job, evaluate=task.evaluate)
    if len(reference.recipes) > 1:
        raise SweeptopError(
            f"{reference.written} names {len(reference.recipes)} variants, and a run is one. "
            f"Add a selector in {job.file}:{job.line}, such as :{reference.recipes[0].selector}."
        )
    if task.recipe is None and reference.status not in (Found.SCRIPT, Found.HERE):
        yield f"The job gets no copy of its recipe {reference.written}: {reference.note}"
    topology = catalog.topology(job)
    if topology.nodes is None or topology.gpus is None:
        yield "Nodes and GPUs are estimated: neither the master nor a recipe gives them."
    if sorted(catalog.points(job)) != sorted(job.concurrencies):
        recipe, master, ours = (
            ", ".join(map(str, concs)) for concs in (catalog.points(job), job.concurrencies, task.concs)
        )
        yield f"The recipe lists concurrency {recipe} and the master {master}. This runs {ours}."


def _need_recipe(order: Order) -> None:
    task, method = order.task, order.launch.method
    written = additional_settings(task.row).get("CONFIG_FILE")
    if task.recipe is None and method == "srtctl" and not written:
        raise SweeptopError(
            f"Job {task.job} of {task.key} has no srt-slurm recipe, so srtctl cannot run it. "
            "Use a cluster whose method is `runner` or `script`."
        )
    is_narrowed = is_multinode(task.row) and list(task.concs) != task.row["conc"]
    for_launcher = method == "runner" and is_narrowed and not is_agentic(task.row) and "/" in (written or "")
    if task.recipe is None and (method == "srtctl" or for_launcher):
        raise SweeptopError(
            f"Job {task.job} of {task.key} needs a copy of its recipe {written}, which cannot be read. If it "
            "lives in srt-slurm, set `srt-slurm: {path: ..., ref: ...}`; otherwise `sweeptop check` says why."
        )


def _need_plain_text(argv: Sequence[str], env: dict[str, str], task: Task) -> None:
    if any("\0" in word for word in (*argv, *env.values())):
        raise SweeptopError("A value holds a NUL character, which no program can be given. Remove it.")
    if strays := [name for name in env if not VARIABLE.fullmatch(name)]:
        raise SweeptopError(f"'{strays[0]}' is not the name of a variable. Use letters, digits and _ only.")
    values = (*leaves(task.recipe), *leaves(env))
    if hidden := [dotted(steps) for steps, value in values if HIDDEN in str(value)]:
        raise SweeptopError(
            f"{hidden[0]} held a secret, which no record keeps. Set it again for this attempt."
        )


def _script_text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_SCRIPT_BYTES + 1)
    except OSError as error:
        raise SweeptopError(
            f"The script {path} cannot be read: {error.strerror}. Correct `script:` in the settings."
        ) from error
    if len(data) > MAX_SCRIPT_BYTES:
        raise SweeptopError(f"The script {path} is larger than the limit of {MAX_SCRIPT_BYTES // 10**6} MB.")
    text = decode(data).lstrip("\n")
    return text if text.startswith("#!") else f"#!/bin/bash\n{text}"


def _same_job(catalog: Catalog, task: Task) -> Job | None:
    """The job at the task's index, unless the key has been reshaped since."""
    jobs = catalog.keys[task.key].jobs if task.key in catalog.keys else ()
    job = jobs[task.job] if task.job < len(jobs) else None
    named = additional_settings(task.row).get("CONFIG_FILE")
    return job if job and job.shape == task.label and job.variables.get("CONFIG_FILE") == named else None


def _edited_since(ran: Task, now: Task) -> bool:
    before, after = dict(leaves(ran.recipe)), dict(leaves(narrowed(now, ran.concs).recipe))
    differing = (dotted(steps) for steps in before | after if before.get(steps) != after.get(steps))
    return any(not path.startswith(tuple(change.path for change in ran.changes)) for path in differing)
