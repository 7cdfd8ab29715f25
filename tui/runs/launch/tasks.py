"""Makes a task of a job in the checkout, and narrows and changes it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from msgspec.structs import replace

from tui import yamlfile
from tui.catalog.catalog import SRT_PREFIX, Catalog
from tui.catalog.hardware import gpu_named_in
from tui.catalog.masters.evals import as_eval
from tui.catalog.masters.keys import Job
from tui.catalog.recipes.recipe import CONCURRENCIES, Recipe, dump
from tui.catalog.recipes.topology import Topology
from tui.catalog.recipes.values import concurrencies, split_selector
from tui.diagnosis.model import Gpus
from tui.diagnosis.results.evals import read_thresholds
from tui.errors import SweeptopError
from tui.runs.launch import changes as edit
from tui.runs.launch.environment import is_multinode, task_environment, with_variable
from tui.runs.model import AppliedChange, Task
from tui.secrets import HIDDEN

TIME_LIMIT, EXCLUDED_NODES = "time limit", "excluded nodes"  # the paths of their changes
POINTS_VARIABLES = ("CONC", "CONC_LIST")
_NODE_LIST = re.compile(r"\w(?:[\w.,-]|\[\d+(?:[,-]\d+)*\])*", re.ASCII)
_VARIANT_CONC = ("benchmark", "env", "CONC")
_CONTAINER_SETTINGS = (("model", "container"), ("identity", "container", "image"))
# What a person may look for in a fragment, and the variable that it comes from.
_BOUND_SETTINGS = {
    "model.container": "IMAGE",
    "model.path": "MODEL",
    "model.precision": "PRECISION",
    "benchmark.concurrencies": "CONC_LIST or CONC",
    "benchmark.isl": "ISL",
    "benchmark.osl": "OSL",
}
_FIXED_VARIABLES = ("RUNNER_NAME", "GITHUB_WORKSPACE", "CONFIG_FILE", "SRT_RECIPE", "EVAL_SRT_RECIPE")
_USUAL_GPUS_PER_NODE = 8


@dataclass(frozen=True)
class LaunchOptions:
    """The changes of one launch, as a person typed them. None of them touches the checkout."""

    values: tuple[str, ...] = ()  # PATH=VALUE in the recipe, or NAME=VALUE for a variable
    time_limit: str = ""  # such as 90, 4:00:00 or 1h30m
    exclude: str = ""  # nodes, such as n1,n[4-6]
    evaluate: bool = False  # run the accuracy job in place of the benchmark
    fail_fast: bool = False
    trials: tuple[str, ...] = ()  # PATH=VALUE,VALUE,... with a trial for each combination


def task_of(catalog: Catalog, job: Job, *, evaluate: bool = False) -> Task:
    """The whole job, unchanged."""
    recipe = catalog.reference(job, evaluate=evaluate).recipe
    if recipe and all(recipe.get(section) is None for section in ("backend", "resources", "roles")):
        recipe = None  # llm-d's files are no srt-slurm recipes
    nodes, gpus = _size(catalog.topology(job), job.row)
    row = catalog.row(job)
    return Task(
        key=job.key,
        job=job.index,
        label=job.shape,
        scenario=job.scenario,
        row=yamlfile.plain_copy(row),
        concs=job.concurrencies,
        nodes=row.get("node-count") or nodes,
        gpus=gpus,
        recipe_name=recipe.name if recipe else None,
        recipe_file=recipe.file if recipe and not recipe.file.startswith(SRT_PREFIX) else None,
        recipe=recipe.resolved() if recipe else None,
        fragment=bool(recipe and recipe.fragment),
        exports=catalog.layout.job_variables(as_eval(job).row if evaluate else job.row),
        evaluate=evaluate,
        thresholds=read_thresholds(catalog.root, str(job.row.get("model-prefix"))) if evaluate else {},
        checkout=str(catalog.root),
    )


def recipe_of(task: Task) -> Recipe | None:
    """The recipe as it ran, fit to diff. Its lines are those of `dump(task.recipe)`."""
    if not task.recipe:
        return None
    file, selector = split_selector(task.recipe_name or "")
    return Recipe(file, selector, yamlfile.parse(dump(task.recipe).encode(), file).value)


def narrowed(task: Task, concs: Sequence[int]) -> Task:
    """A copy of the task that runs only `concs`. Where its recipe names points, it names just these."""
    concs = tuple(concs)
    if task.recipe is None:
        return replace(task, concs=concs)
    recipe = yamlfile.plain_copy(task.recipe)
    listed = edit.value_at(recipe, CONCURRENCIES)
    is_sa_bench = edit.value_at(recipe, ("benchmark", "type")) == "sa-bench"  # which ignores CONC_LIST
    if (is_sa_bench or listed) and (concurrencies(listed) != concs or isinstance(listed, int)):
        edit.put(recipe, CONCURRENCIES, "x".join(map(str, concs)) if isinstance(listed, str) else list(concs))
    own_point = edit.value_at(recipe, _VARIANT_CONC)
    if own_point is not None and not is_multinode(task.row) and str(own_point) != str(concs[0]):
        edit.put(recipe, _VARIANT_CONC, str(concs[0]))
    return replace(task, concs=concs, recipe=recipe)


def changed(task: Task, changes: LaunchOptions) -> Task:
    """A copy of the task with the changes made, and listed after those that it had."""
    by_path: dict[str, AppliedChange] = {}
    for assignment in changes.values:
        task, applied = _assigned(task, assignment)
        for change in applied:  # of two values for one setting, the later counts
            by_path[change.path] = replace(change, before=by_path.get(change.path, change).before)
    # Two secrets look alike, whatever they are.
    made = [each for each in by_path.values() if each.before != each.after or HIDDEN in (each.after or "")]
    if changes.time_limit.strip():
        seconds = edit.parse_time_limit(changes.time_limit)
        if not seconds:
            raise SweeptopError(f"'{changes.time_limit}' is not a time limit. Write 90, 4:00:00 or 1h30m.")
        before = edit.slurm_time(task.time_limit) if task.time_limit else None
        made.append(AppliedChange(TIME_LIMIT, before, edit.slurm_time(seconds)))
        task = replace(task, time_limit=seconds)
    if nodes := re.sub(r"[\s,]+", ",", changes.exclude).strip(","):
        if not _NODE_LIST.fullmatch(nodes):
            raise SweeptopError(f"'{changes.exclude}' is not a list of nodes. Write node07,node[11-13].")
        exclude = f"{task.exclude},{nodes}".strip(",")
        made.append(AppliedChange(EXCLUDED_NODES, task.exclude or None, exclude))
        task = replace(task, exclude=exclude)
    earlier = tuple(change for change in task.changes if all(change.path != new.path for new in made))
    return replace(task, changes=(*earlier, *made))


def without_secrets(task: Task) -> Task:
    """The task as it may be stored and shown."""
    masked = edit.masked
    return replace(task, row=masked(task.row), recipe=masked(task.recipe), variables=masked(task.variables))


def with_secrets(stored: Task, now: Task | None) -> Task:
    """Gives a stored task its secrets back, from the checkout's job or from our environment."""

    def restored(value: Any, current: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: restored(item, edit.value_at(current, [key]), key) for key, item in value.items()}
        if HIDDEN in str(value) and edit.masked(current, name) == value:
            return current
        return os.environ.get(name, value) if value == HIDDEN else value

    return replace(
        stored,
        row=restored(stored.row, now and now.row),
        recipe=restored(stored.recipe, now and now.recipe),
        variables=restored(stored.variables, None),
    )


def _assigned(task: Task, assignment: str) -> tuple[Task, list[AppliedChange]]:
    """Applies one `PATH=VALUE` to the recipe, to the job's variables, or to both where both have the name."""
    if assignment != assignment.encode(errors="replace").decode():
        raise SweeptopError(f"{assignment!a} is not UTF-8 text.")
    path, value = edit.split_assignment(assignment)
    if path in POINTS_VARIABLES:  # either name means the points, of which a job has only one variable
        return _with_variable(task, _points_variable(task), value)
    if task.recipe is None:
        return _with_variable(task, path, value)
    if task.fragment and (variable := _BOUND_SETTINGS.get(path.removeprefix("+"))):
        raise SweeptopError(f"The launcher sets {path} from the variable {variable}. Change that instead.")
    if not edit.names_a_variable(path):
        return _with_value(task, path, value)
    if not any(steps[-1:] == (path,) for steps, _ in edit.leaves(task.recipe)):
        return _with_variable(task, path, value)
    # The recipe's variable would beat the job's own.
    task, in_recipe = _with_value(task, path, value)
    if path not in task_environment(task, "", task.variables):
        return task, in_recipe
    task, in_job = _with_variable(task, path, value)
    return task, in_recipe + in_job


def _points_variable(task: Task) -> str:
    return "CONC_LIST" if is_multinode(task.row) else "CONC"


def _with_variable(task: Task, path: str, value: str) -> tuple[Task, list[AppliedChange]]:
    change = edit.set_variable(task_environment(task, "", task.variables), path, value)
    name = change.path
    if name in _FIXED_VARIABLES or name.startswith("SWEEPTOP_"):
        raise SweeptopError(
            f"{name} cannot be changed: sweeptop relies on it to find the run's jobs and files."
        )
    if name == _points_variable(task):
        return narrowed(task, _points(value, single=name == "CONC")), [change]
    task = replace(task, variables={**task.variables, name: value}, row=with_variable(task.row, name, value))
    if name == "IMAGE":
        task, in_recipe = _with_container(task, value)
        return task, [change, *in_recipe]
    return _resized(task), [change]


def _with_container(task: Task, image: str) -> tuple[Task, list[AppliedChange]]:
    """srtctl runs the recipe's container, whatever IMAGE says. A fragment has none, and gets IMAGE."""
    if not image.strip():
        raise SweeptopError("IMAGE cannot be empty.")
    made = []
    for steps in _CONTAINER_SETTINGS:
        if edit.value_at(task.recipe, steps) is not None:
            task, applied = _with_value(task, edit.dotted(steps), image)
            made += applied
    return task, made


def _with_value(task: Task, path: str, value: str) -> tuple[Task, list[AppliedChange]]:
    recipe = yamlfile.plain_copy(task.recipe)
    change = edit.set_value(recipe, path, value)
    task = replace(task, recipe=recipe)
    if change.path.startswith(edit.dotted(CONCURRENCIES)):
        task = narrowed(task, _points(edit.value_at(recipe, CONCURRENCIES), single=False))
    elif change.path == edit.dotted(_VARIANT_CONC) and not is_multinode(task.row):
        task = narrowed(task, _points(value, single=True))
    now = recipe_of(task)
    if now and now.topology.gpus:
        nodes, gpus = _size(now.topology, task.row)
        task = replace(task, nodes=nodes, gpus=gpus)
    elif now and now.topology.nodes and change.path.endswith(".nodes"):
        task = replace(task, nodes=now.topology.nodes)
    return task, [change]


def _resized(task: Task) -> Task:
    """Follows the variables that size a job: a single node's GPUs, and the workers of a fragment."""
    gpu_count = task_environment(task, "", task.variables).get("GPU_COUNT", "")
    if gpu_count.isdecimal():
        return replace(task, gpus=Gpus(int(gpu_count)))
    blocks = [task.row.get(role, {}) for role in ("prefill", "decode")]
    if not all("gpus-per-worker" in block for block in blocks):
        return task
    prefill, decode = (block["gpus-per-worker"] * block.get("num-worker", 1) for block in blocks)
    return replace(task, gpus=Gpus(prefill + decode, prefill, decode) if decode else Gpus(prefill))


def _points(value: object, *, single: bool) -> tuple[int, ...]:
    concs = concurrencies(value)
    if not concs or min(concs) < 1 or (single and len(concs) > 1):
        raise SweeptopError(f"'{value}' is not {'one concurrency' if single else 'a list of concurrencies'}.")
    return tuple(dict.fromkeys(concs))


def _size(topology: Topology, row: dict[str, Any]) -> tuple[int, Gpus]:
    """Nodes and GPUs, estimated where neither recipe nor master says."""
    by_role = {
        each.role: each.gpus or (each.workers or 1) * max(each.tp or 1, each.ep) for each in topology.roles
    }
    gpu = gpu_named_in(str(row.get("runner")))
    per_node = gpu.per_node if gpu else _USUAL_GPUS_PER_NODE
    nodes = topology.nodes or sum(ceil(gpus / per_node) for gpus in by_role.values())
    return nodes, Gpus(sum(by_role.values()), by_role.get("prefill", 0), by_role.get("decode", 0))
