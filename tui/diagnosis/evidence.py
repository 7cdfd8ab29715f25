"""Weighs each error line in the light of its traceback and its log, and picks the root cause."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

from tui.diagnosis.clocks import ANY_TIME, Clocks, Interval
from tui.diagnosis.items import Fault, File
from tui.diagnosis.kinds import KINDS
from tui.diagnosis.model import Cause, Kind, Phase
from tui.diagnosis.signatures import CONCLUSIVE, HINT, SYMPTOM, Signature, Signatures
from tui.diagnosis.sources import ENGINE_ROLES
from tui.text import shown

# Slurm ended the job. What processes say after that is its effect.
STOPS: tuple[Kind, ...] = ("cancelled", "time-limit", "preempted", "node-failure")

_WRAPPER = 20
_CASCADE_LINES = 300
_CHAINED = re.compile("During handling of the above exception|was the direct cause of the following")
_PHASE_OF_FRAME: tuple[tuple[Phase, re.Pattern[str]], ...] = (
    ("graph capture", re.compile(r"in (\w*capture\w*|init_\w*graphs)\b|Captur\w+ cuda graph", re.IGNORECASE)),
    ("load", re.compile(r"in (load_model|load_weights|create_weights|process_weights\w*)\b")),
)
_RANK_PREFIX = re.compile(r"^(?:\[rank\d+\]:|\d+: )?(?P<node>[A-Za-z][\w.-]*):\d+:\d+ \[\d+\]")
_NODE = re.compile(
    r"(?: ON |srun: error: |slurmstepd-|[Nn]ode failure on )(?P<node>[A-Za-z][\w.-]*)(?:: | CANC| FAIL|$)"
)
_CRITICAL = re.compile(r"Critical process '(?P<role>prefill|decode|agg)_(?P<index>\d+)_(?P<node>[^']+)'")


@dataclass(eq=False, slots=True)
class Error:
    file: File
    fault: Fault
    kind: Kind
    specificity: int
    remedy: str
    before: list[str]
    when: Interval  # by its file's clock
    order: float = math.inf  # when, by a clock that the run shares

    @property
    def is_hint(self) -> bool:
        return self.specificity <= HINT

    @property
    def is_symptom(self) -> bool:
        return self.specificity <= SYMPTOM


def weigh(files: Sequence[File], signatures: Signatures, clocks: Clocks) -> list[Error]:
    errors = [error for file in files for error in _errors_of(file, signatures, clocks)]
    if not errors:
        return []
    reference = min(errors, key=lambda error: (error.when == ANY_TIME, -error.specificity)).file
    shifts = {file: clocks.shift(file, reference) for file in files if file.faults}
    for error in errors:
        if (shift := shifts[error.file]) is not None and error.when[0] > -math.inf:
            # Without a stamp of its own, a line may be far later than the one before it.
            exact = error.fault.exact or error.when[1] == math.inf
            error.order = error.when[0 if exact else 1] + shift
    _discount_across_logs(errors, files, clocks)
    return errors


def _errors_of(file: File, signatures: Signatures, clocks: Clocks) -> Iterator[Error]:
    def first_line(*names: str) -> float:
        marks = [mark for mark in file.marked(*names) if mark.values != ["failed"]]
        return marks[0].line if marks else math.inf

    ready, succeeded = first_line("ready", "all ready", "healthy"), first_line("succeeded", "finished")
    stopping = first_line("stopping")
    contexts: dict[str, list[str]] = {}
    recognised_at = -math.inf
    unknown: Error | None = None
    for fault in file.faults:
        before = contexts[fault.key] = contexts.get(fault.key, []) if fault.before is None else fault.before
        signature = signatures.lines[fault.rule]
        if is_unknown := signatures.is_unknown_exception(fault.rule):
            signature = _by_traceback(signatures, "\n".join([*before, fault.text])) or signature
        if signature.kind == "none":
            continue
        kind, specificity = signature.kind, signature.specificity
        if is_unknown and kind == "crash" and fault.line - recognised_at < _CASCADE_LINES:
            specificity = min(specificity, _WRAPPER)
        survived = fault.line < ready < math.inf
        in_shutdown = fault.line > succeeded or (fault.line > stopping and kind not in STOPS)
        if (
            survived
            or (in_shutdown and specificity < CONCLUSIVE)
            or (fault.line > succeeded and kind in STOPS)
        ):
            specificity = min(specificity, HINT)
        when = clocks.when(file, fault, fault.exact)
        error = Error(file, fault, kind, specificity, signature.remedy or KINDS[kind].remedy, before, when)
        if is_unknown and kind == "crash":
            if (
                unknown
                and any(map(_CHAINED.search, before))
                and fault.line - unknown.fault.line < _CASCADE_LINES
            ):
                # Of a chain of unknown exceptions, the last is the one that was not handled.
                error.specificity = (
                    max(specificity, unknown.specificity) if specificity > HINT else specificity
                )
                unknown.specificity = min(unknown.specificity, _WRAPPER)
            unknown = error
        elif kind in STOPS:
            stopping = min(stopping, fault.line)
        elif specificity > _WRAPPER + 10:
            recognised_at = fault.line
        yield error


@lru_cache(maxsize=4096)
def _by_traceback(signatures: Signatures, traceback: str) -> Signature | None:
    for signature in signatures.tracebacks:
        pattern = signature.pattern or "|".join(map(re.escape, signature.anchors))
        if re.search(pattern, traceback, re.IGNORECASE):
            return signature
    return None


def _discount_across_logs(errors: list[Error], files: Sequence[File], clocks: Clocks) -> None:
    """Vague errors that the server outlived to pass its health check, and those that follow a stop."""
    healthy = [(file, clocks.time(mark.stamp)) for file in files for mark in file.marked("healthy")[:1]]
    stopped = min(
        (error.order for error in errors if error.kind in STOPS and error.fault.exact), default=math.inf
    )
    for error in errors:
        if error.kind in STOPS or error.specificity >= CONCLUSIVE:
            continue
        discounted = error.fault.exact and stopped <= error.order < math.inf and error.is_symptom
        discounted |= error.fault.exact and stopped + 1 <= error.order < math.inf
        for file, moment in healthy[:1]:
            shift = clocks.shift(error.file, file)
            discounted |= moment is not None and shift is not None and error.when[1] + shift < moment
        if discounted:
            error.specificity = min(error.specificity, HINT)


def root_of(errors: Sequence[Error]) -> Error | None:
    """The most specific error, and of those the earliest."""
    best: dict[File, Error] = {}
    for error in _originals(errors):
        rival = best.setdefault(error.file, error)
        if (-error.specificity, error.fault.at) < (-rival.specificity, rival.fault.at):
            best[error.file] = error
    return min(best.values(), key=_rank, default=None)


def _rank(error: Error) -> tuple[int, bool, float, bool, str]:
    # A client's error comes from the server's, even if the server took longer to say so.
    role = error.file.source.role
    return -error.specificity, role == "benchmark", error.order, role not in ENGINE_ROLES, error.file.name


def _originals(errors: Sequence[Error]) -> list[Error]:
    """The sweep log and a launcher's output repeat lines of other logs."""
    keys = {error.fault.key for error in errors if error.file.source.role != "job"}
    return [error for error in errors if error.file.source.role != "job" or error.fault.key not in keys]


def cause_of(root: Error, among: Sequence[Error], phase: Phase | None) -> Cause:
    """`phase` is that of the point; the engine's own log may know better."""
    fault, source = root.fault, root.file.source
    among = _originals(among)
    repeats = sum(error.fault.count for error in among if error.fault.key == fault.key) or 1
    text = shown(fault.text).strip()
    named = _CRITICAL.search(text) or _NODE.search(text) or _RANK_PREFIX.search(text)
    told = named.groupdict() if named else {}
    return Cause(
        kind=root.kind,
        text=text,
        file=root.file.name,
        line=fault.line,
        offset=fault.offset,
        excerpt=tuple(shown(line) for line in (*(fault.before or ()), fault.text, *fault.after)),
        time=root.when[0] if root.when[0] > -math.inf else None,
        worker=f"{told['role']} w{told['index']}"
        if "role" in told
        else source.worker and shown(source.worker),
        role=told.get("role") or (None if source.role == "other" else source.role),
        node=shown(source.node) if source.node else told.get("node"),
        phase=_phase(root, phase),
        repeats=repeats,
        consequences=sum(e.fault.count for e in among if e.fault.key != fault.key and e.kind != "cancelled"),
        remedy=shown(root.remedy),
    )


def _phase(root: Error, of_point: Phase | None) -> Phase | None:
    if of_point in ("serving", "warm-up"):
        return of_point
    traceback = "\n".join([*root.before, root.fault.text])
    for phase, frame in _PHASE_OF_FRAME:
        if frame.search(traceback):
            return phase
    marks = root.file.marked("load", "graph capture", "start-up", "ready")
    reached = [mark.name for mark in marks if mark.line <= root.fault.line]
    if not reached:
        return of_point
    return of_point or "serving" if "ready" in reached else cast(Phase, reached[-1])
