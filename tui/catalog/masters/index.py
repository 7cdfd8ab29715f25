"""All the config keys of a checkout. This is the part of a catalog that needs no recipe."""

from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase

from tui import yamlfile
from tui.catalog.layouts import detect
from tui.catalog.masters.keys import ConfigKey, Job, Master, parse_master
from tui.catalog.masters.runners import Runners
from tui.catalog.recipes.values import mapping
from tui.catalog.sources.files import Files, only
from tui.errors import FileError, SweeptopError
from tui.lazy import lazy_property
from tui.text import did_you_mean
from tui.yamlfile import Document

_SPECULATIVE_WORDS = {"mtp", "dspark", "dflash"}  # in the name of a key


class Masters:
    def __init__(self, files: Files) -> None:
        self._files = files
        self.root = files.source.root
        self.config_directory = directory = detect.config_directory(files.source)  # None for a plain folder
        masters = self._masters_in(directory) if directory else []
        self.masters = tuple(only(Master, masters))
        runners_file = files.yaml_named(f"{directory}/runners") if directory else None
        runners = files.parsed(runners_file, yamlfile.parse) if runners_file else None
        unread = Document(runners_file or "runners.yaml", None)
        self.runners = Runners(runners if isinstance(runners, Document) else unread)
        fields = frozenset(mapping(self.runners.document.value)).union(*(m.fields for m in self.masters))
        self.layout = detect.CheckoutLayout(files, directory, fields)

        problems = only(FileError, [*masters, runners])
        problems += [problem for master in self.masters for problem in master.problems]
        self.keys: dict[str, ConfigKey] = {}
        for key in self._keys_of(self.masters):
            if (first := self.keys.setdefault(key.name, key)) is not key:
                problem = f"{key.name} is also defined at {first.file}:{first.line}. Keep one"
                problems.append(FileError(key.file, key.line, problem))
        self.master_problems = tuple(problems)  # known at once; `Catalog.problems` has all

    def _masters_in(self, directory: str) -> list[Master | FileError | None]:
        return [
            self._files.parsed(path, parse_master)
            for path in detect.masters_in(self._files.source, directory)
        ]

    def _keys_of(self, masters: Iterable[Master]) -> list[ConfigKey]:
        keys = []
        for master in masters:
            found = [
                ConfigKey(n, master, self.layout, self.runners) for n in master.document.value | master.broken
            ]
            keys += sorted(found, key=lambda key: key.line) if master.broken else found
        return keys

    @lazy_property
    def deprecated_keys(self) -> tuple[ConfigKey, ...]:
        """The keys of retired masters. Their names repeat, and may be those of live keys."""
        masters = self._masters_in(f"{self.config_directory}/deprecated") if self.config_directory else []
        return tuple(self._keys_of(only(Master, masters)))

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

    @lazy_property
    def jobs(self) -> tuple[Job, ...]:
        return tuple(job for key in self.keys.values() for job in key.jobs)

    @lazy_property
    def sign_of_a_newer_layout(self) -> str | None:
        """What the masters alone show of a layout that this sweeptop does not know."""
        if not self.layout.is_newest:
            return None
        if unknown := dict.fromkeys(kind for key in self.keys.values() for kind in key.unknown_scenarios):
            return f"it has the unknown scenario {', '.join(unknown)}"
        return self.sign_of_a_renamed_field

    @lazy_property
    def sign_of_a_renamed_field(self) -> str | None:
        """Names a field that several keys need and none has: it was renamed, not forgotten."""
        if not self.layout.is_newest:
            return None
        if self.runners.clusters and "labels" not in self.layout.fields:
            return "runners.yaml has no labels any more"
        needed = Counter(field for key in self.keys.values() for field in _needed_fields(key))
        for field, keys in needed.items():
            if keys > 1 and field not in self.layout.fields:
                return f"no key has {field} any more"
        return None


def _needed_fields(key: ConfigKey) -> list[str]:
    """The field without which a key does not expand; else those that it expands without, but wrongly."""
    if key.problem:
        return [key.faulty_field] if key.faulty_field else []
    needed = []
    if any(job.multinode for job in key.jobs):
        needed += ["ep", "dp-attn"]
    if any("decode" in entry.value for entry in key.entries):
        needed.append("disagg")
    if any("kv-offload-backend" in entry.value for entry in key.entries):
        needed.append("kv-offloading")
    if _SPECULATIVE_WORDS.intersection(key.name.split("-")):
        needed.append("spec-decoding")
    return needed
