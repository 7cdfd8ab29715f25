"""Finds the lines of a block that hold any of many literals, in any letter case.

Python needs one pass per literal; grep needs one in all. Starting grep costs more than a live log's
few new lines do, so one grep stays open and is fed every block. It ends with our end of its pipe.
"""

import atexit
import contextlib
import fcntl
import os
import re
import select
import subprocess
import threading
from functools import lru_cache
from typing import Callable, Container, List, Optional, Tuple

from tui.relay.logfilter.rules import without_numbers

Hit = Tuple[int, int, bytes]  # lines before it, its offset, the line
Scanned = Tuple[List[Hit], int]  # the hits in order, and how many newlines the block has
_SMALL = 2048  # below this, Python is quicker than two trips through a pipe
_SPECIAL = re.compile(rb"[\\.[()*+?{|^$]")
_F_SETPIPE_SZ = 1031
_PIPE_BYTES = 1 << 20  # holds a whole block, and is the most that Linux allows by default
_PATIENCE_SECONDS = 20


def holds(block: bytes, text: bytes) -> bool:
    """As `in`, which in Python 3.11 takes nearly twice as long to go through a log in vain."""
    return block.rfind(text) >= 0


class Scanner:
    """Searches blocks with one grep, or in Python where there is none. Thread-safe."""

    def __init__(self, literals: Tuple[bytes, ...]) -> None:
        self._literals = literals
        self._end = os.urandom(12).hex().encode()
        self._closing = b"\n" + self._end + b"\n"  # a line after each block, which grep always finds
        self._lock = threading.Lock()
        self._grep: Optional["subprocess.Popen[bytes]"] = None
        self._usable = True
        self._lines_fed = 0
        self._bytes_fed = 0

    def scan(
        self, block: bytes, unwanted: Container[bytes] = (), meanwhile: Callable[[], object] = lambda: None
    ) -> Scanned:
        """Searches a block. It may leave out lines of `unwanted` shapes.

        `meanwhile` is called once, while grep works on another core.
        """
        if not self._usable or len(block) <= _SMALL:
            meanwhile()
            return self._with_python(block)
        with self._lock:
            unsent = [memoryview(block), memoryview(self._closing)]
            with contextlib.suppress(OSError):  # it comes again below
                self._write(unsent)
            try:
                meanwhile()
            finally:  # grep's answer must not be left for the next block
                try:
                    found = self._parse(self._exchange(unsent), len(block), unwanted)
                except (OSError, ValueError):  # no grep here, or not one that we know
                    self._stop()
                    found = self._with_python(block)
        return found

    def _stop(self) -> None:
        self._usable = False
        if self._grep:
            with self._grep:
                self._grep.kill()

    def _with_python(self, block: bytes) -> Scanned:
        lower = block.lower()
        spans = set()
        for literal in self._literals:
            at = lower.find(literal)
            while at >= 0:
                end = lower.find(b"\n", at)
                end = len(lower) if end < 0 else end
                spans.add((lower.rfind(b"\n", 0, at) + 1, end))
                at = lower.find(literal, end)
        hits, lines, counted = [], 0, 0
        for start, end in sorted(spans):
            lines += block.count(b"\n", counted, start)
            counted = start
            hits.append((lines, start, block[start:end]))
        return hits, lines + block.count(b"\n", counted)

    def _parse(self, answer: bytes, size: int, unwanted: Container[bytes]) -> Scanned:
        """grep counts lines and bytes from its own start. The closing line tells how many the block had."""
        *rows, closing = answer.split(b"\n")[:-1]
        # A flood is mostly such lines, as of tracebacks, so their shapes are made in one go.
        shapes = without_numbers(b"\n" + answer).split(b"\n::")[1:]
        wanted = [row for row, shape in zip(rows, shapes) if shape not in unwanted]
        hits = []
        for row in (*wanted, closing):
            number, offset, line = row.split(b":", 2)
            hits.append((int(number) - 1 - self._lines_fed, int(offset) - self._bytes_fed, line))
        newlines = hits.pop()[0] - 1
        self._lines_fed += newlines + 2
        self._bytes_fed += size + len(self._closing)
        return hits, newlines

    def _write(self, unsent: List[memoryview]) -> None:
        """Takes from `unsent` as much as grep's pipe has room for."""
        grep = self._grep or self._start()
        assert grep.stdin
        with contextlib.suppress(BlockingIOError):
            while unsent:
                unsent[0] = unsent[0][os.write(grep.stdin.fileno(), unsent[0]) :]
                if not unsent[0]:
                    del unsent[0]

    def _exchange(self, unsent: List[memoryview]) -> bytes:
        """Writes the rest and reads in turns, since grep stops reading once its own output is full."""
        grep = self._grep or self._start()
        assert grep.stdin and grep.stdout
        into, out_of = grep.stdin.fileno(), grep.stdout.fileno()
        answer = bytearray()
        poll = select.poll()
        poll.register(into, select.POLLOUT)
        poll.register(out_of, select.POLLIN)
        while not answer.endswith(self._closing[1:]):
            ready = dict(poll.poll(_PATIENCE_SECONDS * 1000))
            if not ready:
                raise OSError("grep does not answer")
            if out_of in ready:
                more = os.read(out_of, 1 << 16)
                if not more:
                    raise OSError("grep has ended")
                answer += more
            if into in ready:
                self._write(unsent)
                if not unsent:
                    poll.unregister(into)
        return bytes(answer)

    def _start(self) -> "subprocess.Popen[bytes]":
        # With hundreds of literals, GNU grep's -E is about twice as quick as its -F.
        pattern = b"|".join(_SPECIAL.sub(rb"\\\g<0>", literal) for literal in (*self._literals, self._end))
        self._grep = subprocess.Popen(
            [b"grep", b"-aEinb", b"--line-buffered", b"-e", pattern],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env={"LC_ALL": "C", "PATH": os.environ.get("PATH", os.defpath)},
        )
        atexit.register(self._stop)
        assert self._grep.stdin and self._grep.stdout
        os.set_blocking(self._grep.stdin.fileno(), False)
        with contextlib.suppress(OSError):  # Linux only
            for pipe in (self._grep.stdin, self._grep.stdout):
                fcntl.fcntl(pipe, _F_SETPIPE_SZ, _PIPE_BYTES)
        return self._grep


@lru_cache(maxsize=None)
def scanner_for(literals: Tuple[bytes, ...]) -> Scanner:
    """Every run that is watched shares one grep."""
    return Scanner(literals)
