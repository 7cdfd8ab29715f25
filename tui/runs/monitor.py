"""Follows the runs of one cluster: one look at the queue a period, and a watch on each live run's logs."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec

from tui.catalog.catalog import Catalog
from tui.catalog.recipe import Recipe
from tui.cluster.ask import Ask
from tui.cluster.errors import NoAccounting
from tui.cluster.jobs import Job
from tui.cluster.link import Link
from tui.cluster.slurm import Slurm
from tui.cluster.supervisor import Status as LinkStatus
from tui.cluster.watch import Event, Items
from tui.diagnosis.diagnoser import Diagnoser
from tui.diagnosis.signatures import load_signatures
from tui.diagnosis.spec import sieve_spec
from tui.errors import SweeptopError
from tui.runs import matching, verdict
from tui.runs.board import ClusterView, Guess, Run, array_of
from tui.runs.follower import Follower, expected_points, first_status
from tui.runs.model import Receipt, Record, Status
from tui.runs.store import Store
from tui.runs.warnings import blamed_node, live_warnings, suspect_nodes
from tui.settings import Settings
from tui.text import shown

# A record is written moments before its command is sent. After this, its launch has been interrupted.
UNCLAIMED_SECONDS = 15
# The next few waiting jobs are watched before the queue shows them started, so that no failure is seen late.
_WAITING_WATCHES = 32
_PUBLISH_SECONDS = 0.25
_PARTITIONS_KEEP_SECONDS = 600


@dataclass(frozen=True)
class Context:
    """What the monitors of one tracker share."""

    settings: Settings
    store: Store
    ask: Ask | None
    changed: Callable[[], None]
    discover: Callable[[], Collection[str]]  # loads new records, and gives the id of every run
    report: Callable[[str], None]


def receipt_from(reply: Mapping[str, Any]) -> Receipt:
    receipt = msgspec.convert(reply, Receipt)
    return msgspec.structs.replace(receipt, output=verdict.last_words(receipt.output))


class Monitor:
    """Thread-safe. `runs` and `view` are replaced whole, so reading them never waits."""

    def __init__(self, name: str, context: Context) -> None:
        self.name = name
        self.cluster = context.settings.clusters[name]
        self.link = Link(name, self.cluster, context.ask, self._link_changed)
        self.slurm = Slurm(self.link)
        self.runs: Mapping[str, Run] = {}
        self.view = ClusterView(name, self.link.status, self.cluster.note)
        self.launching: set[str] = set()
        self.only: Collection[str] | None = None  # a command follows the logs of just the runs that it names
        self.wants_nodes = False
        self.wake = threading.Event()
        self._context = context
        self._followers: dict[str, Follower] = {}
        self._changed = threading.Condition()
        self._polling = threading.Lock()
        self._polled_at = self._nodes_read_at = self._published_at = -float("inf")
        self._failure: str | None = None
        self._accounting_answers = True
        self._clock_offset = 0.0
        self._suspects: dict[str, str] = {}
        self._recipes: dict[str, Recipe | None] = {}
        self._guessed_with: dict[str, object] = {}
        self._closed = False

    # Runs

    def add(self, runs: Iterable[tuple[Record, Status | None]]) -> None:
        with self._changed:
            new = [
                Follower(r, status or first_status(r)) for r, status in runs if r.id not in self._followers
            ]
            self._followers |= {follower.record.id: follower for follower in new}
            self._update(new)

    def remove(self, ids: Iterable[str]) -> None:
        with self._changed:
            for run_id in ids:
                if follower := self._followers.pop(run_id, None):
                    follower.stop_watching()
            self._publish([])

    def take_receipt(self, run_id: str, receipt: Receipt) -> None:
        with self._changed:
            self._followers[run_id].take_receipt(receipt)
            self._update([self._followers[run_id]])

    def identify(self, record: Record) -> None:
        with self._changed:
            follower = self._followers[record.id]
            follower.record, follower.guess = record, None
            self._update([follower])

    def reread(self, run_id: str) -> None:
        with self._changed:
            follower = self._followers[run_id]
            follower.status = msgspec.structs.replace(follower.status, settled=False)
            self._update([follower])

    def refresh_logs(self) -> None:
        with self._changed:
            for follower in self._followers.values():
                if follower.watch:
                    follower.watch.refresh()

    def wait_for_logs(self) -> None:
        """Returns when every followed run is up to date, or the link is lost."""
        with self._changed:
            self._changed.wait_for(
                lambda: (
                    self._closed
                    or self.link.status.state != "up"
                    or all(follower.is_current for follower in self._followers.values())
                )
            )

    def close(self) -> None:
        self._closed = True
        self.wake.set()
        self.link.close()

    # Polling

    def poll_if_due(self) -> float:
        """Returns the seconds until it is next due. While the link is down, nothing is asked."""
        period = self.cluster.poll_seconds
        if self.link.status.state != "up":
            return period
        if time.monotonic() >= self._polled_at + period:
            self.poll()
        if self.wants_nodes and time.monotonic() >= self._nodes_read_at + period:
            self._read_partitions()
        return max(0.0, self._polled_at + period - time.monotonic())

    def poll(self) -> None:
        """Reads receipts and the queue now. A failure leaves everything as it was, and stale."""
        with self._polling:
            failure = None
            try:
                self._clock_offset = self.link.facts().clock_offset
                self._read_receipts()
                if self.cluster.scheduler == "slurm":
                    self._read_queue()
            except SweeptopError as error:
                failure = shown(str(error))
            # An attempt that never reached the cluster is repeated as soon as the link is back.
            if not failure or self.link.status.state == "up":
                self._polled_at = time.monotonic()
            with self._changed:
                self._failure = failure
                self.view = replace(self.view, link=self.link.status)
                self.view = self.view if failure else replace(self.view, read_at=time.time())
                self._update(self._followers.values(), polled=True)

    def _read_receipts(self) -> None:
        with self._changed:
            waiting = [
                each for each in self._followers.values() if each.awaits_receipt and not each.status.ended
            ]
        if not waiting:
            return
        give_up = [
            each.record.directory
            for each in waiting
            if each.status.receipt.phase == "unclaimed"
            and each.record.id not in self.launching
            and time.time() - each.record.created > UNCLAIMED_SECONDS
        ]
        directories = [each.record.directory for each in waiting]
        replies = self.link.call("receipts.look", directories=directories, give_up=give_up)["receipts"]
        with self._changed:
            for follower, reply in zip(waiting, replies, strict=True):
                # Still unclaimed after giving up: its directory cannot be written, and so cannot be used.
                unusable = reply["phase"] == "unclaimed" and follower.record.directory in give_up
                follower.take_receipt(Receipt("abandoned") if unusable else receipt_from(reply))

    def _read_queue(self) -> None:
        asked_at = time.monotonic()
        queue = self.slurm.queue()
        known = self._context.discover()  # another copy may have launched one of these just now
        outgrown = any(job.is_pending and job.reason.startswith("Partition") for job in queue)
        if outgrown and asked_at > self._nodes_read_at + _PARTITIONS_KEEP_SECONDS:
            self._read_partitions()
        with self._changed:
            rows, strangers = matching.sort_queue(queue, self._followers.values())
            absent = [
                job_id
                for run_id, follower in self._followers.items()
                if not follower.status.settled and not matching.is_passing(follower.record)
                for job_id in follower.absent(rows.get(run_id, ()))
            ]
        history = self._history(absent)
        with self._changed:
            for job in strangers:
                if (record := matching.record_for(self.name, job, known)) and self._adopt(record):
                    rows[record.id] = [job]
            for run_id, follower in list(self._followers.items()):
                own = rows.get(run_id, [])
                if matching.is_passing(follower.record) and not own:
                    del self._followers[run_id]
                    continue
                if follower.status.ended and any(not job.is_over for job in own):
                    self._context.store.reopen(run_id)
                    follower.revive()
                if not follower.status.settled:
                    follower.take_jobs(own, history, self.view.partitions or (), asked_at)

    def _adopt(self, record: Record) -> bool:
        try:
            if not matching.is_passing(record) and not self._context.store.create(record):
                return False  # someone was quicker, and their record will be discovered
        except SweeptopError as error:
            self._context.report(str(error))
        self._followers[record.id] = Follower(record, first_status(record))
        return True

    def _history(self, ids: Sequence[str]) -> dict[str, list[Job]]:
        history: dict[str, list[Job]] = {}
        try:
            for job in self.slurm.history(ids):
                history.setdefault(array_of(job.id), []).append(job)
            self._accounting_answers = True
        except SweeptopError as error:
            self._accounting_answers = isinstance(error, NoAccounting)
        return history

    def _read_partitions(self) -> None:
        self._nodes_read_at = time.monotonic()
        if self.cluster.scheduler == "slurm":
            try:
                partitions, problem = tuple(self.slurm.partitions()), None
            except SweeptopError as error:
                partitions, problem = None, shown(str(error))
            with self._changed:
                known = self.view.partitions if partitions is None else partitions
                self.view = replace(self.view, partitions=known, nodes_stale=problem)
                self._context.changed()

    # Jobs started elsewhere

    def guess_keys(self, catalog: Catalog) -> None:
        """Asks the cluster once for each job that srtctl started, and for no other."""
        for run in list(self.runs.values()):
            evidence = (id(catalog), run.started, len(run.points))
            if run.task or self._guessed_with.get(run.id) == evidence or self._closed:
                continue
            try:
                found = self.guess_key(catalog, run)
            except SweeptopError:
                return
            self._guessed_with[run.id] = evidence
            with self._changed:
                if (follower := self._followers.get(run.id)) and not follower.record.task:
                    follower.guess = found
                    self._publish([follower])

    def guess_key(self, catalog: Catalog, run: Run, key: str | None = None) -> Guess | None:
        from tui.runs.guess import guess, recipe_as_run

        if self._recipes.get(run.id) is None:
            self._recipes[run.id] = recipe_as_run(self.link, run)
        return guess(catalog, run, self._recipes[run.id], key)

    # Keeping the snapshots current. All of these hold the lock.

    def _link_changed(self, status: LinkStatus) -> None:
        with self._changed:
            self.view = replace(self.view, link=status)
            self._publish(self._followers.values())
        self.wake.set()

    def _take_event(self, follower: Follower, generation: object, event: Event) -> None:
        with self._changed:
            if follower.diagnoser is generation:
                follower.take_event(event)
                # More items, or the end of the batch, are on their way.
                if not isinstance(event, Items) or time.monotonic() > self._published_at + _PUBLISH_SECONDS:
                    self._update([follower])

    def _update(self, followers: Iterable[Follower], *, polled: bool = False) -> None:
        followers = list(followers)
        room = None
        for follower in followers:
            if follower.status.settled:
                continue
            if follower.is_over and not follower.status.ended:
                self._guarded(partial(self._take_outcome, follower))
            if follower.watch is None and self._is_followed(follower):
                if follower.is_waiting and room is None:
                    watched = (each.is_waiting for each in self._followers.values() if each.watch)
                    room = _WAITING_WATCHES - sum(watched)
                if not follower.is_waiting or (room and room > 0 and follower.record.method != "elsewhere"):
                    room = room - 1 if room and follower.is_waiting else room
                    self._watch(follower)
            unsure = any(job.state == verdict.GONE for job in follower.status.jobs)
            follower.advance(may_settle=self._accounting_answers or not unsure)
            self._save(follower, all_of_it=polled)
        self._publish(followers)
        if polled and (suspects := suspect_nodes(self.runs.values())) != self._suspects:
            self._suspects = suspects
            self._publish(followers)

    def _is_followed(self, follower: Follower) -> bool:
        wanted = self.only is None or follower.record.id in self.only
        return wanted and self.view.read_at is not None and not follower.status.settled and not self._closed

    def _take_outcome(self, follower: Follower) -> None:
        """Another copy may have seen more of the end than this one can."""
        if outcome := self._context.store.outcome(follower.record.id):
            follower.status = follower.saved = outcome
            follower.stop_watching()

    def _watch(self, follower: Follower) -> None:
        record, task = follower.record, follower.record.task
        signatures = load_signatures(self._context.settings.signatures)
        diagnoser = Diagnoser(
            signatures, expected_points(record), task.gpus if task else None, bool(task and task.evaluate)
        )
        watch = self.link.watch(sieve_spec(signatures), [], partial(self._take_event, follower, diagnoser))
        follower.watch, follower.diagnoser = watch, diagnoser

    def _save(self, follower: Follower, *, all_of_it: bool) -> None:
        """Growing files and rising counts can wait for the next poll."""

        def gist(status: Status) -> object:
            states = [point.state for point in status.diagnosis.points]
            return status.diagnosis.state, states, status.receipt, status.jobs, status.ended, status.settled

        status, saved = follower.status, follower.saved
        if status == saved or matching.is_passing(follower.record):
            return
        if all_of_it or status.ended or gist(status) != gist(saved):
            self._guarded(partial(self._context.store.save, follower.record.id, status))
            follower.saved = status

    def _guarded(self, use_store: Callable[[], object]) -> None:
        """A full disk or a corrupt file is reported, and following goes on."""
        try:
            use_store()
        except SweeptopError as error:
            self._context.report(str(error))

    def _publish(self, followers: Iterable[Follower]) -> None:
        link = self.view.link
        if link.state != "connecting":  # which changes nothing about what is known
            down = link.state != "up" and shown(f"{link.reason} {link.remedy}".strip())
            self.view = replace(self.view, stale=down or self._failure)
        runs = {run_id: run for run_id, run in self.runs.items() if run_id in self._followers}
        for follower in followers:
            run = self._snapshot(follower)
            if follower.record.id in self._followers and run != runs.get(run.id):
                runs[run.id] = run
        self.runs = runs
        self._published_at = time.monotonic()
        self._changed.notify_all()
        self._context.changed()

    def _snapshot(self, follower: Follower) -> Run:
        run = Run(follower.record, follower.status, guess=follower.guess)
        stale = run.live and (self.view.stale is not None or self.view.read_at is None)
        warnings = [follower.trouble] if follower.trouble else []
        if run.live and run.job and run.job.never_starts:
            warnings.append(f"Job {run.job.id} {run.job.reason}.")
        if run.live and follower.caught_up and not stale and not follower.is_over:
            warnings += live_warnings(run.status, run.time_limit, time.time() + self._clock_offset)
        nodes = (*run.nodes,) if run.live else (blamed_node(run),) if run.cause else ()
        warnings += [self._suspects[node] for node in nodes if node in self._suspects]
        return replace(run, stale=stale, warnings=tuple(warnings))
