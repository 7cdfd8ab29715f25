"""From the command to a painted tree, beside a Textual app that shows one line."""

import sys

from tests.bench.processes import SWEEPTOP, Terminal, in_turn, upstream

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


def measure():
    with upstream() as checkout:
        ours, bare = in_turn(
            lambda: _until_painted([*SWEEPTOP, checkout], "qwen3.5"),
            lambda: _until_painted([sys.executable, "-c", BARE], "painted"),
            times=15,
        )
    figures = f"{ours / bare:.2f}x ({ours:.2f} s against {bare:.2f} s)"
    return [("Start to a usable tree", figures, "1.6x a bare Textual app", ours <= 1.6 * bare)]
