"""Real processes to measure: a command run to its end, and the UI on a terminal of its own."""

import codecs
import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support import SHARED_DATA, git
from tui.text import ESCAPE

SWEEPTOP = [str(Path(sys.executable).with_name("sweeptop"))]
_MOVE = re.compile(r"\x1b\[\d+;\d+H")
_PATIENCE = 120


@contextmanager
def upstream():
    with tempfile.TemporaryDirectory() as directory:
        git(directory, "clone", "--quiet", SHARED_DATA / "inferencex-yaml.bundle", "inferencex")
        yield Path(directory, "inferencex")


def seconds(command):
    began = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    return time.perf_counter() - began


def in_turn(first, second, times):
    """The median of each. They alternate, so that a busy moment of the machine falls on both."""
    first(), second()
    pairs = [(first(), second()) for _ in range(times)]
    return tuple(map(statistics.median, zip(*pairs, strict=True)))


def p95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


class Terminal:
    """A program on a 160x48 pseudo-terminal. What it paints is read as text, a line for each cursor move."""

    def __init__(self, command):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 48, 160, 0, 0))
        env = {
            **os.environ,
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "COLUMNS": "160",
            "LINES": "48",
        }
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.began = time.perf_counter()
        self.process = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, env=env)
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def _read(self, timeout):
        ready = select.select([self._master], [], [], max(timeout, 0))[0]
        return self._decoder.decode(os.read(self._master, 1 << 16)) if ready else ""

    def until(self, pattern):
        """The moment at which something that matches is painted."""
        raw, deadline = "", time.monotonic() + _PATIENCE
        while True:
            raw = raw[-4000:] + self._read(1)
            now, text = time.perf_counter(), ESCAPE.sub("", _MOVE.sub("\n", raw))
            if re.search(pattern, text):
                return now
            assert time.monotonic() < deadline, f"{pattern!r} was never painted. Last:\n{text}"

    def pause(self, duration):
        """Reads on, as a terminal would."""
        end = time.monotonic() + duration
        while (left := end - time.monotonic()) > 0:
            self._read(left)

    def press(self, keys, pattern):
        """Seconds from the keys to the paint."""
        began = time.perf_counter()
        os.write(self._master, keys.encode())
        return self.until(pattern) - began

    def megabytes(self, field="VmRSS"):
        return megabytes(self.process.pid, field)


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid, field="VmRSS"):
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) * 1024 / 1e6
