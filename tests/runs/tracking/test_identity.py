"""Whether a job with a run's id is the run's, where the run has no tag in it to go by."""

import pytest
from msgspec.structs import replace

from tui.cluster.slurm.jobs import SlurmJob
from tui.diagnosis.model import Snapshot
from tui.runs.model import Allocation, Receipt, Record, RunStatus
from tui.runs.tracking.status.identity import is_own_job

SUBMIT = Receipt("ended", started=1000, ended=1002, jobs=("7",))
LAUNCHER = Receipt("running", started=1000, jobs=("7",))
SEEN = Allocation("7", "RUNNING", True, name="job", workdir="/w", submitted=1001)
SEEN_BY_RELEASE_1 = replace(SEEN, submitted=None)


@pytest.mark.parametrize(
    ("receipt", "seen", "job", "is_own"),
    [
        (SUBMIT, SEEN, {"submitted": 1001}, True),
        (SUBMIT, SEEN, {"submitted": 1002}, False),
        (SUBMIT, SEEN, {"submitted": None}, False),
        (SUBMIT, SEEN, {"submitted": 5000, "restarts": 1}, True),
        (SUBMIT, SEEN, {"submitted": 5000, "restarts": 1, "name": "other"}, False),
        (SUBMIT, SEEN_BY_RELEASE_1, {"submitted": 1001}, True),
        (SUBMIT, SEEN_BY_RELEASE_1, {"submitted": 5000}, False),
        (SUBMIT, None, {"submitted": 1001}, True),
        (SUBMIT, None, {"submitted": 5000}, False),
        (LAUNCHER, None, {"submitted": 5000}, True),
        (LAUNCHER, None, {"submitted": 900}, False),
        (replace(LAUNCHER, announced={"7": 4999}), None, {"submitted": 5000}, True),
        (replace(LAUNCHER, announced={"7": 1001}), None, {"submitted": 5000}, False),
        (LAUNCHER, SEEN_BY_RELEASE_1, {"submitted": 5000, "workdir": "/other"}, False),
        (replace(LAUNCHER, phase="lost"), None, {"submitted": 5000}, False),
    ],
)
def test_a_job_is_known_by_its_submit_time(receipt, seen, job, is_own):
    status = RunStatus(Snapshot(), receipt, (seen,) if seen else ())
    queued = SlurmJob("7", "RUNNING", **{"name": "job", "workdir": "/w", **job})
    assert is_own_job(Record("k3fb", "c", "runner", 999), status, queued) == is_own
