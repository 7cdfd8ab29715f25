"""The method `script`: the site's own batch script, submitted with sbatch or run as a process."""

import codecs
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tui.catalog.catalog import Catalog
from tui.cluster.doctor import Check, missing_programs
from tui.cluster.link import Link
from tui.cluster.watch import Root
from tui.errors import SweeptopError
from tui.runs.launch.changes import parse_time_limit, slurm_time
from tui.runs.methods.base import (
    SUBMIT_SECONDS,
    LaunchMethod,
    LaunchSpec,
    RemoteCommand,
    TimeLimit,
    UploadFile,
    node_list,
    require_own_cluster,
)
from tui.runs.methods.needs import Needs, script_needs
from tui.runs.model import Allocation, Receipt, Record
from tui.settings import Launch

MAX_SCRIPT_BYTES = 4_000_000  # Slurm's own default
_FLAGS_IN_FRONT = re.compile(r"^-[HOQsvW]+(?=\w)")  # those of sbatch that take no value, as in -Hvt30


class ScriptMethod(LaunchMethod):
    name = "script"
    program = "sbatch"
    advice = "Check the script and `options:` in the settings."

    def accept(self, spec: LaunchSpec) -> LaunchSpec:
        return replace(spec, source=_read_script(spec.launch))

    def recipe(self, spec: LaunchSpec) -> dict[str, Any] | None:
        """The time limit and the excluded nodes go to sbatch, so the recipe stays as it is."""
        return spec.task.recipe

    def time_limit(self, spec: LaunchSpec) -> TimeLimit:
        return TimeLimit(parse_time_limit(_sbatch_option(spec.source, spec.launch, "--time", "-t") or ""))

    def command(self, spec: LaunchSpec, home: str) -> RemoteCommand:
        task, directory = spec.task, spec.directory(home)
        script, logs, recipe = f"{directory}/job", f"{directory}/logs", f"{directory}/recipe.yaml"
        files = (UploadFile(script, spec.source, 0o700), *self.recipe_files(spec, recipe))
        env = {**spec.environment(spec.job_name), "SWEEPTOP_LOG_DIR": logs}
        if task.recipe is not None:
            env["SWEEPTOP_RECIPE"] = recipe
        if spec.cluster.scheduler == "none":
            # The interpreter is named, since a work directory may be mounted noexec.
            interpreter = spec.source.partition("\n")[0].removeprefix("#!").strip().split(maxsplit=1)
            argv = (*interpreter, script)
            return RemoteCommand(
                "process", argv, env, directory, f"{logs}/job.out", files, limit=task.time_limit
            )
        # The variables travel in sbatch's own environment, where commas and quotes mean nothing.
        argv = ("sbatch", *_sbatch_arguments(spec, logs), script)
        return RemoteCommand(
            "submit", argv, env, directory, f"{directory}/submit.log", files, limit=SUBMIT_SECONDS
        )

    def roots(self, record: Record, receipt: Receipt, jobs: tuple[Allocation, ...]) -> list[Root]:
        return [Root(f"{record.directory}/logs")]

    def needs(self, spec: LaunchSpec, link: Link) -> Needs:
        return script_needs(spec, _sbatch_arguments(spec, spec.directory("~")))

    def check(self, link: Link, launch: Launch, catalog: Catalog) -> Check:
        try:
            script = _read_script(launch)
        except SweeptopError as error:
            return Check("launch", "failed", str(error), "`script:` is a file on this machine.")
        if link.cluster.scheduler == "none" or missing_programs(link, "sbatch"):
            return Check("launch", "ok", f"the script {launch.script} is readable")
        options = _sized_options(launch, nodes=1, gpus=1)
        trial = link.run(
            ["sbatch", "--test-only", *options],
            stdin=script.encode("utf-8", "surrogateescape"),
            env=launch.env,
        )
        if trial.ok:
            return Check("launch", "ok", f"sbatch would accept {launch.script}")
        detail = f"sbatch would refuse {launch.script}: {trial.complaint}"
        remedy = "Correct `options:`, or the script's #SBATCH lines."
        if options != list(launch.options):
            return Check("launch", "warning", detail, f"{remedy} This trial asked for one node and one GPU.")
        return Check("launch", "failed", detail, remedy)


def _read_script(launch: Launch) -> str:
    """The site's script, with every byte kept, whatever its encoding."""
    path = launch.script or ""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_SCRIPT_BYTES + 1)
    except OSError as error:
        raise SweeptopError(
            f"The script {path} cannot be read: {error.strerror}. Correct `script:` in the settings."
        ) from error
    if len(data) > MAX_SCRIPT_BYTES:
        raise SweeptopError(f"The script {path} is larger than the limit of {MAX_SCRIPT_BYTES // 10**6} MB.")
    if b"\0" in data:
        raise SweeptopError(f"The script {path} holds a NUL byte, which sbatch refuses. Save it as UTF-8.")
    data = data.removeprefix(codecs.BOM_UTF8)
    if data.count(b"\r\n") == data.count(b"\n"):  # saved on Windows, and so could not run as it is
        data = data.replace(b"\r\n", b"\n")
    script = data.decode("utf-8", "surrogateescape").lstrip("\n")
    if not script.strip():
        raise SweeptopError(f"The script {path} is empty.")
    if "\r" in script.partition("\n")[0]:
        raise SweeptopError(f"{path}:1: the line holds a CR. Save the script with LF line ends.")
    if not script.startswith("#!"):
        script = f"#!/bin/bash\n{script}"
    for option in ("--clusters", "--cluster"):  # sbatch takes both
        require_own_cluster(_sbatch_option(script, launch, option, "-M"), f"`options:` or {path}")
    return script


def _sized_options(launch: Launch, nodes: int, gpus: int) -> list[str]:
    return [word.replace("{nodes}", str(nodes)).replace("{gpus}", str(gpus)) for word in launch.options]


def _sbatch_arguments(spec: LaunchSpec, logs: str) -> list[str]:
    task = spec.task
    # The tag is given twice, since a site's options may replace either.
    words = ["--parsable", f"--job-name={spec.job_name}", f"--comment={spec.job_name}", "--export=ALL"]
    words += _sized_options(spec.launch, task.nodes, task.gpus.total)
    if task.time_limit:
        words.append(f"--time={slurm_time(task.time_limit)}")
    if task.exclude:
        standing = _sbatch_option(spec.source, spec.launch, "--exclude", "-x")
        words.append(f"--exclude={node_list(standing, task.exclude)}")
    output = _output_pattern(logs)
    return [*words, f"--output={output}", f"--error={output}", "--open-mode=append"]


def _sbatch_option(script: str, launch: Launch, long: str, short: str) -> str | None:
    """An option's value as the site's script and `options` set it. The last one counts."""
    words = [_FLAGS_IN_FRONT.sub("-", word) for word in (*_directives(script), *launch.options)]
    value = None
    for word, following in zip(words, [*words[1:], None], strict=False):
        if word in (long, short):
            value = following
        elif word.startswith((f"{long}=", short)):
            value = word.removeprefix(f"{long}=").removeprefix(short)
    return value


def _directives(script: str) -> Iterator[str]:
    """The words of the #SBATCH lines, which end at the first command."""
    for line in script.split("\n"):
        if line.startswith("#SBATCH"):
            try:
                yield from shlex.split(line.removeprefix("#SBATCH"), comments=True)
            except ValueError:  # sbatch will say what is wrong with it
                continue
        elif line.strip() and not line.lstrip().startswith("#"):
            return


def _output_pattern(logs: str) -> str:
    """Slurm expands %, unless the path has a backslash: then it expands nothing and drops single ones."""
    if "\\" in logs:
        return logs.replace("\\", "\\\\") + "/slurm.out"
    return logs.replace("%", "%%") + "/slurm-%j.out"
