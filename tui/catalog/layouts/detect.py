"""Finds a checkout, and tells from its shape which of upstream's layouts it has."""

import json
import re
from pathlib import Path
from typing import Any

from tui.catalog.layouts.base import Evidence, RecipeName
from tui.catalog.layouts.registry import CONFIG_DIRECTORIES, LAYOUTS, PROJECT_DIRECTORIES, RECIPE_DIRECTORIES
from tui.catalog.masters.rows import Entry, Row, RowFormat
from tui.catalog.recipes.setting import Key
from tui.catalog.sources.files import Files, is_yaml
from tui.catalog.sources.source import Source, WorkTree
from tui.errors import SweeptopError
from tui.yamlfile import Map

_MASTER_NAME = re.compile(r"(\w[\w.-]*[-_])?master\.\w+", re.IGNORECASE)


class CheckoutLayout:
    """The answers of all the layouts for one checkout. Where two disagree, the newer wins."""

    def __init__(self, files: Files, config_directory: str | None, fields: frozenset[str]) -> None:
        self._files = files
        self.fields = fields  # every field name that the masters and runners.yaml use
        evidence = Evidence(files, config_directory, fields)
        self._present = [layout for layout in reversed(LAYOUTS) if layout.is_in(evidence)]  # oldest first
        self.rows = RowFormat()
        self.recipe_field: str | None = None
        self.validator = self.golden_acceptance = ""
        for layout in self._present:
            self.rows = layout.row_format(evidence, self.rows)
            self.recipe_field = layout.recipe_field or self.recipe_field
            self.validator = layout.validator or self.validator
            self.golden_acceptance = layout.golden_acceptance or self.golden_acceptance
        self.python_launcher = any(layout.python_launcher for layout in self._present)
        self.fragments = any(layout.fragments for layout in self._present)
        self.archives_keys = not any(layout.deletes_retired_keys for layout in self._present)
        self.injects_acceptance = any(layout.injects_acceptance for layout in self._present)

    @property
    def is_newest(self) -> bool:
        """Whether upstream may have added fields and scenarios to this layout that sweeptop does not know."""
        return self.rows.open_ended

    def recipe_name(self, config: Map, entry: Entry, *, for_eval: bool = False) -> RecipeName | None:
        """The recipe that an entry names; with `for_eval`, the one that it names for evals alone."""
        for layout in LAYOUTS:
            if name := layout.recipe_name(config, entry, for_eval=for_eval):
                return name
        return None

    def row_fields(self, config: Map, entry: Entry) -> Row:
        """What the layouts add to each row of an entry."""
        fields: Row = {}
        if not self.is_newest:
            return fields
        for name in (self.recipe_name(config, entry), self.recipe_name(config, entry, for_eval=True)):
            if name and name.exact:
                fields[name.field] = name.whole
        for layout in reversed(LAYOUTS):
            fields |= layout.row_fields(config, entry)
        return fields

    def job_variables(self, row: Row) -> dict[str, str | None]:
        """How the variables that the workflows export for a job differ from August 2026's. None is unset."""
        variables: dict[str, Any] = {}
        for layout in self._present:
            variables |= layout.job_variables(row)
        return {
            name: value if value is None or isinstance(value, str) else json.dumps(value)
            for name, value in variables.items()
        }

    def launcher_inputs(self, row: Row) -> list[str]:
        return [path for layout in self._present for path in layout.launcher_inputs(row)]

    def shared_blocks(self, row: Row) -> list[str]:
        return [path for layout in self._present for path in layout.shared_blocks(row, self._files)]

    def injected(self, row: Row) -> list[Key]:
        return [path for layout in self._present for path in layout.injected(row)]


def masters_in(source: Source, directory: str) -> list[str]:
    """The master configs of a directory, in upstream's order."""
    names = [name for name in sorted(source.entries(directory)[0]) if is_yaml(name)]
    masters = [name for name in names if _MASTER_NAME.fullmatch(name)]
    return [f"{directory}/{name}" for name in sorted(masters, key=lambda name: "nvidia" not in name)]


def config_directory(source: Source, project: str = "") -> str | None:
    """Where the masters are, below the folder `project` of the source."""
    prefix = f"{project}/" if project else ""
    return next(
        (directory for directory in CONFIG_DIRECTORIES if masters_in(source, prefix + directory)), None
    )


def project_directory(source: Source, *, is_repository: bool) -> str | None:
    """The folder of `source` that holds the project, which is "" for its root."""
    for directory in PROJECT_DIRECTORIES:
        if config_directory(source, directory):
            return directory
    if not is_repository:
        return None
    # The project has moved once, and may again.
    folders = [name for name in source.entries("")[1] if not name.startswith(".")]
    projects = [name for name in folders if config_directory(source, name)]
    return projects[0] if len(projects) == 1 else None


def _is_repository(directory: Path) -> bool:
    return (directory / ".git").exists() or (directory / ".github").is_dir()


def repository_of(root: Path) -> Path:
    """The root of the repository whose project is at `root`."""
    if not _is_repository(root) and (root.name in PROJECT_DIRECTORIES or _is_repository(root.parent)):
        return root.parent
    return root


def is_root(directory: Path) -> bool:
    return bool(config_directory(WorkTree(directory))) or (directory / ".git").exists()


def find_root(directory: Path) -> Path:
    """The project or srt-slurm clone that `directory` is in or holds; else `directory` itself."""
    if not directory.is_dir():
        fault = "is a file" if directory.exists() else "does not exist"
        raise SweeptopError(f"{directory} {fault}. Name an InferenceX checkout, or a folder of recipes.")
    directory = directory.resolve()
    for candidate in (directory, *directory.parents):
        if candidate.name == ".github":
            continue
        project = project_directory(WorkTree(candidate), is_repository=(candidate / ".github").is_dir())
        if project is not None:
            return candidate / project
        if (candidate / ".git").exists():
            among_recipes = any(directory.is_relative_to(candidate / tree) for tree in RECIPE_DIRECTORIES)
            return candidate if among_recipes else directory
    return directory
