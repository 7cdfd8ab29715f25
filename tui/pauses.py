"""Keeps the interpreter and Textual from holding up a paint or a command. Every such tuning is here.

`docs/performance.md` says why each is there.
"""

import atexit
import gc
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from typing import IO, NoReturn, TypeVar

T = TypeVar("T")

# Reading recipes and following logs hold the interpreter's lock. With the usual 5 ms, a key would wait that
# long at each of the many times that its paint needs the lock.
_SWITCH_SECONDS = 0.001
# With the usual thresholds, rows and log lines bring a full search for garbage, of 50 ms or more, every few
# seconds. These keep the frequent searches short, and make the full ones twelve times as rare.
_GARBAGE_THRESHOLDS = (2000, 0, 250)


def before_start() -> None:
    """Call before Textual is imported."""
    os.environ.setdefault("TEXTUAL_FPS", "120")  # a key's paint waits for the next frame
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.disable()  # until the first paint: starting makes next to no garbage
    if "ssl" not in sys.modules:
        # Textual's asyncio would load it, but does without where it cannot, and nothing here speaks TLS.
        sys.modules["ssl"] = None  # type: ignore[assignment]
        import_module("asyncio")
        del sys.modules["ssl"]


def in_parallel(work: Callable[[], T], meanwhile: Callable[[], object]) -> T | None:
    """Does `work` in a forked process, and `meanwhile` here. Gives its result, or None if it failed.

    Only for a process that has no threads yet. Importing `multiprocessing` would cost much of the gain.
    """
    with ExitStack() as stack:
        try:
            # Not a pipe, at which the other process would have to wait, and this one then for its end.
            file = stack.enter_context(tempfile.TemporaryFile())
            child = os.fork()
        except OSError:  # login nodes limit a user's processes and files
            return None
        if child == 0:
            _work_and_exit(work, file)
        meanwhile()
        _, status = os.waitpid(child, 0)
        file.seek(0)
        return pickle.loads(file.read()) if status == 0 else None


def _work_and_exit(work: Callable[[], object], file: IO[bytes]) -> NoReturn:
    try:
        pickle.dump(work(), file)
        file.flush()
        os._exit(0)
    finally:
        os._exit(1)


def after_first_paint() -> None:
    after_loading()
    gc.set_threshold(*_GARBAGE_THRESHOLDS)
    gc.enable()


def after_loading() -> None:
    """Spares what has been loaded from searches for garbage, each of which would delay a key by 100 ms."""
    gc.freeze()


def skip_garbage_collection() -> None:
    """For a command that reads a checkout and ends. Looking for its garbage takes a seventh of its time."""
    gc.disable()
    atexit.register(gc.freeze)  # or the interpreter would look once more as it exits
