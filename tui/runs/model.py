"""What is stored about a run. Every later release must open these files, so fields are only ever added."""

from typing import Any, Literal

from msgspec import Struct, field

from tui.diagnosis.model import Gpus, Snapshot

VERSION = 1

Origin = Literal["launched", "elsewhere", "imported"]


class AppliedChange(Struct, frozen=True):
    """One value that differs from the checkout's, as text without secrets. None is absent."""

    path: str
    before: str | None
    after: str | None
    inherited: bool = False  # made for an earlier attempt

    @property
    def words(self) -> str:
        before, after = ("(absent)" if text is None else text or '""' for text in (self.before, self.after))
        words = f"{self.path}: {before} → {after}"
        return f"{words} (as in the attempt before)" if self.inherited else words


class Task(Struct, frozen=True, omit_defaults=True):
    """What a run is an attempt at: one job of a config key, narrowed and changed."""

    key: str
    job: int  # counts from 0 in the key's expansion
    label: str  # such as "2P1D DEP8"
    scenario: str  # such as "8k1k"
    row: dict[str, Any]  # the job with upstream's fields
    concs: tuple[int, ...]
    nodes: int
    gpus: Gpus
    recipe_name: str | None = None
    recipe_file: str | None = None  # in the checkout; None for one that lives only in srt-slurm
    recipe: dict[str, Any] | None = None  # resolved
    evaluate: bool = False
    variables: dict[str, str] = {}  # those that were changed
    time_limit: int | None = None  # seconds, if changed
    exclude: str = ""  # a Slurm node list
    changes: tuple[AppliedChange, ...] = ()
    checkout: str = ""
    commit: str | None = None
    dirty: bool = False  # with uncommitted edits
    fragment: bool = False  # the recipe is completed by upstream's launcher
    # What its layout's workflows export beyond the common variables. None removes one.
    exports: dict[str, str | None] = {}
    thresholds: dict[str, float] = {}  # the scores that an eval must reach


class Guess(Struct, frozen=True):
    """The job of the checkout that a run from elsewhere looks like. Never a fact until confirmed."""

    task: Task
    why: str


class Trial(Struct, frozen=True):
    """What a run tries, as one of several that differ only in these values."""

    values: dict[str, str]  # by the setting's path, as text without secrets

    @property
    def words(self) -> str:
        """`mem-fraction-static=0.85 max-running-requests=256`."""
        return " ".join(f"{path}={value}" for path, value in self.values.items())


class Record(Struct, frozen=True):
    """What was launched. Written once, before anything is submitted, and without secrets."""

    id: str
    cluster: str  # empty for an imported run
    method: str  # the launch method's name; a run that sweeptop did not launch has its origin here
    created: float
    task: Task | None = None  # None for a job started elsewhere, until its key is confirmed
    scheduler: Literal["slurm", "none"] = "slurm"
    tag: str = ""  # unique, and in the name of each job of the run
    directory: str = ""  # on the cluster, or on this machine for an imported run
    command: str = ""
    previous: str | None = None  # the attempt before
    fail_fast: str | None = None  # shared by the runs that are cancelled when one of them fails
    job_id: str | None = None  # of a job started elsewhere
    version: int = VERSION
    sweep: str | None = None  # None for a job started elsewhere, until its key is confirmed
    trial: Trial | None = None
    name: str = ""  # what an imported run is called where it came from
    guess: Guess | None = None  # of an imported run whose key is not certain
    row: dict[str, Any] | None = None  # what an imported run's files tell of its job, where it has no task
    user: str = ""  # of another user's job, which is only watched

    @property
    def origin(self) -> Origin:
        if self.method == "elsewhere":
            return "elsewhere"
        if self.method == "imported":
            return "imported"
        return "launched"


class Allocation(Struct, frozen=True, omit_defaults=True):
    """A Slurm job or array task, as last seen."""

    id: str
    state: str  # Slurm's word, or GONE once Slurm no longer knows the job
    live: bool
    name: str = ""
    reason: str = ""  # in words: why it waits, or how its script ended
    never_starts: bool = False
    started: float | None = None
    ended: float | None = None
    time_limit: int | None = None  # seconds
    nodes: tuple[str, ...] = ()
    gpus: int | None = None
    restarts: int = 0
    workdir: str = ""
    outputs: tuple[str, ...] = ()  # where its stdout and stderr go
    submitted: float | None = None  # with its id, this tells it from every other job


class Receipt(Struct, frozen=True, omit_defaults=True):
    """What the keeper on the cluster says of the command that it was given."""

    phase: Literal["unclaimed", "abandoned", "running", "lost", "ended"] = "unclaimed"
    pid: int | None = None
    started: float | None = None
    ended: float | None = None
    exit: int | None = None  # negative for a signal
    stopped: Literal["cancelled", "time-limit"] | None = None
    jobs: tuple[str, ...] = ()
    announced: dict[str, float] = {}  # when each of those was first named
    states: dict[str, str] = {}  # of a launcher's jobs when it exited
    output_dir: str | None = None  # as srtctl announced it
    output: str = ""  # its last words, if it failed
    keeper_lives: bool = False  # on the login node, although its directory shows no claim


class LogFile(Struct, frozen=True):
    name: str  # as causes name it
    path: str  # on the cluster
    size: int
    modified: float


class Cancellation(Struct, frozen=True):
    """That sweeptop cancelled a run."""

    after: str | None = None  # the run whose failure made fail-fast do it
    version: int = VERSION


class RunStatus(Struct, frozen=True):
    """The latest that is known of a run. Kept apart from its record, and replaced whole."""

    diagnosis: Snapshot  # its state is the run's
    receipt: Receipt = field(default_factory=Receipt)
    jobs: tuple[Allocation, ...] = ()
    files: tuple[LogFile, ...] = ()
    note: str = ""  # why there is no job, or no outcome
    ended: float | None = None  # set once the logs have been read to their end
    settled: bool = False  # and read again, after shared storage had time to show the last lines
    version: int = VERSION
    missing_since: float | None = None  # its files cannot be found, so nothing here is final
    cancellation: Cancellation | None = None
    cleaned: bool = False  # its directory on the cluster was deleted on request
