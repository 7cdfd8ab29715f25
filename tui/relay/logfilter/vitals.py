"""Sums up the periodic statistics of an engine's log, in a state whose size does not grow with the log.

Such lines are most of a busy log, and Python cannot parse them all at grep's pace. So it parses the
latest line of each rank every few seconds of the log's time, and takes only the peaks from the rest.
tui.diagnosis.vitals.formats makes the spec, and tui.diagnosis.vitals.state describes the state.

Times are seconds since the midnight before the first line, by the log's own clock.
"""

import re
from functools import lru_cache
from typing import Any, Dict, Iterator, List, Optional, Pattern, Set, Tuple

from tui.relay.logfilter.literals import holds
from tui.relay.logfilter.rules import decode

Json = Dict[str, Any]
Place = Tuple[int, int, int]  # where a line starts, where its marker is, and where it ends

_DAY = 86400
_NUMBER = rb"(\d{1,12}(?:,\d\d\d){0,3}(?:\.\d{1,9})?)"
_LAST_TIME_OF_DAY = re.compile(rb".*:(?<=(\d\d):(\d\d):)(\d\d)", re.DOTALL)
_LINE_REACH = 1000  # bytes on either side of a marker; real lines are under 700
_STAMP_REACH = 2000  # aiperf stamps only the first line of a block
_MOST_RANKS = 128  # a rack has 72 GPUs
_MOST_SAMPLES = 40  # of a series; beyond that its step doubles
_FIRST_STEP = 2
_LONGEST_STRIDE = 45  # seconds between parsed lines: a spell must outlast one that is against it
_LINES_PER_RANK = 8  # ranks log in turns, so this many lines for each hold the latest of all
_MOST_NOTES = 4


class _Format:
    """The statistics of one program."""

    def __init__(self, spec: Json) -> None:
        self.name: str = spec["name"]
        self.markers = [marker.encode() for marker in spec["markers"]]
        self.rank = re.compile(spec["rank"].encode()) if spec.get("rank") else None
        self.keys = {name: key.encode() for name, key in spec["keys"].items()}
        self.fields = {name: re.compile(key + _NUMBER) for name, key in self.keys.items()}
        self.stretch = re.compile(spec["stretch"].encode()) if spec.get("stretch") else None
        self.sampled: bool = spec.get("sampled", True)
        self.peaks: List[str] = spec.get("peaks", [])
        self.totals = [(name, key.encode()) for name, key in spec.get("totals", {}).items()]
        self.counts = [(name, text.encode()) for name, text in spec.get("counts", {}).items()]
        self.working = re.compile(spec["working"].encode()) if spec.get("working") else None
        self.full: float = spec.get("full", 1)

    def rank_of(self, line: bytes) -> str:
        found = self.rank.search(line) if self.rank else None
        return str(int(found.group(1))) if found else ""


class VitalsReader:
    def __init__(self, spec: Json) -> None:
        self.spec = spec
        self._formats = [_Format(each) for each in spec["formats"]]

    def take(self, block: bytes, state: Optional[Json]) -> Optional[Json]:
        """The state after a block of whole lines. The given one is not changed, and may come back."""
        update = _Update(self.spec, block, state)
        # Each search is a pass over the block, so a log that goes on in its format is searched for no other.
        known = [form for form in self._formats if form.name in update.state["sources"]]
        own = [form for form in known if form.name != self.spec["fallback"]]
        if not [form for form in own if update.read(form)]:
            for form in self._formats:
                if form not in own and (form.name != self.spec["fallback"] or not update.has_statistics()):
                    update.read(form)
        for note in self.spec["notes"]:
            if note["format"] in update.state["sources"] if note["format"] else not known:
                update.note(note["name"], note["text"].encode(), note["pattern"])
        return update.finish(state)


class _Update:
    """One block's work. It copies each part of the state before it changes it."""

    def __init__(self, spec: Json, block: bytes, state: Optional[Json]) -> None:
        self._spec = spec
        self._block = block
        self.state: Json = dict(state or {"end": None, "step": _FIRST_STEP, "sources": {}, "notes": {}})
        self._clock: Optional[int] = self.state["end"]

    def has_statistics(self) -> bool:
        return any(name != self._spec["fallback"] for name in self.state["sources"])

    def read(self, form: _Format) -> bool:
        """Takes in the lines of one format, and says whether there were any."""
        block = self._block
        markers = [marker for marker in form.markers if holds(block, marker)]
        if not markers and form.name not in self.state["sources"]:
            return False
        source = self.state["sources"].get(form.name) or {"ranks": {}, "totals": {}}
        ranks, totals = dict(source["ranks"]), dict(source["totals"])
        self.state["sources"] = dict(self.state["sources"], **{form.name: {"ranks": ranks, "totals": totals}})
        for name, text in form.counts:
            totals[name] = totals.get(name, 0) + block.count(text)
        for name, key in form.totals:
            if holds(block, key):
                totals[name] = totals.get(name, 0) + sum(map(_number, re.findall(key + _NUMBER, block)))
        known = set(ranks)
        copied: Set[str] = set()
        for start, at, end in sorted({p for marker in markers for p in self._sample(form, marker, known)}):
            key = form.rank_of(block[start:end])
            if key in ranks or len(ranks) < _MOST_RANKS:
                self._record(form, _own(ranks, key, copied), block[start:end], self._time(at))
        if markers and form.sampled:
            self._raise_peaks(form, ranks, copied)
        return bool(markers)

    def note(self, name: str, text: bytes, pattern: str) -> None:
        for start, at, end in self._places(text):
            found = re.search(pattern, decode(self._block[start:end]))
            if found:
                entries = [*self.state["notes"].get(name, []), [self._time(at), found.group(1)[:100]]]
                self.state["notes"] = dict(self.state["notes"], **{name: entries[-_MOST_NOTES:]})

    def finish(self, old: Optional[Json]) -> Optional[Json]:
        if not self.state["sources"] and not self.state["notes"]:
            return old
        self.state["end"] = self._time(len(self._block))
        return old if self.state == old else self.state

    def _places(self, marker: bytes) -> List[Place]:
        places = []
        at = self._block.rfind(marker)  # from the end, as `holds` explains
        while at >= 0:
            places.append(self._place(at))
            at = self._block.rfind(marker, 0, at)
        return places[::-1]

    def _place(self, at: int) -> Place:
        block, low, high = self._block, max(0, at - _LINE_REACH), min(len(self._block), at + _LINE_REACH)
        start = block.rfind(b"\n", low, at) + 1 or low
        end = block.find(b"\n", at, high)
        return block.rfind(b"\r", start, at) + 1 or start, at, high if end < 0 else end

    def _time(self, at: int) -> Optional[int]:
        """The last time of day before an offset, on the day that is nearest to the time before it."""
        found = _LAST_TIME_OF_DAY.match(self._block, max(0, at - _STAMP_REACH), at)
        if found:
            hours, minutes, seconds = found.groups()
            time = int(hours) * 3600 + int(minutes) * 60 + int(seconds)
            self._clock = time if self._clock is None else time + round((self._clock - time) / _DAY) * _DAY
        return self._clock

    def _sample(self, form: _Format, marker: bytes, ranks: Set[str]) -> Iterator[Place]:
        """Halves the block until each stretch is only seconds long, and gives the last lines of each."""
        if not form.sampled:
            yield from self._places(marker)
            return
        block = self._block
        first, last = block.find(marker), block.rfind(marker)
        began = self._time(first) or 0
        yield self._place(first)
        stretches = [(first, began, last, self._time(last) or 0)]
        stride = self.state["step"]
        while stride * _MOST_SAMPLES < stretches[0][3] - began:
            stride *= 2
        stride = min(stride, _LONGEST_STRIDE)
        while stretches:
            first, began, last, ended = stretches.pop()
            if first == last or abs(ended - began) <= stride:
                yield from self._latest(form, marker, first, last, ranks)
                continue
            middle = block.find(marker, (first + last) // 2 + 1)
            before = block.rfind(marker, first, middle)
            stretches.append((middle, self._time(middle) or 0, last, ended))
            stretches.append((first, began, before, self._time(before) or 0))

    def _latest(self, form: _Format, marker: bytes, first: int, at: int, ranks: Set[str]) -> Iterator[Place]:
        """Of the lines from `first` to `at`, the last of each rank. `ranks` grows by those that are new."""
        seen: Set[str] = set()
        lines = 0
        while at >= first:
            place = self._place(at)
            rank = form.rank_of(self._block[place[0] : place[2]])
            if rank not in seen:
                seen.add(rank)
                ranks.add(rank)
                yield place
            lines += 1
            if not rank or lines >= _LINES_PER_RANK * len(ranks) or (seen == ranks and lines > len(ranks)):
                return
            at = self._block.rfind(marker, first, at)

    def _record(self, form: _Format, rank: Json, line: bytes, time: Optional[int]) -> None:
        if b"\x1b" in line:
            line = decode(line).encode()
        values = {}
        for name, pattern in form.fields.items():
            found = pattern.findall(line)
            if found:
                values[name] = _number(found[0]) if len(found) == 1 else max(map(_number, found))
        for name in ("cached", "uncached"):  # a hit rate means something only over many batches
            if name in values:
                values[name] += rank["last"].get(name, 0)
        counted_on = values.get("done", 0) not in (0, rank["last"].get("done"))
        working = counted_on or bool(form.working and form.working.search(line))
        rank["last"].update(values)
        for name in form.peaks:
            if name in values:
                rank["max"][name] = max(values[name], rank["max"].get(name, 0))
        if time is None:
            return
        waiting = values.get("queued", 0) + values.get("unallocated", 0)
        if working:
            self._extend(rank, "working", time)
        if waiting:
            self._extend(rank, "queueing", time)
        if waiting and values.get("kv", 0) >= form.full:
            self._extend(rank, "full", time)
        if "running" in values:
            self._add_sample(rank["series"], [time, *map(values.get, self._spec["series"])])

    def _extend(self, rank: Json, name: str, time: int) -> None:
        """Notes that something holds at a time, which prolongs its latest spell or begins another."""
        began, ended, earlier, pause = rank["spells"].get(name) or (time, time, 0, 0)
        if time - ended > self._spec["spell_break"]:
            rank["spells"][name] = [time, time, earlier + ended - began, max(pause, time - ended)]
        else:
            rank["spells"][name] = [began, max(ended, time), earlier, pause]

    def _add_sample(self, series: List[List[Any]], sample: List[Any]) -> None:
        _put(series, sample, self.state["step"])
        while len(series) > _MOST_SAMPLES:
            # The ranks share the step, and another one may have doubled it already.
            samples, series[:] = series[:], []
            for each in samples:
                _put(series, each, self.state["step"])
            # Where the clock has gone back, that frees a place or two, which would soon be filled again.
            if len(series) > _MOST_SAMPLES * 0.9:
                self.state["step"] *= 2

    def _raise_peaks(self, form: _Format, ranks: Json, copied: Set[str]) -> None:
        """Looks at a line only if a figure of it is above some rank's peak, which few are."""
        figures = b"\n".join(form.stretch.findall(self._block)) if form.stretch else None
        for name in form.peaks:
            peaks = [rank["max"][name] for rank in ranks.values() if name in rank["max"]]
            if not peaks:
                continue
            higher = _above(form.keys[name], min(peaks))
            if figures is not None and not higher.search(figures):
                continue
            for found in higher.finditer(self._block):
                start, _, end = self._place(found.start())
                line = self._block[start:end]
                key = form.rank_of(line)
                if any(marker in line for marker in form.markers) and (
                    key in ranks or len(ranks) < _MOST_RANKS
                ):
                    peak = _own(ranks, key, copied)["max"]
                    peak[name] = max(_number(found.group(1)), peak.get(name, 0))


@lru_cache(maxsize=1024)
def _above(key: bytes, least: float) -> Pattern[bytes]:
    """Finds the numbers after `key` that exceed `least`, without making a Python object of the others.

    Such a number has more digits, or the same ones up to a first that is higher.
    """
    whole, _, fraction = ("%.9f" % least).rstrip("0").partition(".")

    def from_digit(digit: str, if_higher: str, if_equal: str) -> str:
        if digit == "9":
            return digit + if_equal
        return "(?:[%d-9]%s|%s%s)" % (int(digit) + 1, if_higher, digit, if_equal)

    rest = "0*[1-9]"
    for digit in reversed(fraction):
        rest = from_digit(digit, "", rest)
    rest = r"\." + rest
    for following, digit in enumerate(reversed(whole)):
        rest = from_digit(digit, r"\d{%d}" % following, rest)
    longer = r"\d{%d}" % (len(whole) + 1)
    return re.compile(key + ("(?=%s|%s)" % (longer, rest)).encode() + _NUMBER)


def _own(ranks: Json, key: str, copied: Set[str]) -> Json:
    """A rank's state, which may now be changed."""
    if key not in copied:
        copied.add(key)
        old = ranks.get(key) or {"last": {}, "max": {}, "spells": {}, "series": []}
        ranks[key] = {name: part.copy() for name, part in old.items()}
    rank: Json = ranks[key]
    return rank


def _put(series: List[List[Any]], sample: List[Any], step: int) -> None:
    """Appends a sample, or merges it into the last one if they fall into the same step."""
    if series and sample[0] // step <= series[-1][0] // step:
        series[-1] = [old if new is None else new for old, new in zip(series[-1], sample)]
    else:
        series.append(sample)


@lru_cache(maxsize=4096)
def _number(text: bytes) -> float:
    return float(text.replace(b",", b"")) if b"." in text else int(text.replace(b",", b""))
