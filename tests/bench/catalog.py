"""`expand` and `check` as whole commands, beside a process that only loads their YAML in pure Python."""

import sys
from functools import partial

from tests.bench.processes import SWEEPTOP, in_turn, seconds, upstream

SAFE_LOAD = "import sys, yaml\nfor name in sys.argv[1:]: yaml.safe_load(open(name, 'rb'))"


def measure():
    with upstream() as checkout:
        masters = list(checkout.glob("configs/*-master.yaml"))
        everything = [file for file in checkout.rglob("*.y*ml") if "deprecated" not in file.parts]
        for command, files, most, times in (("expand", masters, 0.25, 9), ("check", everything, 0.2, 3)):
            ours, baseline = in_turn(
                partial(seconds, [*SWEEPTOP, command, "--json", "--repo", checkout]),
                partial(seconds, [sys.executable, "-c", SAFE_LOAD, *files]),
                times,
            )
            figures = f"{ours / baseline:.2f}x ({ours:.2f} s against {baseline:.2f} s)"
            yield command, figures, f"{most}x yaml.safe_load of {len(files)} files", ours <= most * baseline
