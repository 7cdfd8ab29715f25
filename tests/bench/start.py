"""From the command to a painted tree, beside a Textual app that shows one line."""

import sys

from tests.bench.processes import SWEEPTOP, Terminal, in_turn, upstream
from tests.ui.stored import store_many

TARGET = 1.4
TIMES = 41  # the machine can be twice as slow from one start to the next
BARE = """
from textual.app import App
from textual.widgets import Static

class Bare(App):
    def compose(self):
        yield Static("painted")

Bare().run()
"""


def _until_painted(command, pattern):
    with Terminal(command) as terminal:
        return terminal.until(pattern) - terminal.began


def _row(work, checkout):
    ours, bare = in_turn(
        lambda: _until_painted([*SWEEPTOP, checkout], "qwen3.5"),
        lambda: _until_painted([sys.executable, "-c", BARE], "painted"),
        times=TIMES,
    )
    figures = f"{ours / bare:.2f}x ({ours:.2f} s against {bare:.2f} s)"
    return work, figures, f"{TARGET}x a bare Textual app", ours <= TARGET * bare


def measure():
    with upstream() as checkout:
        yield _row("Start to a usable tree", checkout)
        store_many(300)
        yield _row("The same with 3,000 stored runs", checkout)
