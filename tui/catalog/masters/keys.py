"""Master configs: their keys, each key's search-space entries, and the jobs that those expand to."""

from typing import Any, NamedTuple

from tui import yamlfile
from tui.catalog.layouts.base import RecipeName
from tui.catalog.layouts.detect import CheckoutLayout
from tui.catalog.masters.rows import (
    AGENTIC,
    FIXED,
    SCENARIOS,
    Entry,
    ExpansionError,
    Row,
    rows_of,
    short_name,
)
from tui.catalog.masters.runners import Runners
from tui.catalog.recipes.topology import Topology, Workers, lengths_label
from tui.catalog.recipes.values import integer, mapping
from tui.errors import FileError
from tui.lazy import lazy_property
from tui.yamlfile import Document, KeyPath, Map, line_of

_MISSPELT_ABOVE = 0.85  # likeness to a known scenario: one or two letters differ


class Master(NamedTuple):
    """One master config file."""

    document: Document  # of the keys that parse
    broken: dict[str, tuple[int, FileError]]  # the line and fault of each key that does not
    problems: tuple[FileError, ...]
    fields: frozenset[str]  # every name that it uses, at any depth

    @property
    def file(self) -> str:
        return self.document.file


def parse_master(data: bytes, file: str) -> Master:
    try:
        document = yamlfile.parse(data, file)
    except yamlfile.LimitError:
        raise
    except FileError as error:
        document, broken = yamlfile.salvage(data, file)
        # The fault of the whole file may lie above its first key, and so in none of them.
        in_a_key = any(line <= error.line for line, _ in broken.values())
        problems = (*(() if in_a_key else (error,)), *(fault for _, fault in broken.values()))
        return Master(document, broken, problems, _field_names(document.value))
    if not data.strip():
        raise FileError(file, 1, "is empty. Restore it, or delete it")
    if document.value is not None and not isinstance(document.value, Map):
        raise FileError(file, 1, "must be a mapping from config keys to their configs")
    document = Document(file, mapping(document.value), document.duplicates)
    return Master(document, {}, (), _field_names(document.value))


def _field_names(keys: Map) -> frozenset[str]:
    names: set[str] = set()
    pending: list[Any] = [keys]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            names.update(value)
            pending += value.values()
        elif isinstance(value, list):
            pending += value
    return frozenset(names)


class ConfigKey:
    """One entry of a master. It is expanded when its jobs are first asked for."""

    def __init__(self, name: str, master: Master, layout: CheckoutLayout, runners: Runners) -> None:
        self.name = name
        self.file = master.file
        self.value = mapping(master.document.value.get(name))  # empty if the key does not parse
        broken = master.broken.get(name)
        self.line = broken[0] if broken else line_of(master.document.value, [name])
        self.syntax_error = broken[1] if broken else None
        self.layout = layout
        self._runners = runners
        self.faulty_field: str | None = None  # the field that its `problem` is about, once that is known

    def __repr__(self) -> str:
        return f"<ConfigKey {self.name}>"

    def field(self, name: str) -> str:
        """A top-level field such as `runner` as text; empty if it is missing."""
        value = self.value.get(name)
        return "" if value is None else str(value).strip()

    @property
    def model_prefix(self) -> str:
        return self.field("model-prefix") or self.name.partition("-")[0]

    @property
    def deprecated(self) -> bool:
        return "/deprecated/" in self.file

    def line_of(self, *path: str | int) -> int:
        """The line of `path` below this key, or of its nearest parent that exists."""
        return line_of(self.value, path, self.line)

    @lazy_property
    def entries(self) -> tuple[Entry, ...]:
        """The search-space entries that can be found, also where the key has a problem."""
        found = []
        for kind, path, scenario in self.scenarios():
            space = mapping(scenario).get("search-space")
            if not isinstance(space, list):
                continue
            for index, entry in enumerate(space):
                if isinstance(entry, Map):
                    at = (*path, "search-space", index)
                    found.append(Entry(kind, scenario, entry, at, self.line_of(*at)))
        return tuple(found)

    @property
    def recipe_names(self) -> list[RecipeName]:
        """All that its entries name, for throughput and for evals."""
        choices = ((entry, for_eval) for entry in self.entries for for_eval in (False, True))
        names = (self.layout.recipe_name(self.value, entry, for_eval=for_eval) for entry, for_eval in choices)
        return [name for name in names if name]

    def _scenario_lists(self) -> list[tuple[str, KeyPath, Any]]:
        if "scenarios" not in self.value:
            return [(FIXED, ("seq-len-configs",), self.value.get("seq-len-configs"))]
        scenarios = mapping(self.value["scenarios"])
        kinds = dict.fromkeys((*SCENARIOS, *self.unknown_scenarios))
        return [(kind, ("scenarios", kind), scenarios.get(kind)) for kind in kinds]

    @lazy_property
    def unknown_scenarios(self) -> list[str]:
        """The scenarios that upstream may have added since this sweeptop was written."""
        if not self.layout.is_newest:
            return []
        unknown = (kind for kind in mapping(self.value.get("scenarios")) if kind not in SCENARIOS)
        return [kind for kind in unknown if not _is_misspelt(kind)]

    def scenarios(self) -> list[tuple[str, KeyPath, Any]]:
        """The name, path and value of each item under `scenarios`."""
        return [
            (kind, (*path, index), scenario)
            for kind, path, scenarios in self._scenario_lists()
            if isinstance(scenarios, list)
            for index, scenario in enumerate(scenarios)
        ]

    def _check_shape(self) -> None:
        """Refuses what `entries` would pass over, so that no job is lost without a word."""
        for kind in mapping(self.value.get("scenarios")):
            if kind not in SCENARIOS and kind not in self.unknown_scenarios:
                problem = f"'{kind}' is not a scenario. Use {FIXED} or {AGENTIC}"
                raise ExpansionError(("scenarios", kind), problem)
        for kind, path, scenarios in self._scenario_lists():
            if kind in SCENARIOS and scenarios is not None and not isinstance(scenarios, list):
                raise ExpansionError(path, f"{path[-1]} must be a list. Start each item with a dash")
        if not self.scenarios() and not self.unknown_scenarios:
            raise ExpansionError(("scenarios",), f"it has no scenarios. List some under scenarios.{FIXED}")
        for kind, path, scenario in self.scenarios():
            space = mapping(scenario).get("search-space")
            is_sound = isinstance(space, list) and all(isinstance(entry, Map) for entry in space)
            if kind in SCENARIOS and not is_sound:
                problem = "each scenario needs search-space, a list of mappings"
                raise ExpansionError((*path, "search-space"), problem)

    def _rows(self, entry: Entry) -> list[Row]:
        try:
            added = self.layout.row_fields(self.value, entry)
            return rows_of(self.value, entry, added, self.layout.rows, self._runners)
        except ExpansionError:
            if entry.kind in SCENARIOS:
                raise
            return []  # an unknown scenario may be right in ways that we cannot read; `Catalog.newer` says so

    @lazy_property
    def _expanded(self) -> "tuple[Job, ...] | FileError":
        if self.syntax_error:
            return self.syntax_error
        try:
            self._check_shape()
            rows = [(entry, row) for entry in self.entries for row in self._rows(entry)]
        except ExpansionError as fault:
            self.faulty_field = str(fault.path[-1])
            return FileError(self.file, self.line_of(*fault.path), f"{self.name}: {fault}")
        return tuple(Job(self, index, entry, row) for index, (entry, row) in enumerate(rows))

    @property
    def jobs(self) -> "tuple[Job, ...]":
        """Its jobs in upstream's order; none if the key has a `problem`."""
        return () if isinstance(self._expanded, FileError) else self._expanded

    @property
    def problem(self) -> FileError | None:
        """Why the key cannot be expanded."""
        return self._expanded if isinstance(self._expanded, FileError) else None


def _is_misspelt(scenario: str) -> bool:
    from difflib import get_close_matches  # slow to import, and seldom needed

    return bool(get_close_matches(scenario.lower().replace("_", "-"), SCENARIOS, cutoff=_MISSPELT_ABOVE))


class Job:
    """One row of a key's expansion. What needs its recipe is asked of the catalog."""

    __slots__ = ("config", "entry", "index", "row")

    def __init__(self, config: ConfigKey, index: int, entry: Entry, row: Row) -> None:
        self.config = config
        self.index = index
        self.entry = entry
        self.row = row  # upstream's fields and values; read-only

    def __repr__(self) -> str:
        return f"<Job {self.key}[{self.index}]>"

    @property
    def key(self) -> str:
        return self.config.name

    @property
    def file(self) -> str:
        return self.config.file

    @property
    def line(self) -> int:
        return self.entry.line

    @property
    def kind(self) -> str:
        """The name of its scenario, such as `fixed-seq-len`."""
        return self.entry.kind

    @property
    def recipe_name(self) -> RecipeName | None:
        """How it names its recipe. An eval job may have one of its own."""
        layout, config = self.config.layout, self.config.value
        for_eval = layout.recipe_name(config, self.entry, for_eval=True) if "eval-only" in self.row else None
        return for_eval or layout.recipe_name(config, self.entry)

    @property
    def agentic(self) -> bool:
        return self.entry.kind == AGENTIC

    @property
    def multinode(self) -> bool:
        return "prefill" in self.row

    @property
    def scenario(self) -> str:
        """`8k1k`, `agentic` or `video`."""
        return (
            lengths_label(self.row["isl"], self.row["osl"]) if self.kind == FIXED else short_name(self.kind)
        )

    @property
    def concurrencies(self) -> tuple[int, ...]:
        """The concurrencies that the master lists. `Catalog.points` has those that really run."""
        conc = self.row["conc-list"] if "conc-list" in self.row else self.row["conc"]
        return tuple(conc) if isinstance(conc, list) else (conc,)

    @property
    def variables(self) -> dict[str, str]:
        """The `additional-settings` of both roles; the later wins."""
        return {variable.name: variable.value for variable in self.entry.variables}

    @property
    def shape(self) -> str:
        """`2P1D DEP8`, with `MTP` or `draft` where it speculates."""
        speculation = {"mtp": " MTP", "draft_model": " draft"}.get(self.row.get("spec-decoding", ""), "")
        return self.declared_topology.label + speculation

    @property
    def label(self) -> str:
        """`2P1D DEP8 8k1k`."""
        return f"{self.shape} {self.scenario}"

    @property
    def declared_topology(self) -> Topology:
        """Its workers as the master gives them. `Catalog.topology` also reads the recipe."""
        if self.kind not in (FIXED, AGENTIC) and not self.multinode:
            gpus = integer(self.row.get("gpus", self.row.get("gpus-per-worker")))
            return Topology((Workers("aggregated", 1, gpus, 1, integer(self.row.get("tp"))),), 1)
        if not self.multinode:
            return Topology((_workers("aggregated", self.row, 1),), 1)
        prefill, decode = (integer(self.variables.get(name)) for name in ("PREFILL_NODES", "DECODE_NODES"))
        if not self.row["decode"]["num-worker"]:
            nodes = prefill + (decode or 0) if prefill else None
            return Topology((_workers("aggregated", self.row["prefill"], nodes),), nodes)
        roles = (
            _workers("prefill", self.row["prefill"], prefill),
            _workers("decode", self.row["decode"], decode),
        )
        return Topology(roles, None if prefill is None or decode is None else prefill + decode)


def _workers(role: str, block: Row, nodes: int | None) -> Workers:
    tp, ep, pp = block["tp"], block.get("ep", 1), block.get("pp", 1)
    gpus = tp * pp * block.get("pcp-size", 1)
    # Where ep is the larger, masters count data-parallel ranks in several ways, and only the recipe tells.
    known = gpus if ep <= gpus or "num-worker" not in block else None
    known = block.get("gpus-per-worker", known)
    return Workers(role, block.get("num-worker", 1), known, nodes, tp, ep, pp, 1, block.get("dp-attn", False))
