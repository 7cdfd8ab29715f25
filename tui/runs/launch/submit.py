"""Carries out plans. The record comes first, and the keeper's claim lets each command run only once."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from shlex import join
from typing import Any

from tui import relay
from tui.cluster.errors import LinkError, NotSent, RemoteError
from tui.errors import ActionFailed, SweeptopError
from tui.runs.launch import workspace
from tui.runs.launch.changes import leaves
from tui.runs.launch.environment import secrets_for
from tui.runs.launch.plan import Plan, require_no_blockers, require_no_errors
from tui.runs.methods.base import RemoteCommand, workspace_of
from tui.runs.model import Receipt, Record
from tui.runs.run import Run
from tui.runs.tracking.live.monitor import ClusterMonitor
from tui.runs.tracking.status import ending
from tui.secrets import is_secret, redact
from tui.text import count

_log = logging.getLogger(__name__)

# How long a launch waits to learn the job's id. The keeper waits far longer, and the board picks it up.
PATIENCE = 90
# After a submit that the controller did not answer: the keeper looks for the job for 8 s.
_UNANSWERED_PATIENCE = 12
_RECONNECT_PATIENCE = 20
_ASK_QUEUE_AFTER = 10
# Hiding a shorter value would blot out ordinary words of the log.
_SHORTEST_SECRET = 6


class LaunchFailed(ActionFailed):
    """A launch that stopped part of the way. `runs` are those with a record, the one that failed included."""

    def __init__(self, message: str, runs: list[Run]) -> None:
        super().__init__(message)
        self.runs = runs


def launch(plans: Sequence[Plan], monitor_of: Callable[[str], ClusterMonitor], *, force: bool) -> list[Run]:
    """Submits the plans in order, and stops at the first that fails or at Ctrl+C."""
    require_no_blockers(plans)
    if not force:
        require_no_errors(plans)
    monitors = {plan.cluster: monitor_of(plan.cluster) for plan in plans}
    for monitor in monitors.values():
        monitor.link.connect()

    progress = _LaunchProgress(plans, monitors)
    try:
        progress.submit()
        for monitor in monitors.values():
            monitor.poll()
    except SweeptopError as error:
        if not progress.recorded:
            raise
        raise LaunchFailed(f"{error}{progress.untried_words()}", progress.runs()) from error
    except KeyboardInterrupt:
        raise LaunchFailed(progress.interrupted_words(), progress.runs()) from None
    return progress.runs()


class _LaunchProgress:
    """The plans of one launch, and how far it has come."""

    def __init__(self, plans: Sequence[Plan], monitors: dict[str, ClusterMonitor]) -> None:
        self._plans, self._monitors = plans, monitors
        self._uploads: dict[tuple[str, str], str] = {}
        self.recorded: list[Plan] = []
        self._submitted: list[Plan] = []

    def submit(self) -> None:
        try:
            with ExitStack() as uploads:
                for plan in self._plans:
                    self._submit_one(plan, self._prepare_directory(plan, uploads))
        except SweeptopError:
            self._remove_unused_directory()
            raise

    def runs(self) -> list[Run]:
        return [self._monitors[plan.cluster].run(plan.id) for plan in self.recorded]

    def untried_words(self) -> str:
        left = len(self._plans) - len(self.recorded)
        return f" Not tried: {count(left, 'more job')}." if left else ""

    def interrupted_words(self) -> str:
        if not self.recorded:
            return "Interrupted. Nothing was submitted."
        words = "Interrupted."
        if self._submitted:
            words += f" Submitted, and going on: {', '.join(plan.id for plan in self._submitted)}."
        if len(self.recorded) > len(self._submitted):
            words += f" Run {self.recorded[-1].id} may have been submitted: `sweeptop status` will tell."
        words += self.untried_words()
        return f"{words} Repeating this launch would run the submitted jobs twice."

    def _remove_unused_directory(self) -> None:
        """`clean` would never find the directory of a run that has no record."""
        for plan in self._plans[len(self.recorded) :][:1]:
            link = self._monitors[plan.cluster].link
            with suppress(SweeptopError):
                link.run(["rmdir", "--", plan.spec.directory(link.facts().home)])

    def _prepare_directory(self, plan: Plan, uploads: ExitStack) -> str:
        """Makes the run's directory, with a workspace if it needs one."""
        link = self._monitors[plan.cluster].link
        directory = plan.spec.directory(link.facts().home)
        try:
            link.mkdir(directory)
        except RemoteError as error:
            raise SweeptopError(
                f"Cannot make the run's directory on {error}. Make room there, or correct `workdir:` "
                "in the settings."
            ) from error
        if plan.method.needs_workspace(plan.spec.task, plan.spec.launch):
            source = (plan.cluster, plan.task.checkout)
            if source not in self._uploads:
                upload = workspace.uploaded(link, Path(plan.task.checkout), directory)
                self._uploads[source] = uploads.enter_context(upload)
            workspace.make_workspace(link, self._uploads[source], workspace_of(directory))
        return directory

    def _submit_one(self, plan: Plan, directory: str) -> None:
        monitor = self._monitors[plan.cluster]
        command = plan.method.command(plan.spec, monitor.link.facts().home)
        record = _record(plan, command, directory, self._plans[0].id if plan.fail_fast else None)
        _log.debug("Submitting run %s on %s: %s", plan.id, plan.cluster, record.command)
        with monitor.starting(record):
            self.recorded.append(plan)
            _start(monitor, record, _request(plan, command, directory), plan.method.advice)
            self._submitted.append(plan)


def _record(plan: Plan, command: RemoteCommand, directory: str, fail_fast: str | None) -> Record:
    return Record(
        id=plan.id,
        cluster=plan.cluster,
        method=plan.method.name,
        created=time.time(),
        task=plan.task,
        scheduler=plan.spec.cluster.scheduler,
        tag=plan.spec.tag,
        directory=directory,
        command=redact(join(command.argv)),
        previous=plan.previous,
        fail_fast=fail_fast,
        sweep=plan.sweep,
        trial=plan.trial,
    )


def _request(plan: Plan, command: RemoteCommand, directory: str) -> dict[str, Any]:
    """What the keeper is sent: its own source, the command, and the secrets to hide in its output."""
    secrets = secrets_for(command.env)
    in_recipe = (
        str(item)
        for steps, value in leaves(plan.spec.task.recipe)
        if steps and is_secret(str(steps[-1]))
        for item in (value if isinstance(value, list) else [value])
    )
    return asdict(command) | {
        "source": _keeper_source(),
        "directory": directory,
        "tag": plan.spec.tag,
        "env": command.env | secrets,
        "secrets": [value for value in (*secrets.values(), *in_recipe) if len(value) >= _SHORTEST_SECRET],
    }


@cache
def _keeper_source() -> str:
    return Path(relay.__file__).with_name("keeper.py").read_text(encoding="utf-8")


def _start(monitor: ClusterMonitor, record: Record, request: dict[str, Any], advice: str) -> None:
    """Starts the keeper, and returns once the run has a job or a process.

    Repeating the request only reads the receipt again.
    """
    began = time.monotonic()
    deadline, ask_queue_at = began + PATIENCE, began + _ASK_QUEUE_AFTER
    maybe_sent, doubt = False, "it has not answered yet"
    while time.monotonic() < deadline:
        try:
            if maybe_sent:
                monitor.link.connect()
            receipt = ending.receipt_from(
                monitor.link.call("receipts.start", finish=True, request=request, wait=2)
            )
        except (LinkError, RemoteError) as error:
            if isinstance(error, NotSent) and not maybe_sent:
                monitor.take_receipt(record.id, Receipt("abandoned", output=f"Never submitted: {error}"))
                raise
            maybe_sent, doubt = True, str(error)
            deadline = min(deadline, time.monotonic() + _RECONNECT_PATIENCE)
            time.sleep(1)
            continue
        maybe_sent = True
        monitor.take_receipt(record.id, receipt)
        if receipt.jobs or (receipt.pid and request["role"] != "submit"):
            return
        if receipt.phase == "abandoned":
            raise ActionFailed(f"{monitor.name}: {ending.refusal_of(record, receipt, ())}")
        if receipt.phase == "running" and receipt.output:
            doubt = receipt.output
            deadline = min(deadline, time.monotonic() + _UNANSWERED_PATIENCE)
        elif receipt.phase != "running" or time.monotonic() > ask_queue_at:
            monitor.poll()  # the job may exist, whatever the command said
            ask_queue_at = time.monotonic() + 2 * _ASK_QUEUE_AFTER
            jobs = monitor.run(record.id).status.jobs
            if refusal := ending.refusal_of(record, receipt, jobs):
                raise ActionFailed(f"{monitor.name}: {refusal.rstrip('.')}. {advice}")
            if jobs:
                return
            if receipt.phase == "lost":
                doubt = "the process that submitted it was killed"
                break
    raise ActionFailed(
        f"It is not known yet whether run {record.id} has a job on {monitor.name}: {doubt.rstrip('.')}. "
        f"Do not launch it again: if there is one, the board and `sweeptop status {record.id}` will find it."
    )
