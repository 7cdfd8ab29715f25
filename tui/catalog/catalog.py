"""A checkout as one snapshot. Opening reads the masters and `runners.yaml`; the rest comes when asked for."""

import os
import posixpath
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from tui import yamlfile
from tui.catalog import git, layout
from tui.catalog.changelog import Change, Changelog, parse_changelog
from tui.catalog.files import Files, is_yaml
from tui.catalog.legacy import Submission, submissions
from tui.catalog.master import ConfigKey, Job, Master, parse_master
from tui.catalog.recipe import Recipe, RecipeFile, parse_recipes, split_selector
from tui.catalog.reference import Reference, Status, resolve
from tui.catalog.runners import Runners
from tui.catalog.script import Script, parse_script, script_paths
from tui.catalog.source import GitTree, Source, WorkTree
from tui.catalog.topology import Topology
from tui.errors import FileError, SweeptopError
from tui.settings import SrtSlurm
from tui.text import did_you_mean
from tui.yamlfile import Document

SRT_PREFIX = "srt-slurm:"  # stands before the path of a file that is read from the srt-slurm clone
_FILES_TO_SAMPLE = 200

T = TypeVar("T")


class Catalog:
    """Never changes, and may be used from several threads. A file is named by its path in the checkout."""

    def __init__(self, files: Files, srt_slurm: Files | None = None) -> None:
        self._files = files
        self._srt_slurm = srt_slurm
        self._references: dict[str, Reference] = {}
        self.root = files.source.root
        self.ref = files.source.ref  # None for the working tree
        self.config_directory = directory = layout.config_directory(files.source)  # None for a plain folder
        masters = self._masters_in(directory) if directory else []
        runners = self._yaml_file(f"{directory}/runners") if directory else None
        read = files.parsed(runners, yamlfile.parse) if runners else None
        self.masters = tuple(_only(Master, masters))
        self.runners = Runners(
            read if isinstance(read, Document) else Document(runners or "runners.yaml", None)
        )
        configs = [config for master in self.masters for config in master.document.value.values()]
        self.layout = layout.detect(files, directory, configs) if directory else layout.Layout()
        problems = _only(FileError, [*masters, read]) + [
            p for master in self.masters for p in master.problems
        ]
        self.keys: dict[str, ConfigKey] = {}
        for key in self._keys_of(self.masters):
            if (first := self.keys.setdefault(key.name, key)) is not key:
                problem = f"{key.name} is also defined at {first.file}:{first.line}. Keep one"
                problems.append(FileError(key.file, key.line, problem))
        self.master_problems = tuple(problems)  # known at once; `problems` has all

    @classmethod
    def open(cls, directory: Path, srt_slurm: SrtSlurm | None = None) -> "Catalog":
        """`directory` is a checkout or a folder in one, an srt-slurm clone, or any folder of recipes."""
        catalog = cls(Files(WorkTree(layout.find_root(directory))), _clone(srt_slurm))
        if catalog.config_directory is None:
            catalog._need_recipes()
        return catalog

    @classmethod
    def around(
        cls, file: Path, srt_slurm: SrtSlurm | None = None, *, absolute_names: bool = False
    ) -> "Catalog":
        """The checkout that a file is in, or else its folder, whatever else that holds."""
        source = WorkTree(layout.find_root(file.parent))
        return cls(Files(source, os.path.join(source.root, "") if absolute_names else ""), _clone(srt_slurm))

    def at(self, ref: str, *, of: str = "") -> "Catalog":
        """The same checkout at a git ref. Files with unchanged content give the very same recipes.

        If the file `of` is read from the srt-slurm clone, the ref is one of that clone instead.
        """
        if self._srt_slurm and of.startswith(SRT_PREFIX):
            return Catalog(self._files, self._srt_slurm.over(GitTree(self._srt_slurm.source.root, ref)))
        return Catalog(self._files.over(GitTree(self.root, ref)), self._srt_slurm)

    def refreshed(self, changed: Iterable[Path | str]) -> "Catalog":
        """A new snapshot that reads again only the `changed` files and directories."""
        paths = [self.root / path for path in changed]
        return Catalog(self._files.refreshed(paths), self._srt_slurm and self._srt_slurm.refreshed(paths))

    def revision(self) -> git.Revision:
        """The commit, and whether the files differ from it now. This runs git."""
        source = self._files.source
        return git.Revision(source.commit, False) if isinstance(source, GitTree) else git.revision(self.root)

    # Files

    def _locate(self, file: str) -> tuple[Files, str]:
        if self._srt_slurm and file.startswith(SRT_PREFIX):
            return self._srt_slurm, file.removeprefix(SRT_PREFIX)
        return self._files, file.removeprefix(self._files.prefix)

    def name_of(self, path: Path) -> str:
        """The name of a file below the root."""
        return self._files.prefix + path.relative_to(self.root).as_posix()

    def ref_of(self, file: str) -> str | None:
        """The git ref that a file is read at; None for a working tree."""
        return self._locate(file)[0].source.ref

    def text(self, file: str) -> str | None:
        """A file's text, as it is: pass it through `shown` for a screen. None if it cannot be read."""
        files, path = self._locate(file)
        return files.text(path)

    def local_path(self, file: str) -> Path | None:
        """Where an editor finds the file; None for one that is read from a git ref."""
        files, path = self._locate(file)
        return None if files.source.ref else files.source.root / path

    def files_in(self, directory: str, *, below: bool = False) -> list[str]:
        files, path = self._locate(directory)
        return [files.prefix + found for found in (files.source.walk if below else files.source.files)(path)]

    def _yaml_file(self, stem: str) -> str | None:
        beside = self.files_in(posixpath.dirname(stem))
        return next((path for path in beside if is_yaml(path) and posixpath.splitext(path)[0] == stem), None)

    @cached_property
    def problems(self) -> tuple[FileError, ...]:
        """Every file, variant and live key that cannot be read. This loads everything."""
        in_keys = [key.problem for key in self.keys.values() if key.problem and not key.syntax_error]
        changelog = _only(FileError, [self._changelog])
        return (*self.master_problems, *in_keys, *self.recipe_problems, *changelog)

    # Config keys

    def _masters_in(self, directory: str) -> list[Master | FileError | None]:
        return [
            self._files.parsed(path, parse_master)
            for path in layout.masters_in(self._files.source, directory)
        ]

    def _keys_of(self, masters: Iterable[Master]) -> list[ConfigKey]:
        keys = []
        for master in masters:
            found = [
                ConfigKey(n, master, self.layout, self.runners) for n in master.document.value | master.broken
            ]
            keys += sorted(found, key=lambda key: key.line) if master.broken else found
        return keys

    @cached_property
    def deprecated_keys(self) -> tuple[ConfigKey, ...]:
        """The keys of retired masters. Their names repeat, and may be those of live keys."""
        masters = self._masters_in(f"{self.config_directory}/deprecated") if self.config_directory else []
        return tuple(self._keys_of(_only(Master, masters)))

    def key(self, name: str) -> ConfigKey:
        """A live key, or an error that says why there is none."""
        if name in self.keys:
            return self.keys[name]
        if not self.config_directory:
            raise SweeptopError(
                f"{self.root} holds recipes, but no master config. Name a checkout with --repo."
            )
        if retired := next((key for key in self.deprecated_keys if key.name == name), None):
            raise SweeptopError(f"The config key '{name}' is deprecated: it is only in {retired.file}.")
        hint = did_you_mean(name, self.keys) or " `sweeptop expand` lists them."
        unread = f" It may be hidden by {self.master_problems[0]}" if self.master_problems else ""
        raise SweeptopError(f"No config key matches '{name}'.{hint}{unread}")

    def matching(self, globs: Iterable[str]) -> list[ConfigKey]:
        """The live keys that match any of `globs`, each of which must match one."""
        found: dict[str, ConfigKey] = {}
        for glob in globs:
            names = [name for name in self.keys if fnmatchcase(name, glob)] or [glob]
            found |= {name: self.key(name) for name in names}
        return list(found.values())

    @cached_property
    def jobs(self) -> tuple[Job, ...]:
        return tuple(job for key in self.keys.values() for job in key.jobs)

    # What a job runs

    def resolve(self, config_file: str) -> Reference:
        """Where a value of `CONFIG_FILE` leads."""
        if config_file not in self._references:
            self._references.setdefault(config_file, resolve(config_file, self._files, self._srt_slurm))
        return self._references[config_file]

    def reference(self, job: Job) -> Reference:
        if written := job.entry.variable("CONFIG_FILE"):
            return self.resolve(written.value)
        paths = script_paths(job)
        if script := next(filter(None, map(self.script, paths)), None):
            return Reference(
                Status.SCRIPT, "no YAML recipe: it runs this script", file=script.file, script=script
            )
        return Reference(Status.SCRIPT, f"no YAML recipe, and no script such as {paths[0]} in this checkout")

    def points(self, job: Job) -> tuple[int, ...]:
        """The concurrencies that really run: sa-bench takes the recipe's, and ignores the master's."""
        recipe = self.reference(job).recipe if job.multinode else None
        if recipe and recipe.benchmark == "sa-bench" and recipe.concurrencies:
            return recipe.concurrencies
        return job.concurrencies

    def topology(self, job: Job) -> Topology:
        """From the job's recipe where that can be read, else from the master."""
        recipe = self.reference(job).recipe if job.multinode else None
        return recipe.topology if recipe and recipe.topology.gpus else job.declared_topology

    def describe(self, job: Job) -> list[str]:
        """What a job's points are, in plain words, a line for each aspect."""
        row, points = job.row, self.points(job)
        if job.agentic:
            offloading = row.get("kv-offloading", row.get("offloading", "none"))
            load = f"Agentic coding traces for {row['duration'] / 60:g} minutes a point"
            load += "" if offloading == "none" else f", with the KV cache offloaded to {offloading}"
        else:
            load = f"{row['isl']:,} tokens in, {row['osl']:,} out"
        if (speculation := row.get("spec-decoding", "none")) != "none":
            load += f"; speculative decoding ({speculation})"
        concs = f"Concurrency {', '.join(map(str, points))}"
        if sorted(points) != sorted(job.concurrencies):
            concs += f", from the recipe; the master lists {', '.join(map(str, job.concurrencies))}"
        return [*self.topology(job).words, load, concs]

    # Recipes and scripts

    def recipe_file(self, file: str) -> RecipeFile | FileError | None:
        files, path = self._locate(file)
        return files.parsed(path, parse_recipes)

    def recipe(self, name: str) -> Recipe | None:
        """By `Recipe.name`. The name of an override file alone gives its first variant."""
        file, selector = split_selector(name)
        found = self.recipe_file(file)
        return next(iter(found.select(selector)), None) if isinstance(found, RecipeFile) else None

    def script(self, file: str) -> Script | None:
        files, path = self._locate(file)
        found = files.parsed(path, parse_script)
        return found if isinstance(found, Script) else None

    def recipes_in(self, directory: str, *, below: bool = False) -> list[Recipe]:
        found = [self.recipe_file(file) for file in self.files_in(directory, below=below) if is_yaml(file)]
        return [recipe for file in _only(RecipeFile, found) if self._counts(file) for recipe in file.recipes]

    @staticmethod
    def _counts(found: RecipeFile) -> bool:
        return found.looks_like_one or "recipes/" in found.file

    @cached_property
    def recipe_paths(self) -> tuple[str, ...]:
        """The YAML files where the checkout keeps recipes. They are listed, not read."""
        known = [path for folder in (layout.MIRROR, "recipes") for path in self.files_in(folder, below=True)]
        return tuple(
            filter(is_yaml, known if known or self.config_directory else self.files_in("", below=True))
        )

    @cached_property
    def recipe_files(self) -> tuple[RecipeFile, ...]:
        return tuple(filter(self._counts, _only(RecipeFile, map(self.recipe_file, self.recipe_paths))))

    @cached_property
    def recipe_problems(self) -> tuple[FileError, ...]:
        broken = _only(FileError, map(self.recipe_file, self.recipe_paths))
        return (*broken, *(problem for file in self.recipe_files for problem in file.problems))

    @cached_property
    def recipes(self) -> tuple[Recipe, ...]:
        """Every recipe and variant in the checkout. Those of the srt-slurm clone are not among them."""
        return tuple(recipe for file in self.recipe_files for recipe in file.recipes)

    @cached_property
    def _users(self) -> dict[str, list[Job]]:
        users: dict[str, list[Job]] = {}
        for job in self.jobs:
            written = {v.value for v in job.entry.variables if v.name.endswith("CONFIG_FILE")}
            names = {recipe.name for value in written for recipe in self.resolve(value).recipes}
            if not written and (script := self.reference(job).script):
                names.add(script.name)
            for name in names:
                users.setdefault(name, []).append(job)
        return users

    def jobs_using(self, subject: Recipe | Script) -> tuple[Job, ...]:
        """The live jobs that run a recipe or script, for throughput or for evals."""
        return tuple(self._users.get(subject.name, ()))

    @cached_property
    def unused_recipes(self) -> tuple[Recipe, ...]:
        """Those that no live key names."""
        used = {
            recipe.name
            for key in self.keys.values()
            for entry in key.entries
            for variable in entry.variables
            if variable.name.endswith("CONFIG_FILE")
            for recipe in self.resolve(variable.value).recipes
        }
        return tuple(recipe for recipe in self.recipes if recipe.name not in used)

    def _need_recipes(self) -> None:
        """Refuses a directory that is neither a checkout nor a folder of recipes."""
        source = self._files.source
        for name in sorted(source.entries("")[1])[:_FILES_TO_SAMPLE]:
            if layout.config_directory(WorkTree(self.root / name)):
                raise SweeptopError(f"{self.root} is not a checkout, but {self.root / name} is. Name that.")
        paths = self.recipe_paths
        broken = 0
        for found in map(self.recipe_file, sample := paths[:: len(paths) // _FILES_TO_SAMPLE + 1]):
            if isinstance(found, RecipeFile) and found.looks_like_one:
                return
            broken += isinstance(found, FileError)
        if not sample or broken < len(sample):
            raise SweeptopError(
                f"{self.root} has no master config (configs/*-master.yaml) and no srt-slurm recipe. "
                "Name an InferenceX checkout or a folder of recipes, or look round with `sweeptop demo`."
            )

    # The changelog and the launchers

    @cached_property
    def _changelog(self) -> Changelog | FileError | None:
        file = self._yaml_file("perf-changelog")
        return self._files.parsed(file, parse_changelog) if file else None

    @property
    def changelog(self) -> Changelog | None:
        """None if there is none, or it is among the `problems`."""
        return self._changelog if isinstance(self._changelog, Changelog) else None

    def changes(self, key: str) -> list[Change]:
        """The changelog's entries for a config key, newest first."""
        return (
            [change for change in reversed(self.changelog.changes) if change.names(key)]
            if self.changelog
            else []
        )

    def launchers(self, label: str) -> list[str]:
        """The `runners/launch_<fleet>.sh` that exist for a runner label."""
        paths = (f"runners/launch_{fleet}.sh" for fleet in self.runners.fleets(label))
        return [path for path in paths if self.script(path)]

    @cached_property
    def legacy_submissions(self) -> tuple[Submission, ...]:
        """The multi-node points that launchers of the oldest layout hold themselves."""
        scripts = filter(
            None, (self.script(file) for file in self.files_in("runners") if file.endswith(".sh"))
        )
        return tuple(found for script in scripts for found in submissions(script.file, script.text))


def _only(kind: type[T], items: Iterable[object]) -> list[T]:
    return [item for item in items if isinstance(item, kind)]


def _clone(settings: SrtSlurm | None) -> Files | None:
    if settings is None:
        return None
    root = Path(settings.path).expanduser()
    if not root.is_dir():
        raise SweeptopError(
            f"The srt-slurm clone {root} does not exist. Correct srt-slurm.path in the settings."
        )
    source: Source = GitTree(root, settings.ref) if settings.ref else WorkTree(root)
    return Files(source, SRT_PREFIX)
