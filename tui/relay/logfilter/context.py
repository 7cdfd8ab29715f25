"""What stands round a line: timestamps and the traceback.

All of it is read from the file and not from the block at hand, so it does not depend on how the
log happened to arrive.
"""

import os
import re
from typing import Iterable, List, Optional, Pattern, Tuple

from tui.relay.logfilter.rules import decode

# How many bytes round a line are searched: first for a timestamp, and then for that or a traceback.
NEAR = 4096
FAR = 32768
_STAMP_WITHIN = 160  # characters from the start of a line
# What is sent with an error, to fit a screen: lines of its traceback, or else before it, and after it.
_FRAME_LINES = 14
_PLAIN_LINES = 5
_LINES_AFTER = 4
_CONTEXT_WIDTH = 240
_CLOCK = re.compile(rb":\d\d:\d\d|\[\d{10}\.")
_ANNOUNCES = re.compile("error|exception|fail|fatal|could not", re.IGNORECASE)
_ENDS_TRACEBACK = re.compile(r"(?:^|[\]):] )[\w.]*(?:Error|Exception|Interrupt)(?::|$)")


class LineContext:
    """Reads round an offset of an open log."""

    def __init__(self, descriptor: int, stamp: Pattern[str]) -> None:
        self._descriptor = descriptor
        self._stamp = stamp

    def stamp_in(self, text: str) -> Optional[str]:
        found = self._stamp.search(text[:_STAMP_WITHIN])
        return found.group() if found else None

    def stamp_before(self, offset: int, reach: int = FAR) -> Tuple[Optional[str], int]:
        """The nearest timestamp, and how many lines back it is."""
        for size in sorted({min(NEAR, reach), reach}):
            window = self._read_before(offset, size)
            if _CLOCK.search(window):
                stamp, passed = self._first_stamp(reversed(window.splitlines()))
                if stamp:
                    return stamp, passed + 1
        return None, 0

    def before(self, offset: int) -> Tuple[List[str], int, int]:
        """The lines that lead up to an offset.

        With them: how many of those may be its traceback, and how many of the file's were written with it.
        """
        window = self._read_before(offset, FAR)
        lines = window.splitlines()
        back = 0
        for line in reversed(lines if b"Traceback" in window else lines[-_PLAIN_LINES:]):
            text = decode(line[:400])
            if "Traceback (most recent call last)" in text:
                lead, frames = lines[: len(lines) - back][-4:], lines[len(lines) - back :]
                if len(frames) > _FRAME_LINES:
                    frames = [b"  ...", *frames[-_FRAME_LINES:]]
                announced = len(lead) > 1 and bool(_ANNOUNCES.search(decode(lead[-2][:400])))
                return _shown(lead + frames), len(frames) + 1 + announced, back + 1 + announced
            if _ENDS_TRACEBACK.search(text):
                break
            back += 1
        return _shown(lines[-_PLAIN_LINES:]), min(back, _PLAIN_LINES), 0

    def after(self, offset: int, limit: int) -> Tuple[List[str], Optional[str], bool]:
        """The lines from an offset on, the first timestamp there, and whether more could change either."""
        size = min(limit - offset, 2 * NEAR)
        window = os.pread(self._descriptor, size, offset) if size > 0 else b""
        lines = [line for line in window.splitlines() if line.strip()]
        stamp, _ = self._first_stamp(lines)
        settled = size == 2 * NEAR or (stamp is not None and len(lines) >= _LINES_AFTER)
        return _shown(lines[:_LINES_AFTER]), stamp, not settled

    def _read_before(self, offset: int, size: int) -> bytes:
        return os.pread(self._descriptor, min(size, offset), max(0, offset - size))

    def _first_stamp(self, lines: Iterable[bytes]) -> Tuple[Optional[str], int]:
        for passed, line in enumerate(lines):
            stamp = self.stamp_in(decode(line[:400])) if _CLOCK.search(line, 0, 400) else None
            if stamp:
                return stamp, passed
        return None, 0


def cut(text: str, width: int) -> str:
    """Shortens text between words, since half a secret would no longer be recognised as one."""
    if len(text) <= width:
        return text
    space = text.rfind(" ", width - 100, width)
    return text[: space if space > 0 else width] + " …"


def _shown(lines: List[bytes]) -> List[str]:
    return [cut(decode(line[:1000]), _CONTEXT_WIDTH) for line in lines]
