"""Runs the log filter over files on this machine, on several cores where that pays."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tui import pauses
from tui.relay.logfilter.filter import LogFilter
from tui.relay.logfilter.literals import scanner_for

Items = list[dict[str, Any]]

# Each process compiles its own patterns, which takes about as long as reading this much.
_PARALLEL_FROM_BYTES = 32_000_000
_MOST_PROCESSES = 4  # a login node is shared

_worker_filter: LogFilter | None = None


def filtered(spec: dict[str, Any], root: Path, names: Sequence[str]) -> Iterator[tuple[str, Items]]:
    """What the filter finds in each file, a batch at a time, in the order of `names`."""
    processes = min(_MOST_PROCESSES, os.cpu_count() or 1, len(names))
    sizes = {name: (root / name).stat().st_size for name in names}
    # A process that has threads, as the UI does, cannot be forked safely.
    if processes < 2 or sum(sizes.values()) < _PARALLEL_FROM_BYTES or threading.active_count() > 1:
        log_filter = LogFilter(spec)
        for name in names:
            yield from ((name, items) for items in batches_of(log_filter, root, name))
        return
    with multiprocessing.get_context("fork").Pool(processes, _start_worker, [spec]) as pool:
        # A large file that came last would leave the other processes idle.
        largest_first = sorted(names, key=lambda name: -sizes[name])
        reads = {name: pool.apply_async(_read_in_worker, (root, name)) for name in largest_first}
        for name in names:
            yield from ((name, items) for items in reads.pop(name).get())


def batches_of(log_filter: LogFilter, root: Path, name: str) -> Iterator[Items]:
    """All that the filter finds in one file."""
    cursor, more = None, True
    while more:
        items, cursor, more = log_filter.read(str(root / name), name, cursor, final=True)
        yield items


def _start_worker(spec: dict[str, Any]) -> None:
    global _worker_filter
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the pool
    scanner_for.cache_clear()  # its grep is the parent's
    _worker_filter = LogFilter(spec)
    pauses.after_loading()


def _read_in_worker(root: Path, name: str) -> list[Items]:
    assert _worker_filter
    return list(batches_of(_worker_filter, root, name))
