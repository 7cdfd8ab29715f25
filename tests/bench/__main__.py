"""`make bench`: measures each promise of speed beside its baseline. docs/performance.md has the method."""

import compileall
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.support import ROOT

ROWS = ("start", "catalog", "live", "diagnose", "attach", "idle", "scale")
ON_REQUEST = ("hour",)


def main(names):
    if unknown := set(names).difference(ROWS, ON_REQUEST):
        sys.exit(f"There is no benchmark {unknown.pop()}. There are: {' '.join(ROWS + ON_REQUEST)}")
    # As an installation does. The baselines' libraries have their bytecode too.
    compileall.compile_dir(ROOT / "tui", quiet=1)
    missed = 0
    for name in names or ROWS:
        with tempfile.TemporaryDirectory() as home:
            Path(home, "slurm.conf").touch()
            os.environ.update(XDG_STATE_HOME=home, XDG_CONFIG_HOME=home, SLURM_CONF=f"{home}/slurm.conf")
            for work, measured, target, holds in import_module(f"tests.bench.{name}").measure():
                print(f"{'ok  ' if holds else 'MISS'} {work}: {measured} [{target}]", flush=True)
                missed += not holds
    sys.exit(bool(missed))


main(sys.argv[1:])
