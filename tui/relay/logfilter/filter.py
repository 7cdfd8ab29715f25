"""Picks out of logs and result files the little that a diagnosis needs.

It runs on the cluster for live runs and locally for `diagnose`. What to look for comes in the spec
(tui.diagnosis.spec), and tui.diagnosis.lines.items describes what comes out. However a file is cut into
reads, the items add up to the same.
"""

import os
import re
import time
import zlib
from functools import partial
from typing import Any, Callable, Dict, Iterator, List, Optional, Set, Tuple

from tui.relay.logfilter.context import NEAR, LineContext, cut
from tui.relay.logfilter.fold import RepeatFolder
from tui.relay.logfilter.latest import LatestRule
from tui.relay.logfilter.literals import Hit, Scanned, holds, scanner_for
from tui.relay.logfilter.power import read_power
from tui.relay.logfilter.result import read_result
from tui.relay.logfilter.rules import SHAPES_KEPT, Found, LineRules, shape_of, without_digits
from tui.relay.logfilter.vitals import VitalsReader

Json = Dict[str, Any]

_BLOCK = 1 << 19  # bytes that are searched at once; they fit the processor's cache and grep's pipe
# One call stops after this time or this many items, so that other files get their turn.
_READ_SECONDS = 0.05
_READ_ITEMS = 200
_TAIL_BYTES = (1 << 20) + 4096  # the last megabyte, and the line that it begins in
_FINGERPRINT_BYTES = 1024  # bytes at each end of what was read, by which a file is recognised
_LONG_LINE = 4000  # of a longer line, only the stretches round its literals are matched
_TEXT_WIDTH = 1000  # characters sent of an error line
_BARE_TEXT_WIDTH = 300  # and of a late repeat
# Each anchor of a `latest` rule costs a pass of its own, so only this much of a log's end is searched.
_LATEST_BYTES = 2 << 20
_MARKS_PER_NAME = 500  # more than any sweep has points


class LogFilter:
    """The compiled spec. All state of a file is in its cursor, so one filter serves every run."""

    def __init__(self, spec: Json) -> None:
        self.spec = spec
        self.literals = tuple(literal.encode() for literal in spec["literals"])
        self.scanner = scanner_for(self.literals)
        self.faults = LineRules(spec["faults"], spec["prefix"])
        self.marks = LineRules(spec["marks"], spec["prefix"])
        self.latest = [LatestRule(rule, spec["prefix"]) for rule in spec["latest"]]
        self.vitals = VitalsReader(spec["vitals"])
        self.stamp = re.compile(spec["stamp"])
        self.unmatched_shapes: Set[bytes] = set()  # of lines that no rule can match
        self._literals_by_shape: Dict[bytes, List[bytes]] = {}

    def literals_in(self, text: bytes) -> List[bytes]:
        """Those that a long text of this shape may hold. Each takes a pass, and all ranks say the same."""
        shape = shape_of(text)
        if shape not in self._literals_by_shape:
            if len(self._literals_by_shape) >= SHAPES_KEPT:
                self._literals_by_shape.clear()
            plain = without_digits(text)
            self._literals_by_shape[shape] = [
                each for each in self.literals if holds(plain, without_digits(each))
            ]
        return self._literals_by_shape[shape]

    def wants(self, name: str) -> bool:
        return bool(re.search(self.spec["files"], name))

    def is_log(self, name: str) -> bool:
        return not name.endswith((".json", ".csv"))

    def enters(self, name: str) -> bool:
        return not re.search(self.spec["skipped"], name)

    def read(
        self, path: str, name: str, cursor: Optional[Json], final: bool = False
    ) -> Tuple[List[Json], Json, bool]:
        """New items, the cursor to go on from, and whether to call again at once. Raises OSError."""
        cursor = cursor or {"offset": 0}
        # Opening anew is what makes NFS show other nodes' writes. A pipe must not block.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            if self.is_log(name):
                return _LogRead(self, descriptor, cursor).run(final)
            if name.endswith(".csv"):
                return _read_samples(descriptor, cursor, final)
            return self._read_result(descriptor, cursor)
        finally:
            os.close(descriptor)

    def read_tail(self, path: str, name: str, cursor: Optional[Json]) -> Tuple[List[Json], Json]:
        """Like `read`, but up to the file's end at once, and never from before its last megabyte."""
        items: List[Json] = []
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if self.is_log(name) and size - (cursor["offset"] if cursor else 0) > _TAIL_BYTES:
                file.seek(size - _TAIL_BYTES)
                file.readline(_LONG_LINE)
                start = file.tell()
                if not cursor or "fingerprint" not in cursor:
                    cursor = _new_cursor()
                    items.append({"is": "start"})
                cursor = dict(
                    cursor, offset=start, line_start=start, fingerprint=fingerprint(file.fileno(), start)
                )
        while True:
            new, cursor, more = self.read(path, name, cursor)
            items += new
            if not more or cursor["offset"] >= size:
                return items, cursor

    def _read_result(self, descriptor: int, cursor: Json) -> Tuple[List[Json], Json, bool]:
        status = os.fstat(descriptor)
        now = {"offset": status.st_size, "fingerprint": fingerprint(descriptor, status.st_size)}
        if now == cursor:
            return [], cursor, False
        items: List[Json] = [{"is": "start"}]
        found = read_result(descriptor, status.st_size, self.spec["result_keys"])
        if found:
            errors = []
            for text in found[1]:
                raw = text.encode("utf-8", "replace")
                fault = self.faults.match(raw, shape_of(raw))
                errors.append([fault and fault.rule, raw.decode()])
            items.append({"is": "result", "values": found[0], "errors": errors, "mtime": status.st_mtime})
        return items, now, False


def _read_samples(descriptor: int, cursor: Json, final: bool) -> Tuple[List[Json], Json, bool]:
    """Power samples grow all through a run but matter only with its result, so they are read at its end."""
    now = {"offset": os.fstat(descriptor).st_size}
    if not final or now == cursor:
        return [], cursor, False
    return [{"is": "start"}, {"is": "power", **read_power(descriptor)}], now, False


def fingerprint(descriptor: int, offset: int) -> int:
    size = min(offset, _FINGERPRINT_BYTES)
    return zlib.crc32(os.pread(descriptor, size, 0) + os.pread(descriptor, size, offset - size))


def _nothing() -> None:
    pass


def _new_cursor() -> Json:
    return {
        "offset": 0,  # always just after \n or \r, but for huge lines and a final read
        "line": 1,
        "line_start": 0,
        "fingerprint": 0,
        "rest": 0,  # the checksum of the unfinished line after the offset
        "marks": {},  # how many of each name were sent
        "first": None,  # the file's first timestamp
        "last_mark": None,
        "waiting": [],  # lines whose sequel is not all written yet
        "folds": {},
        "repeats": 0,
        "vitals": None,
    }


class _LogRead:
    """One call's work on one log."""

    def __init__(self, log_filter: LogFilter, descriptor: int, cursor: Json) -> None:
        self._log_filter = log_filter
        self._descriptor = descriptor
        self._context = LineContext(descriptor, log_filter.stamp)
        self._items: List[Json] = []
        self._latest: Dict[str, Json] = {}
        self._known = "fingerprint" in cursor
        # A requeued job rewrites its log in place, so neither inode nor size shows a replacement.
        self._fresh = not self._known or cursor["fingerprint"] != fingerprint(descriptor, cursor["offset"])
        self._cursor = _new_cursor() if self._fresh else dict(cursor)
        self._folder = RepeatFolder(self._cursor, self._items)

    def run(self, final: bool) -> Tuple[List[Json], Json, bool]:
        cursor = self._cursor
        began_at, vitals_before = cursor["offset"], cursor["vitals"]
        rest, more = self._read_blocks(final)
        if cursor["offset"] == began_at and zlib.crc32(rest) == cursor["rest"]:
            if not self._fresh:
                return [], cursor, False
            if self._known:  # it was emptied
                self._items.append({"is": "start"})
            return self._items, {"offset": 0}, False
        self._items += self._latest.values()
        if cursor["vitals"] is not vitals_before:
            mtime = os.fstat(self._descriptor).st_mtime
            self._items.append({"is": "vitals", "state": cursor["vitals"], "mtime": mtime})
        self._finish(rest)
        if self._fresh:
            self._items.insert(0, {"is": "start"})
        return self._items, cursor, more

    def _read_blocks(self, final: bool) -> Tuple[bytes, bool]:
        """Reads for a while. Returns the unfinished line at the file's end, and whether there is more."""
        offset, deadline = self._cursor["offset"], time.monotonic() + _READ_SECONDS
        size = os.fstat(self._descriptor).st_size
        take_last_block: Callable[[], None] = _nothing
        while True:
            block = os.pread(self._descriptor, _BLOCK, offset)
            more = len(block) == _BLOCK
            end = len(block) if final and not more else max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
            if more and not end:
                end = _BLOCK - _TEXT_WIDTH
            lines, rest = block[:end], b"" if more else block[end:]
            scanned = self._log_filter.scanner.scan(lines, self._log_filter.unmatched_shapes, take_last_block)
            take_last_block = partial(self._take_block, lines, rest, scanned, offset + _LATEST_BYTES >= size)
            offset += end
            if not more or len(self._items) >= _READ_ITEMS or time.monotonic() > deadline:
                take_last_block()
                return rest, more

    def _take_block(self, block: bytes, rest: bytes, scanned: Scanned, is_near_the_end: bool) -> None:
        """Takes in the whole lines at the cursor, and moves it past them."""
        cursor, (hits, newlines) = self._cursor, scanned
        if is_near_the_end and (block or rest):
            self._find_latest(block + rest)
        self._match(hits)
        if block:
            cursor["vitals"] = self._log_filter.vitals.take(block, cursor["vitals"])
        if newlines:
            cursor["line"] += newlines
            cursor["line_start"] = cursor["offset"] + block.rfind(b"\n") + 1
        cursor["offset"] += len(block)

    def _match(self, hits: List[Hit]) -> None:
        cursor, unmatched = self._cursor, self._log_filter.unmatched_shapes
        for lines_before, start, line in hits:
            at = cursor["offset"] + start
            line_start = at if start else cursor["line_start"]
            for part in line.split(b"\r"):
                if shape_of(part) not in unmatched:  # most are, such as a traceback's frames
                    self._match_part(part, cursor["line"] + lines_before, line_start, at)
                at += len(part) + 1

    def _match_part(self, part: bytes, line: int, line_start: int, at: int) -> None:
        """Matches a line, or one of the states of a line that was overwritten."""
        faults, marks, end = self._log_filter.faults, self._log_filter.marks, at + len(part)
        for raw in self._windows(part):
            shape = shape_of(raw)
            mark, fault = marks.match(raw, shape), faults.match(raw, shape)
            if mark:
                self._mark(mark, line, at, end)
            if fault:
                self._fault(fault, line, line_start, at, end)
            if mark or fault:
                return
        if len(part) <= _LONG_LINE and faults.never_matches(shape) and marks.never_matches(shape):
            unmatched = self._log_filter.unmatched_shapes
            if len(unmatched) >= SHAPES_KEPT:
                unmatched.clear()
            unmatched.add(shape)

    def _windows(self, part: bytes) -> Iterator[bytes]:
        """A line; or of a long one, the stretches that hold a literal, each behind the line's own start."""
        yield part[:_LONG_LINE]
        if len(part) <= _LONG_LINE:
            return
        covered = _LONG_LINE - 300
        rest = part[covered:].lower()
        held = self._log_filter.literals_in(rest)
        places = {covered + find(literal) for literal in held for find in (rest.find, rest.rfind)}
        for place in sorted(places):
            if place >= covered:
                yield part[:200] + b" ... " + part[place - 200 : place + 600]
                covered = place + 300

    def _mark(self, mark: Found, line: int, at: int, end: int) -> None:
        cursor, rule = self._cursor, self._log_filter.spec["marks"][mark.rule]
        name, values = rule["name"], mark.values
        sent = cursor["marks"].get(name, 0)
        if [name, values] == cursor["last_mark"] or sent >= _MARKS_PER_NAME:
            return
        cursor.update(last_mark=[name, values], marks=dict(cursor["marks"], **{name: sent + 1}))
        self._items.append(self._describe_mark(name, values, mark.text, line, at))
        if rule["boundary"]:
            self._folder.start_again()
            cursor["waiting"] = [*cursor["waiting"], [at, end, False]]

    def _describe_mark(self, name: str, values: List[str], text: str, line: int, at: int) -> Json:
        stamp, back = self._stamp(text, at)
        return {
            "is": "mark",
            "name": name,
            "values": values,
            "line": line,
            "at": at,
            "stamp": stamp,
            "back": back,
        }

    def _find_latest(self, block: bytes) -> None:
        """For a block that starts at the cursor. Its last line may be unfinished, as a progress bar's is."""
        for rule in self._log_filter.latest:
            found = rule.last_in(block)
            if found:
                start, text, values = found
                line = self._cursor["line"] + block.count(b"\n", 0, start)
                mark = self._describe_mark(rule.name, values, text, line, self._cursor["offset"] + start)
                self._latest[rule.name] = {**mark, "is": "latest"}

    def _fault(self, fault: Found, line: int, line_start: int, at: int, end: int) -> None:
        key, with_context = self._folder.admit(fault, at, lambda: self._stamp(fault.text, at, NEAR)[0])
        if key:
            self._items.append(self._describe(fault, key, line, line_start, at, with_context))
            self._cursor["waiting"] = [*self._cursor["waiting"], [at, end, with_context]]

    def _describe(
        self, fault: Found, key: str, line: int, line_start: int, at: int, with_context: bool
    ) -> Json:
        text = fault.text
        stamp, back = self._stamp(text, at)
        before, own, same_event = self._context.before(at) if with_context or back else ([], 0, 0)
        width = _TEXT_WIDTH if with_context else _BARE_TEXT_WIDTH
        if fault.start > width - 100:
            text = "… " + text[fault.start - 100 :].partition(" ")[2] if " " in text else text[-width:]
        return {
            "is": "fault",
            "rule": fault.rule,
            "key": key,
            "line": line,
            "offset": line_start,
            "at": at,
            "text": cut(text, width),
            "stamp": stamp,
            "exact": back <= same_event,
            "before": before if with_context else None,
            "own": own if with_context else 0,
        }

    def _stamp(self, text: str, at: int, *reach: int) -> Tuple[Optional[str], int]:
        own = self._context.stamp_in(text)
        return (own, 0) if own else self._context.stamp_before(at, *reach)

    def _finish(self, rest: bytes) -> None:
        cursor, context = self._cursor, self._context
        offset = cursor["offset"]
        self._folder.flush()
        waiting = []
        for at, end, with_lines in cursor["waiting"]:
            lines, stamp, unsettled = context.after(end, offset)
            if lines:
                shown = lines if with_lines else []
                self._items.append({"is": "sequel", "at": at, "lines": shown, "stamp": stamp})
            if unsettled:
                waiting.append([at, end, with_lines])
        unfinished = self._unfinished(rest)
        cursor["first"] = cursor["first"] or context.after(0, offset)[1]
        cursor.update(
            waiting=waiting, rest=zlib.crc32(rest), fingerprint=fingerprint(self._descriptor, offset)
        )
        self._items.append(
            {
                "is": "extent",
                "first": cursor["first"],
                "last": context.stamp_in(rest[:400].decode("latin-1")) or context.stamp_before(offset)[0],
                "lines": cursor["line"] - (offset == cursor["line_start"] and not rest),
                "mtime": os.fstat(self._descriptor).st_mtime,
                "unfinished": unfinished,
            }
        )

    def _unfinished(self, rest: bytes) -> Optional[Json]:
        """The error on a last line without a newline, which a dying process may never write."""
        cursor, raw = self._cursor, rest[-_LONG_LINE:]
        fault = self._log_filter.faults.match(raw, shape_of(raw)) if raw else None
        if not fault:
            return None
        key = RepeatFolder.key_of(fault)
        return self._describe(fault, key, cursor["line"], cursor["line_start"], cursor["offset"], True)
