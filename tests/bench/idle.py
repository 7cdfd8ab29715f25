"""What an open UI costs while 50 runs are quiet: on the Runs page, where their clocks tick."""

import os
from pathlib import Path

from tests.bench.processes import Terminal, cpu_seconds
from tests.bench.sweep import running_sweep

RUNS = 50
SECONDS = 60


def relay_pid(rig):
    """The newest Python process below sshd."""
    children = (Path(f"/proc/{pid}/task/{pid}/children").read_text().split() for pid in rig.sessions())
    pids = [pid for each in children for pid in each]
    return max(int(pid) for pid in pids if "python" in os.readlink(f"/proc/{pid}/exe"))


def measure():
    with running_sweep(RUNS) as sweep, Terminal(sweep.command) as terminal:
        terminal.until("All findings +‼")
        terminal.press("2", "✓1 ●8")
        terminal.pause(65)  # for their first minute, the clocks count seconds
        pids = terminal.process.pid, relay_pid(sweep.rig)
        before = list(map(cpu_seconds, pids))
        terminal.pause(SECONDS)
        ours, relay = (
            100 * (cpu_seconds(pid) - was) / SECONDS for pid, was in zip(pids, before, strict=True)
        )
    figures = f"{ours:.1f}% of a core here, {relay:.1f}% on the cluster"
    return [(f"Idle with {RUNS} running jobs", figures, "under 2%", max(ours, relay) < 2)]
