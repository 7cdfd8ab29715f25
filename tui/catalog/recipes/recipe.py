"""An srt-slurm recipe, or one variant of an override file, resolved."""

import posixpath
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from tui import yamlfile
from tui.catalog.layouts.registry import SCHEMAS, schema_of
from tui.catalog.recipes import variants
from tui.catalog.recipes.flatten import flatten, role_setting
from tui.catalog.recipes.setting import Comparable, Key, Setting
from tui.catalog.recipes.topology import Topology, Workers, nodes_for
from tui.catalog.recipes.values import (
    ENGINES,
    ROLES,
    boolean,
    canonical,
    concurrencies,
    integer,
    mapping,
    token,
)
from tui.errors import FileError
from tui.lazy import lazy_property
from tui.yamlfile import Document, Map

CONCURRENCIES = ("benchmark", "concurrencies")
_CAP_FLAGS = {"sglang": "max-running-requests", "vllm": "max-num-seqs", "trtllm": "max-batch-size"}
_SPECULATION_FLAGS = ("speculative-algorithm", "speculative-algo", "speculative-config")
_OTHER_SPECULATION_FLAGS = {"atom": "method", "tilert": "with-mtp"}
_MAX_VARIANT_BYTES = 100_000_000  # a file's size times its variants; real bundles stay under 5 MB
_SECTIONS = {"model", "resources", "backend", "benchmark", "engine", "roles"}


class Workload(NamedTuple):
    """What the master's jobs supply to a recipe, through the launcher."""

    image: str | None = None
    lengths: tuple[int | None, int | None] = (None, None)
    concurrencies: tuple[int, ...] = ()  # of fixed-length jobs
    workers: tuple[Workers, ...] = ()  # where the master gives their GPUs
    completes: bool = False  # the launcher takes the recipe for a fragment


class Capacity(NamedTuple):
    """How many requests the workers that generate admit at once."""

    total: int
    cap: Setting  # the flag as written
    key: Key
    role: str
    workers: int
    ranks: int  # the data-parallel ranks that each have a cap of their own


def role_of(key: Key) -> str | None:
    """The role that a setting belongs to, as an engine flag or an environment variable."""
    found = role_setting(key)
    return found.role if found else None


def is_flag(key: Key) -> bool:
    """Whether a setting is an engine's flag. Its name is then `key[3]`, in every schema."""
    found = role_setting(key)
    return found is not None and found.is_flag


def in_role(key: Key, role: str) -> Key:
    """The same setting in another role. `key` must belong to one."""
    return next(schema for schema in SCHEMAS if schema.role_setting(key)).in_role(key, role)


class Recipe(Comparable):
    def __init__(
        self,
        file: str,
        selector: str | None,
        value: Map,
        first_line: int = 1,
        workload: Workload | None = None,
    ) -> None:
        self.file = file
        self.selector = selector
        self.name = f"{file}:{selector}" if selector else file
        self.value = value  # as written; read-only, with lines
        self.first_line = first_line
        self.workload = workload or Workload()
        self.schema = schema_of(value)

    def with_workload(self, workload: Workload) -> "Recipe":
        return Recipe(self.file, self.selector, self.value, self.first_line, workload)

    def with_value(self, value: Map) -> "Recipe":
        """The same recipe with other content, such as after a launch's changes."""
        return Recipe(self.file, self.selector, value, self.first_line, self.workload)

    @property
    def fragment(self) -> bool:
        """Whether it cannot run until the launcher has added the model, the client and more."""
        if self.workload.completes:
            return True
        return self.schema.version > 1 and "model" not in self.value and not self.benchmark

    @property
    def title(self) -> str:
        """The file's stem, and a variant's selector."""
        stem = posixpath.splitext(posixpath.basename(self.file))[0]
        return f"{stem}:{self.selector}" if self.selector else stem

    def get(self, *path: str) -> Any:
        """The value at `path`, as it is spelt here, or None."""
        value: Any = self.value
        try:
            for step in path:
                value = value.get(step)
        except AttributeError:
            return None
        return value

    def line(self, *path: str) -> int:
        return yamlfile.line_of(self.value, path, self.first_line)

    @lazy_property
    def settings(self) -> dict[Key, Setting]:
        settings = flatten(self.value, self.first_line)
        if written := concurrencies(self.get(*CONCURRENCIES)):
            settings[CONCURRENCIES] = settings[CONCURRENCIES]._replace(token=token(list(written)))
        return settings

    def resolved(self) -> dict[str, Any]:
        """A plain copy to change and `dump`: one variant, with no anchors, overrides or sweep."""
        copy: dict[str, Any] = yamlfile.plain_copy(self.value)
        return copy

    # Roles and engines

    @lazy_property
    def roles(self) -> tuple[str, ...]:
        """The roles that get workers: prefill and decode, or aggregated."""
        return self.schema.roles(self.value)

    @lazy_property
    def disaggregated(self) -> bool:
        return "decode" in self.roles

    @property
    def generating_role(self) -> str:
        return "decode" if self.disaggregated else "aggregated"

    @lazy_property
    def _engines(self) -> dict[str, str | None]:
        return {role: self.schema.engine(self.value, role) for role in ROLES}

    def engine_of(self, role: str) -> str | None:
        """Such as sglang, vllm, trtllm or atom."""
        return self._engines[role]

    @lazy_property
    def engine(self) -> str | None:
        """That of the workers that generate."""
        return self._engines[self.generating_role]

    # Where things are, as this file spells it

    @property
    def engine_path(self) -> Key:
        return self.schema.engine_path(self.value, self.generating_role)

    def flags_path(self, role: str) -> Key:
        return self.schema.flags_path(self.engine, role)

    def environment_path(self, role: str) -> Key:
        return self.schema.environment_path(role)

    def nodes_path(self, role: str) -> Key:
        return self.schema.size_path(role, "nodes")

    def workers_path(self, role: str) -> Key:
        return self.schema.size_path(role, "workers")

    def gpus_path(self, role: str) -> Key:
        return self.schema.size_path(role, "gpus")

    # Flags and variables

    def flag_key(self, role: str, *names: str) -> Key:
        """The key in `settings` of a role's flag."""
        return (*self.flags_path(role), *map(canonical, names))

    def flag(self, role: str, *names: str) -> Setting | None:
        """A role's flag in any spelling. More names lead into a nested block, or JSON in a string."""
        return self.settings.get(self.flag_key(role, *names))

    def flags(self, role: str) -> dict[Key, Setting]:
        """All of a role's flags, by canonical path below the role."""
        prefix = self.flags_path(role)
        return {key[3:]: setting for key, setting in self.settings.items() if key[:3] == prefix and key[3:]}

    def environment(self, role: str) -> dict[str, Setting]:
        """The variables that a role's workers get, the recipe-wide ones included."""
        found = {}
        for path in (("environment",), self.environment_path(role)):
            block = mapping(self.get(*path))
            for name, value in block.items():
                found[name] = Setting((*path, name), value, block.lines[name], token(value))
        return found

    @lazy_property
    def _flag_values(self) -> dict[str, dict[str, Any]]:
        """Each role's flags by canonical name. Sizing a job needs a few of them, and not all `settings`."""
        blocks = {role: mapping(self.get(*self.flags_path(role))) for role in ROLES}
        return {
            role: dict(zip(map(canonical, block), block.values(), strict=True))
            for role, block in blocks.items()
        }

    def size(self, role: str, name: str) -> int | None:
        """A flag's value, if it is a whole number."""
        return integer(self._flag_values[role].get(canonical(name)))

    def enabled(self, role: str, name: str) -> bool:
        return boolean(self._flag_values[role].get(canonical(name))) is True

    @lazy_property
    def modes(self) -> dict[str, tuple[bool, bool]]:
        """Whether each role uses DP attention, and expert parallelism."""
        return {role: (self.dp_attention(role), self.expert_parallel(role) > 1) for role in self.roles}

    def dp_attention(self, role: str) -> bool:
        engine = self.engine_of(role)
        if engine == "vllm":
            return (self.size(role, "dp") or 1) > 1
        if (self.size(role, "attn-dp-size") or 1) > 1:  # SGLang's spelling from 1.0 on
            return True
        return self.enabled(role, "enable-attention-dp" if engine == "trtllm" else "enable-dp-attention")

    def tensor_parallel(self, role: str) -> int | None:
        """None where the flags do not tell."""
        engine = self.engine_of(role)
        if stated := self.size(role, "tp") or self.size(role, "attn-tp-size"):
            return stated
        if engine == "atom":  # it spans the worker's GPUs
            gpus = self._stated_workers(role).gpus_each
            return gpus and gpus // (self.size(role, "pp") or 1)
        return 1 if engine in ENGINES and self._flag_values[role] else None

    def expert_parallel(self, role: str) -> int:
        engine = self.engine_of(role)
        if engine in ("vllm", "atom"):
            ranks = (self.tensor_parallel(role) or 1) * (self.size(role, "dp") or 1)
            return ranks if self.enabled(role, "enable-expert-parallel") else 1
        return self.size(role, "moe-expert-parallel-size" if engine == "trtllm" else "ep") or 1

    def speculation_flag(self, role: str) -> str | None:
        """The canonical name of the flag that turns on speculative decoding in a role, if it is set."""
        names = (*_SPECULATION_FLAGS, _OTHER_SPECULATION_FLAGS.get(self.engine_of(role) or "", ""))
        return next((name for name in names if self._flag_values[role].get(name)), None)

    @lazy_property
    def speculative(self) -> bool:
        return any(map(self.speculation_flag, self.roles))

    # The benchmark. What a fragment leaves out comes from its workload.

    @property
    def image(self) -> str | None:
        written = self.get("model", "container")
        return self.workload.image if written is None else str(written)

    @lazy_property
    def benchmark(self) -> str:
        """`sa-bench`, `custom`, and so on; empty if none is named."""
        return str(self.get("benchmark", "type") or "").strip().lower()

    @lazy_property
    def lengths(self) -> tuple[int | None, int | None]:
        """Input and output sequence length."""
        written = integer(self.get("benchmark", "isl")), integer(self.get("benchmark", "osl"))
        return written if any(written) else self.workload.lengths

    @lazy_property
    def concurrencies(self) -> tuple[int, ...]:
        """Those of a fixed-length benchmark. An agentic recipe has none."""
        return concurrencies(self.get(*CONCURRENCIES)) or self.workload.concurrencies

    # Sizes

    @lazy_property
    def capacity(self) -> Capacity | None:
        role = self.generating_role
        key = self.flag_key(role, _CAP_FLAGS.get(self.engine or "", ""))
        cap = self.settings.get(key)
        if cap is None or (each := integer(cap.value)) is None or each < 1:
            return None
        ranks = 1  # SGLang's cap covers all its ranks
        if self.engine == "vllm":
            ranks = self.size(role, "dp") or 1
        elif self.engine == "trtllm" and self.dp_attention(role):
            ranks = self.size(role, "tp") or 1
        workers = self._stated_workers(role).workers or 1
        return Capacity(each * workers * ranks, cap, key, role, workers, ranks)

    @property
    def gpus_per_node(self) -> int | None:
        return integer(self.get("resources", "gpus_per_node"))

    @lazy_property
    def topology(self) -> Topology:
        roles = [self._workers(role) for role in self.roles]
        for index, workers in enumerate(roles):
            if workers.nodes is None and self.workload.workers and self.gpus_per_node:
                sharing = [workers, *(other for other in roles if other.nodes == 0)]
                spread = boolean(self.get("resources", "spread_workers")) is True
                roles[index] = workers._replace(nodes=nodes_for(sharing, self.gpus_per_node, spread=spread))
        nodes = sum(workers.nodes or 0 for workers in roles)
        return Topology(tuple(roles), nodes + self.schema.extra_nodes(self.value) if nodes else None)

    def _stated_workers(self, role: str) -> Workers:
        """A role's workers, GPUs and nodes as the recipe gives them, or else the master."""
        supplied = Topology(self.workload.workers, None).role(role) or Workers(role, None, None)
        workers, gpus = integer(self.get(*self.workers_path(role))), integer(self.get(*self.gpus_path(role)))
        nodes = self.get(*self.nodes_path(role))
        return Workers(
            role,
            supplied.workers if workers is None else workers,
            supplied.gpus_each if gpus is None else gpus,
            0 if nodes == "colocate" else integer(nodes),
        )

    def _workers(self, role: str) -> Workers:
        _, workers, gpus, nodes, *_ = self._stated_workers(role)
        if gpus is None and nodes and workers and self.gpus_per_node:
            gpus = nodes * self.gpus_per_node // workers
        elif gpus is None and nodes == 0 and role == "decode":
            gpus = self._workers("prefill").gpus_each
        tp, ep = self.tensor_parallel(role), self.expert_parallel(role)
        pp, dp = self.size(role, "pp") or 1, self.size(role, "attn-dp-size") or self.size(role, "dp") or 1
        return Workers(role, workers, gpus, nodes, tp, ep, pp, dp, self.dp_attention(role))


def dump(resolved: dict[str, Any]) -> str:
    """YAML that srtctl reads back as `resolved`."""
    import yaml  # not before the UI's first paint

    return yaml.dump(resolved, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, width=1_000_000)


class RecipeFile(NamedTuple):
    document: Document
    recipes: tuple[Recipe, ...]  # an override file's base is not among them, unless nothing overrides it
    problems: tuple[FileError, ...] = ()  # sections that give no variant
    base: Recipe | None = None  # of an override file

    @property
    def file(self) -> str:
        return self.document.file

    @property
    def looks_like_one(self) -> bool:
        """Tells recipes from the other YAML files of a plain folder."""
        return len(_SECTIONS.intersection(self.base.value if self.base else self.document.value)) >= 2

    def select(self, selector: str | None) -> tuple[Recipe, ...]:
        """The recipes that srtctl would submit for `selector`; none if it names nothing."""
        if selector == "base" and self.base:
            return (self.base,)
        if selector is None or any(recipe.selector is None for recipe in self.recipes):
            return self.recipes
        return tuple(
            recipe
            for recipe in self.recipes
            if selector == recipe.selector or fnmatchcase((recipe.selector or "").partition("[")[0], selector)
        )


def parse_recipes(data: bytes, file: str) -> RecipeFile:
    document = yamlfile.parse(data, file)
    value = document.value
    if not isinstance(value, Map):
        found = "is empty" if value is None else "is not a mapping"
        raise FileError(file, 1, f"{found}; a recipe is a mapping, with sections such as resources")
    found_variants, problems = variants.expand(value, file)
    if len(found_variants) * len(data) > _MAX_VARIANT_BYTES:
        limit = f"{_MAX_VARIANT_BYTES // 1_000_000} MB"
        raise FileError(
            file, 1, f"its {len(found_variants):,} variants come to more than the limit of {limit}"
        )
    recipes = tuple(Recipe(file, *variant) for variant in found_variants)
    if not variants.is_override_file(value):
        return RecipeFile(document, recipes, tuple(problems))
    base = Recipe(file, "base", variants.base_of(value), value.lines["base"])
    return RecipeFile(document, recipes if recipes or problems else (base,), tuple(problems), base)
