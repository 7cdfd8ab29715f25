"""The patch that keeps what runs or trials were launched with."""

from collections.abc import Iterator, Sequence
from typing import Any

from tui.catalog.catalog import SRT_PREFIX, Catalog
from tui.catalog.masters.keys import Job
from tui.catalog.recipes.recipe import CONCURRENCIES, Recipe
from tui.errors import SweeptopError
from tui.runs.launch.changes import dotted, leaves, put, value_at
from tui.runs.model import AppliedChange, Task
from tui.runs.patches import edits
from tui.runs.patches.draft import Draft
from tui.runs.patches.image import write_image
from tui.runs.patches.patch import Edit
from tui.runs.reports.identity import shape_of
from tui.runs.run import Run
from tui.runs.sweeps import Sweep
from tui.secrets import HIDDEN
from tui.yamlfile import KeyPath


def runs_to_keep(source: Sweep | Run) -> list[Run]:
    """The run, or of a sweep the attempts that passed and count on its curve."""
    if isinstance(source, Run):
        return [source]
    passed = {each.run.id for each in source.points if each.state == "passed"}
    runs = [run for run in source.runs if run.id in passed]
    if not any(run.changes for run in runs) and any(run.changes for run in source.runs):
        raise SweeptopError(
            f"The runs of {source.id} that have changes did not pass, or are trials that are not kept. "
            "Name one of them, or keep a trial."
        )
    return runs


def kept_changes(catalog: Catalog, runs: Sequence[Run]) -> Edit:
    """The runs' changes, made in the checkout as it is now. Of several runs, the last one wins."""
    tasks = [run.task for run in runs if run.task and run.task.changes]
    if not tasks:
        raise SweeptopError("This was launched as the checkout has it, so there is no change to keep.")
    draft = Draft(catalog)
    jobs: list[Job] = []
    notes: list[str] = []
    kept: dict[str, dict[str, None]] = {}
    images = {task.key: each.after for task in tasks for each in task.changes if each.path == "IMAGE"}
    for name, image in images.items():
        if image:
            notes += write_image(draft, catalog.key(name), image)
            jobs += catalog.key(name).jobs
            kept[f"Update the image to {image}"] = {}
    for task in tasks:
        job = _job_now(catalog, task)
        jobs.append(job)
        paths = {change.path for change in task.changes}
        for change in task.changes:
            is_container = change.path.startswith(("model.container", "identity.container"))
            if change.path == "IMAGE" or (is_container and "IMAGE" in paths):
                continue  # the image's own edit covers them
            if problem := _write_change(draft, job, task, change):
                notes.append(f"{change.path} is not in the patch: {problem}.")
            else:
                what = (
                    f"Remove {change.path}"
                    if change.after is None
                    else f"Set {change.path} to {change.after}"
                )
                kept.setdefault(what, {})[job.label] = None
    sentences = (f"{what} for {', '.join(labels)}" if labels else what for what, labels in kept.items())
    return Edit(draft, "; ".join(sentences), jobs, list(dict.fromkeys(notes)))


def _job_now(catalog: Catalog, task: Task) -> Job:
    """The task's job in the checkout, where its number may have changed since the launch."""

    def fits(job: Job) -> bool:
        recipe = catalog.reference(job, evaluate=task.evaluate).recipe
        if recipe and task.recipe_name:
            same_job = recipe.name == task.recipe_name
        else:
            # A changed variable may have given the task another shape than its job's.
            same_job = shape_of(job.row) == shape_of(task.row) or (
                bool(task.variables) and job.index == task.job
            )
        return same_job and job.scenario == task.scenario

    fitting = [job for job in catalog.key(task.key).jobs if fits(job)]
    if not fitting:
        raise SweeptopError(
            f"{task.key} no longer has the job {task.label} {task.scenario} in {catalog.root}."
        )
    return max(
        fitting, key=lambda job: (not set(task.concs).isdisjoint(job.concurrencies), job.index == task.job)
    )


def _write_change(draft: Draft, job: Job, task: Task, change: AppliedChange) -> str | None:
    """Makes one change in the draft, or says why it cannot be made."""
    entry = (job.key, *job.entry.path)
    if HIDDEN in (change.after or ""):
        return "a secret belongs in no file"
    if change.path in ("CONC", "CONC_LIST", dotted(CONCURRENCIES)):
        return "to add a point, clone the job"
    if change.path in task.variables:
        if edits.write_variable(draft, job, entry, change.path, task.variables[change.path]):
            return None
        return "the master has no place for a single-node job's variable"
    recipe = draft.before.reference(job, evaluate=task.evaluate).recipe
    if recipe is None:
        return "it was for that attempt only"
    before = edits.read_recipes(draft, recipe.file).select(recipe.selector)[0] if _is_here(recipe) else recipe
    wanted = before.resolved()
    path = next((each for each in _paths(task.recipe, wanted) if dotted(each) == change.path), None)
    if path is None:
        is_done = change.after is None and "." in change.path
        return None if is_done else "it was for that attempt only"
    if not _is_here(recipe):
        return "the recipe is in srt-slurm, not in this checkout"
    put(wanted, path, value_at(task.recipe, path))
    edits.write_recipe(draft, recipe.file, recipe.selector, edits.without_supplied_sizes(job, recipe, wanted))
    edits.follow_recipe(draft, job, entry, recipe, edits.with_settings(recipe, wanted))
    return None


def _is_here(recipe: Recipe) -> bool:
    return not recipe.file.startswith(SRT_PREFIX)


def _paths(*recipes: dict[str, Any] | None) -> Iterator[KeyPath]:
    """Every section, value and item of a list. A change's path is only text, and keys may hold dots."""
    for recipe in recipes:
        for path, value in leaves(recipe):
            yield from (path[:length] for length in range(1, len(path) + 1))
            if isinstance(value, list):
                yield from ((*path, index) for index in range(len(value)))
