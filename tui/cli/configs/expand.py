"""`sweeptop expand`: the jobs of config keys."""

from functools import cache
from typing import TYPE_CHECKING

import click

from tui.catalog.masters.index import Masters
from tui.catalog.masters.keys import ConfigKey
from tui.catalog.masters.rows import Row
from tui.catalog.recipes.values import split_selector
from tui.cli.common import Options, print_json, print_table, say, shared_options
from tui.cli.configs.checkout import complete_keys, name_checkout, open_catalog, open_masters, require_masters
from tui.pauses import skip_garbage_collection
from tui.secrets import HIDDEN, is_secret
from tui.text import count

if TYPE_CHECKING:
    from tui.catalog.catalog import Catalog
    from tui.catalog.masters.keys import Job


@click.command()
@click.argument("globs", metavar="[KEY_GLOB]...", nargs=-1, shell_complete=complete_keys)
@shared_options
def expand(options: Options, globs: tuple[str, ...]) -> None:
    """List the jobs of config keys, as upstream's generator does."""
    skip_garbage_collection()
    masters, catalog = _open(options)
    require_masters(masters)
    keys = masters.matching(globs) if globs else list(masters.keys.values())
    sound = [key for key in keys if not key.problem]
    if options.as_json or catalog is None:
        rows = {key.name: [catalog.row(job) if catalog else job.row for job in key.jobs] for key in sound}
        print_json({name: [_without_secrets(row) for row in own] for name, own in rows.items()})
    elif globs:
        _print_jobs(catalog, sound)
    else:
        _print_keys(catalog, sound)
    problems = [key.problem for key in keys if key.problem]
    if not globs:
        problems = [*masters.master_problems, *problems]
    if catalog and catalog.newer:
        say(f"sweeptop: {catalog.newer}", err=True)
    for problem in dict.fromkeys(problems):
        say(f"sweeptop: {problem}", err=True)
    if problems:
        raise SystemExit(1)


def _open(options: Options) -> "tuple[Masters, Catalog | None]":
    """The masters, and the whole catalog unless they alone give the rows."""
    if not options.as_json:
        catalog = open_catalog(options)
        return catalog, catalog
    masters = open_masters(options)
    name_checkout(options, masters.root)
    if not masters.layout.rows.node_count:
        return masters, None
    from tui.catalog.catalog import Catalog

    catalog = Catalog.of(masters, options.settings.srt_slurm)
    return catalog, catalog


def _without_secrets(row: Row) -> Row:
    safe = row | dict.fromkeys(_secret_fields(tuple(row)), HIDDEN)
    for role in ("prefill", "decode"):
        if role in row and (items := row[role].get("additional-settings")):
            safe[role] = row[role] | {"additional-settings": [_without_secret(item) for item in items]}
    return safe


@cache
def _secret_fields(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if is_secret(name)]


def _without_secret(item: object) -> object:
    name, equals, value = (part.strip() for part in str(item).partition("="))
    return f"{name}={HIDDEN}" if equals and is_secret(name) and not value.startswith("$") else item


def _total(keys: list[ConfigKey]) -> str:
    return f"{count(len(keys), 'key')}, {count(sum(len(key.jobs) for key in keys), 'job')}"


def _print_keys(catalog: "Catalog", keys: list[ConfigKey]) -> None:
    """A line for each key, which needs no recipe."""
    rows = [["KEY", "RUNNER", "JOBS", "SCENARIOS"]]
    for key in keys:
        scenarios = " ".join(dict.fromkeys(job.scenario for job in key.jobs))
        rows.append([key.name, key.field("runner"), str(len(key.jobs)), scenarios])
    print_table(rows)
    if not catalog.layout.rows.multinode:
        for old in catalog.legacy_submissions:
            say(f"\n{old.file}:{old.line}  {old.model or ''} {old.label}\n  " + "\n  ".join(old.words))
    say(f"\n{_total(keys)}. Name keys, or '*', to see each job.")


def _print_jobs(catalog: "Catalog", keys: list[ConfigKey]) -> None:
    for key in keys:
        say(f"{key.name}  {key.file}:{key.line}  runner {key.field('runner')}")
        rows = [["  JOB", "WORKERS", "SCENARIO", "GPUS", "NODES", "CONCURRENCY", "RUNS"]]
        for job in key.jobs:
            topology = catalog.topology(job)
            sizes = (str(size or "?") for size in (topology.gpus, topology.nodes))
            points = " ".join(map(str, catalog.points(job)))
            rows.append([f"  {job.index}", job.shape, job.scenario, *sizes, points, _runs(catalog, job)])
        print_table(rows)
        say()
    points_in_all = sum(len(catalog.points(job)) for key in keys for job in key.jobs)
    say(f"{_total(keys)}, {count(points_in_all, 'point')}.")


def _runs(catalog: "Catalog", job: "Job") -> str:
    """The recipe variant or script of a job, or why none is known."""
    from tui.catalog.recipes.reference import ReferenceKind

    reference = catalog.reference(job)
    name = reference.written or reference.file
    if reference.status is ReferenceKind.HERE:
        variant = reference.recipe and reference.recipe.selector
        return f"{split_selector(name or '')[0]}:{variant}" if variant else name or ""
    if reference.status is ReferenceKind.SCRIPT:
        return name or "a script that is not in this checkout"
    short_notes = {
        ReferenceKind.EXTERNAL: "external, unchecked",
        ReferenceKind.NEWER: "unknown to this sweeptop",
    }
    why = short_notes.get(reference.status, reference.note)
    return f"{name} ({why})" if name else why
