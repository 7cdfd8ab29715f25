"""Ten times the keys, recipes and runs: the UI until all is read and checked, and the commands."""

import os
import re
import shutil
import time
from functools import partial

from tests.bench.processes import SWEEPTOP, Terminal, in_turn, seconds, upstream
from tests.ui.stored import measured, sample_tasks, store_run

RUNS = 50
RECIPES = "benchmarks/multi_node/srt-slurm-recipes"


def _tenfold(checkout):
    """Each copy has models and recipes of its own, and stands in the same files as the first."""
    larger = shutil.copytree(checkout, checkout.with_name("tenfold"), ignore=shutil.ignore_patterns(".git"))
    for copy in range(1, 10):
        shutil.copytree(checkout / RECIPES, larger / RECIPES / f"copy{copy}")
        for master in checkout.glob("configs/*-master.yaml"):
            text = re.sub(r"(?m)^(\w\S*:|  model-prefix: )", partial(_renamed, copy), master.read_text())
            text = re.sub(r"(?<=[ \[])([&*])(?=[a-zA-Z])", rf"\1c{copy}", text)
            with (larger / "configs" / master.name).open("a") as file:
                file.write("\n" + re.sub(r"(?<=CONFIG_FILE=)(\S*?recipes/)", rf"\1copy{copy}/", text))
    return larger


def _renamed(copy, match):
    return f"{match[0]}c{copy}" if match[0].endswith(" ") else f"c{copy}{match[0]}"


def _open(checkout, home, peaks):
    os.environ["XDG_STATE_HOME"] = str(home)
    with Terminal([*SWEEPTOP, checkout]) as terminal:
        terminal.until("checking…")
        terminal.until("─{55}╯")
        terminal.press("2", r"\d+0 runs")
        peaks.append(terminal.megabytes("VmHWM"))
        return time.perf_counter() - terminal.began


def measure():
    tasks = sample_tasks()
    with upstream() as checkout:
        larger, homes = _tenfold(checkout), []
        for size in (10 * RUNS, RUNS):
            homes.append(checkout.with_name(f"home{size}"))
            os.environ["XDG_STATE_HOME"] = str(homes[-1])
            for number in range(size):
                task = tasks[number % len(tasks)]
                store_run(f"r{number}", task, [measured(conc, 8) for conc in task.concs], number=number)
        peaks = [], []
        opens = (partial(_open, *each) for each in zip((larger, checkout), homes, peaks, strict=True))
        large, small = in_turn(*opens, times=3)
        memory = max(peaks[0]) / max(peaks[1])
        figures = (
            f"{large / small:.1f}x the time ({large:.1f} s against {small:.1f} s), {memory:.1f}x the memory"
        )
        yield "Ten times the data, UI", figures, "12x", max(large / small, memory) <= 12
        for command in ("expand", "check"):
            runs = (partial(seconds, [*SWEEPTOP, command, "--repo", each]) for each in (larger, checkout))
            large, small = in_turn(*runs, times=3)
            figures = f"{large / small:.1f}x the time ({large:.1f} s against {small:.1f} s)"
            yield f"Ten times the data, {command}", figures, "12x", large <= 12 * small
