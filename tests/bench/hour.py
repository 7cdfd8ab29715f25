"""An hour of following 64 merged logs. It takes that hour, so it runs only on request."""

from tests.bench.idle import RUNS, relay_pid
from tests.bench.processes import Terminal, megabytes
from tests.bench.sweep import growing_logs, running_sweep

RATE = 1280


def measure():
    with running_sweep(RUNS) as sweep, Terminal(sweep.command) as terminal, growing_logs(sweep, RATE):
        terminal.until("All findings +‼")
        terminal.press("3", "f pause")
        sizes = []
        for _ in range(12):
            terminal.pause(300)
            sizes.append((terminal.megabytes(), megabytes(relay_pid(sweep.rig))))
        terminal.until("decode w")
    for place, own in zip(("here", "on the cluster"), zip(*sizes, strict=True), strict=True):
        figures = f"{own[0]:.0f} MB after 5 minutes, {own[5]:.0f} after 30, {own[-1]:.0f} after 60"
        yield f"An hour of following, {place}", figures, "flat: within 10%", max(own) < 1.1 * own[0]
