"""Finds and diagnoses runs on this machine, with the same log filter that follows a live run."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from tui import yamlfile
from tui.catalog.recipes.recipe import Recipe, parse_recipes
from tui.diagnosis.diagnoser import Diagnoser
from tui.diagnosis.lines.marks import BOUNDARIES
from tui.diagnosis.model import Cause, Gpus, Snapshot
from tui.diagnosis.signatures.load import Signatures, load_signatures
from tui.diagnosis.sources import source_of
from tui.diagnosis.spec import filter_spec
from tui.diagnosis.vitals.model import ExpectedWorkers
from tui.errors import FileError, SweeptopError
from tui.relay.logfilter.filter import LogFilter
from tui.relay.ops import portable
from tui.runs.local_logs import batches_of, filtered

_COMPRESSED = (".gz", ".xz", ".zst", ".bz2")
# Folders that launchers, srtctl and the clients make inside one run.
_PART_OF_A_RUN = re.compile(
    r"logs|results|workspace|benchmark_logs|agentic|eval_results|conc_\d+|sa-bench.*|\w+_isl_\d+_osl_\d+"
    r"|srt-single\..*|prefill|decode|frontend|client|server",
    re.IGNORECASE,
)
# A folder that holds one of these is one run, whatever lies below it.
_MARKS_A_RUN = re.compile(r"sweep_\d+\.log|job_event\.json|receipt\.json")
_JOB_OUTPUT = re.compile(r"(?:slurm|slurm_job|sweep)[-_](\d+(?:_\d+)?)\.(?:out|err|log)")
_DEEPEST_RUN = 8  # folders below the path


class Postmortem(NamedTuple):
    """The diagnosis of a run that is over."""

    root: Path  # the files in the snapshot are named relative to this
    snapshot: Snapshot
    files: tuple[str, ...]  # all that were read: logs, results and power samples
    last_written: float
    recipe: Recipe | None = None  # as srtctl saved it


def find_runs(path: Path) -> list[Path]:
    """The runs at or below `path`, each for `diagnose_path`. One run, or none, gives `path` itself."""
    with _reading(path):
        runs = _Folders().runs_in(path) if path.is_dir() else []
    return runs if len(runs) > 1 else [path]


def diagnose_path(
    path: Path,
    signatures: Signatures,
    concs: Iterable[int] = (),
    gpus: Gpus | None = None,
    eval_only: bool = False,
    outside: Cause | None = None,
    thresholds: Mapping[str, float] | None = None,
) -> Postmortem:
    """Diagnoses one run that is over: a log, a folder of logs, or a folder that holds one.

    The other arguments are as for `Diagnoser` and its snapshots.
    """
    with _reading(path):
        if path.is_dir():
            root, names = path, _Folders().files_of(path)
            recipe = _saved_recipe(path, names)
        else:
            root, names, recipe = path.parent, [_single(path)], None
        diagnoser = Diagnoser(
            signatures,
            tuple(concs) or _concs_of(recipe),
            gpus,
            eval_only,
            thresholds,
            expected_workers(recipe),
        )
        for name, items in filtered(filter_spec(signatures), root, names):
            diagnoser.feed(portable(name), items)
        last_written = max(((root / name).stat().st_mtime for name in names), default=0)
    snapshot = diagnoser.snapshot(ended=True, outside=outside)
    return Postmortem(root, snapshot, tuple(map(portable, names)), last_written, recipe)


def expected_workers(recipe: Recipe | None, row: Mapping[str, Any] | None = None) -> list[ExpectedWorkers]:
    """The workers that should show in the logs of a run of this recipe.

    A fragment leaves their number to the job's `row`, where those of an aggregated job are under `prefill`.
    """
    expected = []
    for each in recipe.topology.roles if recipe else ():
        workers = each.workers
        if workers is None and row:
            workers = row.get("decode" if each.role == "decode" else "prefill", {}).get("num-worker", 1)
        if workers:
            role = "agg" if each.role == "aggregated" else each.role
            expected.append(ExpectedWorkers(role, workers, each.dp))
    return expected


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SweeptopError(f"{error.filename or path} cannot be read: {error.strerror}.") from error


def _single(path: Path) -> str:
    path.stat()
    if not path.is_file():
        raise SweeptopError(f"{path} is not a regular file. Save the output to a file first.")
    if path.suffix in _COMPRESSED:
        raise SweeptopError(f"{path} is compressed, but is no zip file or tarball. Unpack it first.")
    return path.name


class _Folders:
    """Tells the folders that are runs from those that are parts of one.

    It asks `os.path` what an entry is, since the entry's own methods raise for a link that loops.
    """

    def __init__(self) -> None:
        self._filter = LogFilter(filter_spec(load_signatures()))

    def runs_in(self, folder: Path, depth: int = 0) -> list[Path]:
        own, apart = self._divide(folder, depth)
        if self._are_separate_jobs(folder, own):
            return [*(folder / name for name in own if (folder / name).stat().st_size), *apart]
        return [folder, *apart] if own else apart

    def _are_separate_jobs(self, folder: Path, names: Sequence[str]) -> bool:
        """Whether files that lie side by side are each the whole output of a job."""
        jobs = [_JOB_OUTPUT.fullmatch(name) for name in names]
        if all(jobs):
            return len({job[1] for job in jobs if job}) > 1
        are_unnamed = all(self._filter.is_log(name) and source_of(name).role == "other" for name in names)
        return len(names) > 1 and are_unnamed and any(self._has_both_sides(folder, name) for name in names)

    def _has_both_sides(self, folder: Path, name: str) -> bool:
        """Whether one log holds the output of a server and of its client."""
        seen = {item.get("name") for items in batches_of(self._filter, folder, name) for item in items}
        return "load" in seen and not seen.isdisjoint((*BOUNDARIES, "sessions"))

    def files_of(self, folder: Path) -> list[str]:
        """The files of the run in `folder`, without those of other runs below it."""
        own, _ = self._divide(folder, 0)
        return own or list(self._walk(folder, ""))

    def _divide(self, folder: Path, depth: int) -> tuple[list[str], list[Path]]:
        """The files that are the folder's own, and the runs that only lie in it."""
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        if any(_MARKS_A_RUN.fullmatch(entry.name) for entry in entries):
            return list(self._walk(folder, "")), []
        own = [entry.name for entry in entries if self._filter.wants(entry.name) and os.path.isfile(entry)]
        below: dict[str, list[Path]] = {}
        for entry in entries:
            if not (os.path.isdir(entry) and self._filter.enters(entry.name)) or depth >= _DEEPEST_RUN:
                continue
            # A link may lead back up, so only those right below the path are followed.
            if not (depth and entry.is_symlink()):
                below[entry.name] = self.runs_in(folder / entry.name, depth + 1)
        for name in [
            name for name, runs in below.items() if len(runs) == 1 and _PART_OF_A_RUN.fullmatch(name)
        ]:
            own += self._walk(folder, f"{name}/")
            del below[name]
        apart = []
        for name, runs in below.items():
            files = list(self._walk(folder, f"{name}/")) if own and runs else []
            if files and _complete_each_other(own, files):
                own += files
            else:
                apart += runs
        return own, apart

    def _walk(self, root: Path, prefix: str) -> Iterator[str]:
        for entry in sorted(os.scandir(root / prefix), key=lambda entry: entry.name):
            name = prefix + entry.name
            if os.path.isdir(entry) and not (prefix and entry.is_symlink()):
                if self._filter.enters(name):
                    yield from self._walk(root, f"{name}/")
            elif self._filter.wants(name) and os.path.isfile(entry):
                yield name


def _complete_each_other(own: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a subfolder has only what the run above it lacks: its workers' logs, or its results."""

    def kinds(names: Sequence[str]) -> set[str]:
        sources = [source_of(name) for name in names if not name.endswith((".json", ".csv"))]
        found = {"server" if source.worker else source.role for source in sources}
        return found | {"result" for name in names if name.endswith(".json")}

    has, adds = kinds(own), kinds(below)
    if adds == {"result"}:
        return True
    return "job" not in adds and has != {"other"} and not has & adds and adds != {"server", "result"}


def _saved_recipe(root: Path, names: Sequence[str]) -> Recipe | None:
    """The recipe that srtctl left beside the logs or above them. One that cannot be read is left out."""
    sweep_logs = [root / name for name in names if name.rpartition("/")[2].startswith("sweep_")]
    folders = [*(log.parent for log in sweep_logs), root]
    folders += [folder.parent for folder in folders if folder.resolve().name == "logs"]
    for folder in folders:
        # For one variant of an override file, `config.yaml` is the whole file.
        for path in [*sorted(folder.glob("config_*.yaml")), folder / "config.yaml"]:
            with suppress(OSError, FileError):
                if path.is_file() and path.stat().st_size <= yamlfile.MAX_BYTES:
                    file = parse_recipes(path.read_bytes(), str(path))
                    if file.looks_like_one and len(file.recipes) == 1:
                        return file.recipes[0]
    return None


def _concs_of(recipe: Recipe | None) -> tuple[int, ...]:
    """The points that a recipe asks for. InferenceX's client takes them from its variables."""
    if not recipe:
        return ()
    for path in (("env", "CONC_LIST"), ("env", "CONC"), ("concurrencies",)):
        if written := recipe.get("benchmark", *path):
            return tuple(int(number) for number in re.findall(r"\d{1,9}", str(written)))
    return ()
