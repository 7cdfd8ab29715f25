"""What a diagnosis is made of. Run records store these, so fields are only ever added."""

from typing import Literal

from msgspec import Struct

from tui.diagnosis.vitals.model import Remark, StallWatch, Vitals

State = Literal["pending", "running", "passed", "partial", "failed", "not-run", "cancelled", "unknown"]
Kind = Literal[
    "gpu-oom",
    "kv-cache-capacity",
    "host-oom",
    "socket-timeout",
    "connection-lost",
    "collective",
    "kv-transfer",
    "gpu-fault",
    "startup-timeout",
    "time-limit",
    "node-failure",
    "preempted",
    "cancelled",
    "container",
    "disk",
    "port-in-use",
    "bad-config",
    "model-load",
    "crash",
    "hang",
    "compile",
    "bad-output",
]
# Slurm ended the job. What processes say after that is its effect.
STOPS: tuple[Kind, ...] = ("cancelled", "time-limit", "preempted", "node-failure")
# After these Slurm may start the job again.
REQUEUES: tuple[Kind, ...] = ("preempted", "node-failure")
Stage = Literal[
    "waiting",  # no log says anything yet
    "starting",
    "infrastructure",
    "workers",
    "warm-up",
    "benchmarking",
    "evaluating",
    "cleanup",
    "finished",
]
# Logs in these stages do not show that a job has started: a launcher talks while its job waits.
EARLY_STAGES: tuple[Stage, ...] = ("waiting", "starting")
Phase = Literal["start-up", "load", "graph capture", "warm-up", "serving"]


class Cause(Struct, frozen=True, omit_defaults=True):
    """Why something failed. One that only Slurm or an exit code tells of has no file and line 0."""

    kind: Kind
    text: str
    file: str = ""  # as it was named to the diagnoser
    line: int = 0
    offset: int = 0  # of the line's first byte
    excerpt: tuple[str, ...] = ()  # the lines that lead up to it, itself, and any that explain it
    time: float | None = None  # the log's own clock; see `timestamps`
    worker: str | None = None  # such as "prefill w0"
    role: str | None = None
    node: str | None = None
    phase: Phase | None = None
    repeats: int = 1  # the same error, from every rank and worker
    consequences: int = 0  # other errors that follow from it
    remedy: str = ""
    blames_node: bool = False  # the fault is `node`'s own, so another recipe would fail there too


class FailureLine(Struct, frozen=True):
    file: str
    line: int
    offset: int
    kind: Kind


class Metrics(Struct, frozen=True, omit_defaults=True):
    """Throughput is in tokens/s and latency in seconds. Latencies are medians unless named otherwise."""

    total_tput: float | None = None
    output_tput: float | None = None
    gpus: int | None = None
    tput_per_gpu: float | None = None
    output_tput_per_gpu: float | None = None
    input_tput_per_gpu: float | None = None
    interactivity: float | None = None  # tokens/s per user
    ttft: float | None = None
    tpot: float | None = None
    e2e: float | None = None
    p99_ttft: float | None = None
    duration: float | None = None
    agentic: bool = False
    # GPU power, under upstream's names. Invalid power has no figures.
    power_valid: bool | None = None  # None if none was recorded
    avg_power_w: float | None = None  # of one GPU
    avg_total_gpu_power_w: float | None = None
    joules_per_input_token: float | None = None  # the energy of all GPUs, as in the next two
    joules_per_output_token: float | None = None
    joules_per_total_token: float | None = None


class Point(Struct, frozen=True, omit_defaults=True):
    """One concurrency of a run. It can pass with a few requests lost, where upstream allows that."""

    conc: int
    state: State
    cause: Cause | None = None
    completed: int | None = None
    asked: int | None = None
    started: float | None = None  # the log's own clock
    ended: float | None = None
    metrics: Metrics | None = None
    suspicion: Cause | None = None  # see `Snapshot.suspicion`

    @property
    def lost(self) -> int:
        """How many requests are known to have failed."""
        if self.completed is None or self.asked is None:
            return 0
        return max(0, self.asked - self.completed)


class Gpus(Struct, frozen=True):
    """For results whose name does not say. An aggregated server has only a total."""

    total: int
    prefill: int = 0
    decode: int = 0


class ReadyWorkers(Struct, frozen=True):
    role: str  # "prefill", "decode" or "agg"
    ready: int
    expected: int


class Evaluation(Struct, frozen=True):
    """An accuracy run. With scores but nothing to hold them against, its state is `unknown`."""

    state: State
    scores: tuple[tuple[str, float], ...] = ()  # ("gsm8k exact_match,strict-match", 0.95)
    thresholds: tuple[tuple[str, float], ...] = ()  # the least that passes, by the name of the score

    @property
    def verdict(self) -> str:
        """The state as it is shown."""
        return "scored" if self.state == "unknown" and self.scores else self.state


class Activity(Struct, frozen=True, omit_defaults=True):
    """What a live run is busy with: its slowest worker's start-up, or the point that is running."""

    what: str  # such as "loading weights", "capturing graphs", "requests" or "profiling"
    fraction: float | None = None
    worker: str | None = None  # during start-up
    done: int | None = None  # requests, during a point
    total: int | None = None
    expected_end: float | None = None  # of this step, by the cluster's clock

    @property
    def words(self) -> str:
        """`loading weights 41% · decode w1`, or `requests 120/640 19%`."""
        parts = [self.what]
        if self.done is not None:
            parts.append(f"{self.done:,}/{self.total:,}" if self.total else f"{self.done:,} done")
        if self.fraction is not None:
            parts.append(f"{self.fraction:.0%}")
        if self.worker:
            parts.append(f"· {self.worker}")
        return " ".join(parts)


class Snapshot(Struct, frozen=True, omit_defaults=True):
    """All that the logs and results of one run say."""

    state: State = "pending"
    stage: Stage = "waiting"
    points: tuple[Point, ...] = ()
    cause: Cause | None = None
    workers: tuple[ReadyWorkers, ...] = ()
    failures: tuple[FailureLine, ...] = ()  # by file, then by line
    evaluation: Evaluation | None = None
    finished: bool = False  # the logs say that the run is over
    # When the points will be done at the pace so far, by the cluster's clock.
    expected_end: float | None = None
    # An error of a live run that nothing confirms yet: no process died and no request failed. It changes
    # no state, and becomes the `cause` or goes away.
    suspicion: Cause | None = None
    activity: Activity | None = None  # only while the run is live
    vitals: tuple[Vitals, ...] = ()
    health: tuple[Remark, ...] = ()
    stall: StallWatch | None = None
