"""The user's settings. They never come from the checkout, which may be a stranger's pull request."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from tui import paths, schema, yamlfile
from tui.errors import FileError, SweeptopError
from tui.secrets import register_secrets

_USER_NAME = re.compile(r"\w[\w.@$-]*", re.ASCII)
_SWEEP_ID = re.compile(r"s-[a-z0-9]+", re.IGNORECASE)


class _Section(Struct, frozen=True, rename="kebab"):
    pass


class MethodNeeds(NamedTuple):
    """What a launch method needs of the settings."""

    setting: str  # beside `method`
    slurm: bool = False


MethodName = Literal["script", "srtctl", "runner"]
METHOD_NEEDS: dict[MethodName, MethodNeeds] = {
    "script": MethodNeeds("script"),
    "srtctl": MethodNeeds("command", slurm=True),
    "runner": MethodNeeds("fleet"),
}


class Launch(_Section, frozen=True):
    method: MethodName
    script: str | None = None  # absolute once loaded
    command: tuple[str, ...] = ("srtctl",)
    cwd: str | None = None
    fleet: str | None = None
    python: str | None = None  # on the login node, for InferenceX's launcher
    options: tuple[str, ...] = ()
    env: dict[str, str] = {}


class Cluster(_Section, frozen=True):
    host: str | None = None
    ssh_config: str | None = None  # absolute once loaded
    transport: Literal["paramiko", "openssh"] = "paramiko"
    python: str | None = None
    scheduler: Literal["slurm", "none"] = "slurm"
    runners: tuple[str, ...] = ()
    workdir: str = "~/sweeptop"  # a path on the cluster
    poll_seconds: Annotated[float, Meta(ge=0.1)] = 20
    launch: Launch | None = None
    watch_users: tuple[str, ...] = ()
    note: str = ""  # shown beside everything from this cluster


class SrtSlurm(_Section, frozen=True):
    path: str
    ref: str | None = None


class Checks(_Section, frozen=True):
    ignore: tuple[str, ...] = ()


class Compare(_Section, frozen=True):
    baseline: str | None = None  # a sweep's id, or a path, which is absolute once loaded
    noise_percent: Annotated[float, Meta(ge=0)] = 3


class Settings(_Section, frozen=True):
    repo: str | None = None
    srt_slurm: SrtSlurm | None = None
    clusters: dict[str, Cluster] = {}
    checks: Checks = Checks()
    compare: Compare = Compare()
    signatures: tuple[str, ...] = ()  # files of the user's own failure signatures
    theme: str = "dark"
    keys: dict[str, tuple[str, ...]] = {}
    alert: Literal["bell", "notification", "none"] = "bell"
    read_only: bool = False


def settings_file(given: Path | None = None) -> Path:
    return (given or Path(os.environ.get("SWEEPTOP_SETTINGS") or _default_file())).expanduser()


def _default_file() -> Path:
    return paths.config_dir() / "settings.yaml"


def load_settings(given: Path | None = None) -> Settings:
    """Local paths in the result are absolute."""
    file = settings_file(given)
    if file.exists():
        settings = _read(file)
    elif file == _default_file():
        settings = Settings()
    else:
        raise SweeptopError(
            f"The settings file {file} does not exist. Correct the path, or run `sweeptop init`."
        )
    if not settings.clusters and shutil.which("squeue"):
        return replace(settings, clusters={"local": Cluster()})
    return settings


def _read(file: Path) -> Settings:
    document = yamlfile.load(file)
    settings = schema.convert(document, Settings)

    def beside(path: str) -> str:
        return os.path.abspath(file.parent / os.path.expanduser(path))

    clusters = {}
    for name, cluster in settings.clusters.items():
        for path, problem in _problems(cluster):
            raise FileError(str(file), yamlfile.line_of(document.value, ("clusters", name, *path)), problem)
        launch = cluster.launch
        if launch:
            register_secrets(launch.env)
            launch = replace(launch, script=launch.script and beside(launch.script))
        clusters[name] = replace(
            cluster,
            host=(cluster.host or "").strip() or None,
            launch=launch,
            ssh_config=cluster.ssh_config and beside(cluster.ssh_config),
        )
    srt_slurm = settings.srt_slurm
    baseline = settings.compare.baseline
    if baseline and not _SWEEP_ID.fullmatch(baseline):
        baseline = beside(baseline)
    return replace(
        settings,
        compare=replace(settings.compare, baseline=baseline),
        repo=settings.repo and beside(settings.repo),
        srt_slurm=srt_slurm and replace(srt_slurm, path=beside(srt_slurm.path)),
        signatures=tuple(map(beside, settings.signatures)),
        clusters=clusters,
    )


def _problems(cluster: Cluster) -> Iterator[tuple[yamlfile.KeyPath, str]]:
    """What is wrong with a cluster's settings beyond their types, and where."""
    for user in cluster.watch_users:
        if not _USER_NAME.fullmatch(user):
            yield ("watch-users",), f"'{user}' is not a user name. Write several as a list: [ci, runner]"
    launch = cluster.launch
    if launch is None:
        return
    needs = METHOD_NEEDS[launch.method]
    if not getattr(launch, needs.setting):
        yield ("launch", needs.setting), f"the method '{launch.method}' needs `{needs.setting}:` beside it"
    if needs.slurm and cluster.scheduler == "none":
        yield ("launch", "method"), f"the method '{launch.method}' needs Slurm. Remove `scheduler: none`"
    for name in launch.env:
        if not (name.isascii() and name.isidentifier()):
            yield (
                ("launch", "env", name),
                f"'{name}' is not the name of a variable. Use letters, digits and _",
            )
