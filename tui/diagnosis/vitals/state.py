"""What tui.relay.logfilter.vitals sends about one log, and a run's logs sorted by worker."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from tui.diagnosis.sources import ENGINE_ROLES, source_of
from tui.diagnosis.vitals.formats import SERIES
from tui.text import sanitize

DAY = 86400
_ZONE_STEP = 3600
_ZONE_SLACK = 60
_ENGINES = ("sglang", "vllm", "trtllm")


class Spell(NamedTuple):
    """The latest stretch of time in which something held."""

    began: float
    ended: float
    earlier: float  # the length of all earlier ones
    longest_pause: float  # between any two

    @property
    def seconds(self) -> float:
        return self.ended - self.began


class RankState(Struct, frozen=True):
    last: dict[str, float]
    max: dict[str, float]
    spells: dict[str, Spell]  # "working", "queueing" and "full"
    series: tuple[tuple[float | None, ...], ...]  # a time, then the figures of `formats.SERIES`


class SourceState(Struct, frozen=True):
    ranks: dict[str, RankState]  # "" for lines that name none
    totals: dict[str, float]


class LogVitals(Struct, frozen=True):
    """Times are seconds since the midnight before the first line, by the log's own clock."""

    end: float | None  # the log's last timestamp
    step: float  # of the series
    sources: dict[str, SourceState]  # by format
    notes: dict[str, list[tuple[float | None, str]]]


@dataclass(frozen=True)
class EngineLog:
    name: str
    worker: str
    role: str
    vitals: LogVitals
    written: float  # when, by the cluster's clock
    shift: float  # makes its times comparable with the run's other logs

    def cluster_time(self, time: float) -> float:
        """A time of this log by the cluster's clock, whatever its zone; never too early."""
        age = (self.vitals.end or time) - time
        # Two programs that write to one log may be in different zones.
        if age < 0 or (age > _ZONE_STEP / 2 and (age + _ZONE_SLACK) % _ZONE_STEP < 2 * _ZONE_SLACK):
            return self.written
        return self.written - age


@dataclass(frozen=True)
class RankLines:
    """The lines of one format and one rank, in one log."""

    log: EngineLog
    format: str
    rank: int | None
    state: RankState

    def spell(self, name: str, live: bool) -> Spell | None:
        """By a clock that the run's logs share.

        Of a live run, one log may have been read further than another. There it is the cluster's clock,
        which takes what a log says last for the present. A copy's times of writing may be lost.
        """
        spell = self.state.spells.get(name)
        shift = self.log.written - (self.log.vitals.end or 0) if live else self.log.shift
        return spell and spell._replace(began=spell.began + shift, ended=spell.ended + shift)

    def span(self) -> list[float]:
        """The times of its earliest and latest samples, if it has any."""
        times = [sample[0] for sample in self.state.series if sample[0] is not None]
        return [min(times) + self.log.shift, max(times) + self.log.shift] if times else []

    def values(self, figure: str) -> list[float]:
        column = SERIES.index(figure) + 1
        return [value for sample in self.state.series if (value := sample[column]) is not None]


def engine_logs(states: Mapping[str, tuple[LogVitals, float]]) -> list[EngineLog]:
    """`states` has each log's latest state, and when the log was last written."""
    logs: list[EngineLog] = []
    for name, (vitals, written) in sorted(states.items(), key=lambda item: (item[1][1], item[0])):
        # Each log counts from a midnight of its own, and a run may cross one.
        shift = 0
        if logs and vitals.end is not None and (other := logs[0]).vitals.end is not None:
            shift = round((other.vitals.end + written - other.written - vitals.end) / DAY) * DAY
        origin = source_of(name)
        logs.append(EngineLog(name, sanitize(origin.worker or "server"), origin.role, vitals, written, shift))
    return logs


def streams_of(log: EngineLog, formats: Iterable[str]) -> list[RankLines]:
    streams = []
    for name in formats:
        if source := log.vitals.sources.get(name):
            streams += [
                RankLines(log, name, int(rank) if rank else None, each) for rank, each in source.ranks.items()
            ]
    return streams


def streams_by_worker(logs: Iterable[EngineLog]) -> dict[str, list[RankLines]]:
    """The best that there is: workers' own logs, else a client's view of them, else copies in other logs."""
    logs = list(logs)
    own = [log for log in logs if log.role in ENGINE_ROLES]
    unnamed = [log for log in logs if log.role == "other"]
    for among, formats in ((own, _ENGINES), (unnamed, _ENGINES), (logs, ["aiperf"]), (logs, _ENGINES)):
        workers: dict[str, list[RankLines]] = {}
        for log in among:
            streams = streams_of(log, formats)
            if any("running" in stream.state.last for stream in streams):
                workers.setdefault(log.worker, []).extend(streams)
        if workers:
            return workers
    return {}
