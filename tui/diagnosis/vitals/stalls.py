"""Says when a run has made no progress for much longer than its own pace."""

import math
import statistics
from collections.abc import Sequence

from tui.diagnosis.model import Point
from tui.diagnosis.sources import ENGINE_ROLES, source_of
from tui.diagnosis.vitals.model import Remark, StallWatch
from tui.diagnosis.vitals.state import EngineLog, RankLines, streams_of

_TIMES_THE_PACE = 3
_LEAST_PATIENCE = 40  # four of vLLM's lines, and soon enough to tell of a freeze within a minute
# Where an engine logs its steps, only a kernel build or a very long prefill explains minutes of silence.
_PATIENCE_WITH_STATISTICS = 240
# Where only finished requests show, or none is known to be waiting: an agent may think for minutes.
_PATIENCE_IN_DOUBT = 600
_SAME_EVENT = 60  # seconds within which two signs belong to one freeze
_STEADY_REQUESTS = 20  # fewer may be a client's test prompts, which say nothing of the pace
_PROBING = 30  # seconds of work that a server's warm-up and a readiness probe stay under
_STEP_FORMATS = ("sglang", "vllm", "trtllm")


def stall_watch(
    logs: Sequence[EngineLog],
    log_names: Sequence[str],
    points: Sequence[Point],
    measuring: bool | None,
    ended: bool,
) -> StallWatch | None:
    """`measuring` is whether the client has requests under way, or None if there is no client's log."""
    streams = [stream for log in logs for stream in streams_of(log, log.vitals.sources)]
    working = [stream for stream in streams if "working" in stream.state.spells]
    if not working or measuring is False:
        return None
    # A shutdown closes whatever requests were waiting, so afterwards only the client can tell.
    waiting = None if ended else _requests_are_waiting(streams)
    if measuring is None and not waiting:
        return None
    latest = max(working, key=_last_progress)
    patience, pace = _patience(working, points, in_doubt=waiting is False)
    pause = _longest_wait(latest)
    if _TIMES_THE_PACE * pause > patience:
        patience, pace = _TIMES_THE_PACE * pause, f"its longest pause so far was {duration(pause)}"
    since = _last_progress(latest)
    return StallWatch(since, patience, _quiet_first(logs, working, log_names, since), pace)


def _last_progress(stream: RankLines) -> float:
    return stream.log.cluster_time(stream.state.spells["working"].ended)


def _longest_wait(stream: RankLines) -> float:
    """The longest pause that requests may have waited through. The client's own start is none."""
    spell = stream.state.spells["working"]
    if spell.earlier < _PROBING:
        return 0
    return min(spell.longest_pause, stream.state.max.get("milliseconds", math.inf) / 1000)


def _requests_are_waiting(streams: Sequence[RankLines]) -> bool | None:
    """None if no log can tell: SGLang and TensorRT-LLM log no line when they fall idle."""
    answers = []
    for stream in streams:
        last, totals = stream.state.last, stream.log.vitals.sources[stream.format].totals
        if stream.format == "dynamo" and totals["received"]:
            answers.append(totals["received"] > totals["completed"])
        elif stream.format in ("vllm", "aiperf") and "running" in last:
            answers.append(last["running"] + last.get("queued", 0) > 0)
    return any(answers) if answers else None


def _patience(working: Sequence[RankLines], points: Sequence[Point], in_doubt: bool) -> tuple[float, str]:
    """How long a silence may last, and the pace that this rests on."""
    has_steps = any(stream.format in _STEP_FORMATS for stream in working)
    usual = _PATIENCE_WITH_STATISTICS if has_steps and not in_doubt else _PATIENCE_IN_DOUBT
    timed = [point.metrics for point in points if point.metrics and point.metrics.duration]
    latencies = [
        stream.state.max["milliseconds"] / 1000
        for stream in working
        if "milliseconds" in stream.state.max
        and stream.log.vitals.sources[stream.format].totals["completed"] >= _STEADY_REQUESTS
    ]
    if timed and not in_doubt and not timed[-1].agentic:
        seconds = timed[-1].duration or 0
        pace = f"the point before took {duration(seconds)}"
    elif latencies and not in_doubt and not has_steps:
        seconds = max(latencies)
        pace = f"its slowest request took {duration(seconds)}"
    else:
        return usual, "it made progress every few seconds before"
    patience = max(_LEAST_PATIENCE, _TIMES_THE_PACE * seconds)
    # Without steps to go by, a whole wave of requests may be under way in silence.
    return min(patience, usual) if has_steps else patience, pace


def _quiet_first(
    logs: Sequence[EngineLog], working: Sequence[RankLines], log_names: Sequence[str], since: float
) -> str | None:
    """The worker that Dynamo's frontend lost as progress stopped, or else the first to fall silent."""
    for log in logs:
        for time, namespace in log.vitals.notes.get("gone", ()):
            if time is not None and abs(log.cluster_time(time) - since) <= _SAME_EVENT:
                roles = ("prefill",) if "prefill" in namespace else ("decode", "agg")
                names = {origin.worker for origin in map(source_of, log_names) if origin.role in roles}
                if len(names) == 1:
                    return names.pop()
    by_worker = {stream.log.worker: stream for stream in sorted(working, key=_last_progress)}
    order = sorted((each for each in by_worker.values() if each.log.role in ENGINE_ROLES), key=_last_progress)
    first = next(iter(order), None)
    decode = next((each for each in order if each.log.role == "decode"), None)
    if first and decode and first.log.role == "prefill" and _stopped_in_mid_batch(decode):
        # A prefill worker rests while all requests are being decoded. Had it frozen, they would have drained.
        lead = _last_progress(decode) - _last_progress(first)
        if lead <= max(_SAME_EVENT, first.state.spells["working"].longest_pause):
            first = decode
    return first.log.worker if first else None


def _stopped_in_mid_batch(stream: RankLines) -> bool:
    running = stream.values("running")
    return bool(running) and running[-1] >= max(2, statistics.median(running) / 2)


def health_at(remarks: Sequence[Remark], watch: StallWatch | None, now: float) -> tuple[Remark, ...]:
    """A snapshot's remarks, and `stalled` if its time has come. `now` is on the cluster's clock."""
    if watch is None or now - watch.since <= watch.patience:
        return tuple(remarks)
    quiet_first = f" {watch.worker} went quiet first." if watch.worker else ""
    stalled = Remark(
        "stalled",
        watch.worker,
        f"No progress for {duration(now - watch.since)}",
        f"Requests are waiting and none advances, while {watch.pace}.{quiet_first}",
        "Take that worker's stack with `py-spy dump`, then cancel: the client would wait for hours.",
    )
    return (stalled, *remarks)


def duration(seconds: float) -> str:
    """`45 s` or `6 min`."""
    return f"{max(1, seconds):.0f} s" if seconds < 60 else f"{seconds / 60:.0f} min"
