"""`sweeptop expand` and `sweeptop diff`, and how other commands open a checkout."""

import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tui.catalog.catalog import SRT_PREFIX, Catalog
from tui.catalog.master import ConfigKey
from tui.catalog.recipe import split_selector
from tui.catalog.reference import Status, select
from tui.cli.common import Options, print_json, print_table, say, shared_options
from tui.errors import SweeptopError
from tui.text import count, did_you_mean, shown

if TYPE_CHECKING:
    from tui.catalog.diff import Diff
    from tui.catalog.siblings import Subject

_SCOPES = ("family", "peers", "key", "directory")
_ABSENT = "–"


def open_catalog(options: Options) -> Catalog:
    return Catalog.open(options.repo, options.settings.srt_slurm)


def complete_keys(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """For `shell_complete=` on an argument that is a config key."""
    options = Options(repo_option=ctx.params.get("repo"), settings_option=ctx.params.get("settings"))
    try:
        keys = Catalog.open(options.repo).keys
    except SweeptopError:
        return []
    return [name for name in keys if name.startswith(typed) and name.isprintable()]


@click.command()
@click.argument("globs", metavar="[KEY_GLOB]...", nargs=-1, shell_complete=complete_keys)
@shared_options
def expand(options: Options, globs: tuple[str, ...]) -> None:
    """List the jobs of config keys, as upstream's generator makes them."""
    catalog = open_catalog(options)
    if not catalog.config_directory:
        raise SweeptopError(f"{catalog.root} holds recipes, but no master config to expand.")
    keys = catalog.matching(globs) if globs else list(catalog.keys.values())
    sound = [key for key in keys if not key.problem]
    if options.as_json:
        print_json({key.name: [job.row for job in key.jobs] for key in sound})
    else:
        _print_keys(catalog, sound, everything=not globs)
    problems = [*(() if globs else catalog.master_problems), *(key.problem for key in keys if key.problem)]
    for problem in dict.fromkeys(problems):
        say(f"sweeptop: {problem}", err=True)
    if problems:
        raise SystemExit(1)


def _print_keys(catalog: Catalog, keys: list[ConfigKey], *, everything: bool) -> None:
    """Of all keys, a line each, which needs no recipe; of chosen keys, a line for each job."""
    jobs = [job for key in keys for job in key.jobs]
    total = f"{count(len(keys), 'key')}, {count(len(jobs), 'job')}"
    if everything:
        rows = [["KEY", "RUNNER", "JOBS", "SCENARIOS"]]
        for key in keys:
            scenarios = " ".join(dict.fromkeys(job.scenario for job in key.jobs))
            rows.append([key.name, key.field("runner"), str(len(key.jobs)), scenarios])
        print_table(rows)
        for old in catalog.legacy_submissions if not catalog.layout.multinode else ():
            say(f"\n{old.file}:{old.line}  {old.model or ''} {old.label}\n  " + "\n  ".join(old.words))
        say(f"\n{total}. Name keys, or '*', to see each job.")
        return
    for key in keys:
        say(f"{key.name}  {key.file}:{key.line}  runner {key.field('runner')}")
        rows = [["  JOB", "WORKERS", "SCENARIO", "GPUS", "NODES", "CONCURRENCY", "RUNS"]]
        for job in key.jobs:
            topology, reference = catalog.topology(job), catalog.reference(job)
            runs = reference.written or reference.file or "a script that is not in this checkout"
            if reference.status is Status.EXTERNAL:
                runs += " (external, unchecked)"
            elif reference.status not in (Status.HERE, Status.SCRIPT):
                runs += f" ({reference.note})"
            sizes = (str(size or "?") for size in (topology.gpus, topology.nodes))
            points = " ".join(map(str, catalog.points(job)))
            rows.append([f"  {job.index}", job.shape, job.scenario, *sizes, points, runs])
        print_table(rows)
        say()
    say(f"{total}, {count(sum(len(catalog.points(job)) for job in jobs), 'point')}.")


@click.command()
@click.argument("recipe", type=click.Path())
@click.argument("others", metavar="[OTHER]...", type=click.Path(), nargs=-1)
@click.option("--ref", metavar="REF", help="Compare it with itself at a git ref.")
@click.option("--siblings", "scope", type=click.Choice(_SCOPES), help="Which siblings. [default: family]")
@click.option("--roles", is_flag=True, help="Compare its prefill with its decode.")
@shared_options
def diff(
    options: Options, recipe: str, others: tuple[str, ...], ref: str | None, scope: str | None, roles: bool
) -> None:
    """Show a recipe beside its siblings, the odd value first.

    RECIPE is a path to a recipe or a benchmark script; FILE:SELECTOR picks a variant of an override file.
    """
    from tui.catalog import diff as diffs
    from tui.catalog.recipe import Recipe
    from tui.catalog.siblings import Scope

    if sum(map(bool, (others, ref is not None, scope, roles))) > 1:
        raise click.UsageError("Give only one of OTHER, --ref, --siblings and --roles.")
    catalog = _catalog_for(options, recipe)
    subject, *more = _find(catalog, recipe)
    if others:
        result = diffs.compare(
            subject, [*more, *(found for other in others for found in _find(catalog, other))]
        )
    elif ref is not None:
        result = diffs.diff_ref(subject, catalog.at(ref, of=subject.file))
    elif roles:
        if not isinstance(subject, Recipe):
            raise SweeptopError(f"{subject.name} is a script, which has no prefill and decode to compare.")
        result = diffs.diff_roles(subject)
    else:
        result = diffs.diff_siblings(catalog, subject, Scope[scope.upper()] if scope else None)
    if options.as_json:
        print_json(_diff_json(result))
    else:
        _print_diff(result)


def _catalog_for(options: Options, name: str) -> Catalog:
    """The checkout of the options, unless `name` is a file outside it: then that file's own."""
    file = Path(split_selector(name)[0]).expanduser().absolute()
    if not os.path.isfile(file):
        return open_catalog(options)
    named = options.repo_option or options.settings.repo
    if named and file.parent.resolve().is_relative_to(options.repo.resolve()):
        return open_catalog(options)
    return Catalog.around(file, options.settings.srt_slurm)


def _find(catalog: Catalog, name: str) -> "list[Subject]":
    """By a path from here or from the checkout's root, or as a master's CONFIG_FILE names it."""
    path, selector = split_selector(name)
    given = Path(path).expanduser().absolute()
    if os.path.isfile(given):
        folder = given.parent.resolve()
        if not folder.is_relative_to(catalog.root):
            catalog = Catalog.around(given, absolute_names=True)
        path = catalog.name_of(folder / given.name)
    path = os.path.normpath(path)
    if path.endswith(".sh") and (script := catalog.script(path)):
        return [script]
    found = catalog.recipe_file(path)
    reference = select(found, selector) if found else catalog.resolve(name.removeprefix(SRT_PREFIX))
    if reference.recipes:
        return list(reference.recipes)
    if found or reference.status is not Status.EXTERNAL:
        raise SweeptopError(reference.note)
    if os.path.isdir(given):
        raise SweeptopError(f"{name} is a directory. Name one of its recipes; the others are its siblings.")
    hint = did_you_mean(path, catalog.files_in(os.path.dirname(path)))
    raise SweeptopError(f"{name} is not a file, from here or from {catalog.root}.{hint}")


def _diff_json(result: "Diff") -> dict[str, object]:
    rows = [
        {
            "path": [shown(step) for step in row.path],
            "values": [cell.value if cell else None for cell in row.cells],
            "lines": [cell.line if cell else None for cell in row.cells],
            "odd": row.odd,
            "why": row.why,
        }
        for row in result.rows
    ]
    return {"recipes": [column.name for column in result.columns], "rows": rows, "equal": result.equal}


def _print_diff(result: "Diff") -> None:
    say(f"{result.columns[0].name}\n{result.summary}\n")
    if len(result.columns) == 1:
        say("It has no siblings here. Name other recipes after it, or compare it with a git ref: --ref.")
        return
    if not result.rows:
        say("No setting differs.")
        return
    odd = {row.why: row for row in reversed(result.rows) if row.odd}
    for row in reversed(odd.values()):
        say(f"! line {row.line}, {f'{row.section} {row.label}'.strip()}: {row.why}")
    table = [["", *(column.short for column in result.columns)]]
    section = None
    for row in result.rows:
        if row.section != section and (row.section or section):
            table.append([row.section or "top level", *("" for _ in row.cells)])
        section = row.section
        texts = _clipped([cell.text if cell else _ABSENT for cell in row.cells])
        table.append([f"{'!' if row.odd else ' '} {row.label}", *texts])
    if odd:
        say()
    _print_in_bands(table)


def _clipped(texts: list[str], width: int = 32) -> list[str]:
    """Long values lose the start that they all share first, and then their end."""
    if max(map(len, texts)) > width:
        distinct = set(texts) - {_ABSENT}
        shared = (
            next((at for at, each in enumerate(zip(*distinct, strict=False)) if len(set(each)) > 1), 0) - 6
        )
        texts = [f"…{text[shared:]}" if shared > 1 and text != _ABSENT else text for text in texts]
    return [text if len(text) <= width else f"{text[: width - 1]}…" for text in texts]


def _print_in_bands(table: list[list[str]]) -> None:
    """On a terminal, columns that do not fit go into a further table, beside the subject again."""
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else float("inf")
    widths = [max(map(len, column)) + 2 for column in zip(*table, strict=True)]
    bands = [[0, 1, 2]]
    for column in range(3, len(widths)):
        if sum(widths[at] for at in (*bands[-1], column)) > room:
            bands.append([0, 1])
        bands[-1].append(column)
    for band in bands:
        if band is not bands[0]:
            say()
        print_table([[row[at] for at in band] for row in table])
