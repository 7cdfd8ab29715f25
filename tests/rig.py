"""A real Slurm cluster and a real sshd on loopback, through the `slurm-rig` script."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support import need

SCRIPT = Path(__file__).with_name("slurm-rig")


@dataclass(frozen=True)
class Rig:
    dir: Path

    @property
    def ssh_config(self):
        return self.dir / "ssh_config"

    @property
    def slurm_conf(self):
        return self.dir / "slurm.conf"

    @property
    def home(self):
        return self.dir / "home"

    def slurm(self, *command, stdin=None):
        env = {**os.environ, "SLURM_CONF": str(self.slurm_conf)}
        done = subprocess.run(command, env=env, cwd=self.home, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def pid(self, daemon):
        return int((self.dir / "pids" / daemon).read_text().split()[0])


@contextmanager
def running_rig(*options):
    daemons = ["slurmctld", "slurmd", "munged", "sshd"]
    if "--accounting" in options:
        daemons += ["slurmdbd", "mariadbd"]
    for daemon in daemons:
        need(
            shutil.which(daemon, path=f"{os.environ['PATH']}:/usr/sbin"),
            f"{daemon}; .ci/run names the packages",
        )
    # Not under pytest's directory: the paths of Unix sockets must be short.
    directory = Path(tempfile.mkdtemp(prefix="rig-", dir="/tmp"))
    subprocess.run(["bash", SCRIPT, "up", directory, *options], check=True, stdout=subprocess.DEVNULL)
    try:
        yield Rig(directory)
    finally:
        subprocess.run(["bash", SCRIPT, "down", directory], check=True)
        shutil.rmtree(directory, ignore_errors=True)
