"""A cancel ends the confirmed jobs, all of them and no others, on real Slurm."""

import json
import shutil
import time
from pathlib import Path

import pytest

from tests.runs.player import GPU_OOM, Benchmark
from tests.runs.site import HELD, MULTI, SINGLE, ended, jobs_of, until
from tests.support import wait_until
from tui.errors import ActionFailed
from tui.relay.keeper import CLOCKS_DIFFER_SECONDS
from tui.runs.cancel import ended_before, targets_of
from tui.runs.launch import submit
from tui.runs.launch.submit import LaunchFailed
from tui.runs.tracking.fail_fast import after_first_failure

TIMED_OUT = "echo 'slurm_load_jobs error: Socket timed out on send/recv operation' >&2; exit 1"
HOLDS_ALLOCATION = """
JOB_ID=$(sbatch --parsable -J "$RUNNER_NAME" -o /dev/null --wrap 'sleep 600')
cd /  # the newer Slurm's chroot cannot be entered from a deleted directory
echo "Submitted batch job $JOB_ID"
while [ -n "$(squeue -h -j "$JOB_ID" -t PD,R,CG)" ]; do sleep 0.2; done
"""


def _break_squeue(rig):
    rig.put_home_on_path()
    path = rig.home / "bin" / "squeue"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{TIMED_OUT}\n")
    path.chmod(0o755)
    return path


def test_a_job_that_has_an_old_run_s_id_is_never_taken_for_it(site, rig):
    site.configure(rig, HELD)
    live, over = site.json("launch", MULTI, "--yes")
    site.json("cancel", over["run"], "--yes")
    rig.start_over()
    # In the old runs' own directories, so that nothing but the time tells them apart.
    new = [
        rig.slurm("sbatch", "--parsable", "--hold", f"--chdir={run['directory']}", "--wrap=true")
        for run in (live, over)
    ]
    assert new == [live["job_id"], over["job_id"]]

    broken = _break_squeue(rig)
    for name in (live["run"], *new):
        done = site.run("cancel", name, "--yes")
        assert done.returncode == 1 and "may mean another job" in done.stderr and "timed out" in done.stderr
    broken.unlink()
    assert "already ended" in site.run("cancel", live["run"], "--yes").stderr
    assert [rig.state(job_id) for job_id in new] == ["PENDING", "PENDING"]

    (cancelled,) = site.json("cancel", new[1], "--yes")
    assert cancelled["elsewhere"] and [rig.state(job_id) for job_id in new] == ["PENDING", "CANCELLED"]


def test_a_confirmation_that_was_left_open_while_ids_started_again(site, rig):
    tracker = site.configure(rig, HELD).tracker(started=False)
    (run,) = tracker.launch(site.plans())
    targets = targets_of([run])
    tracker.close()
    rig.start_over()
    assert rig.slurm("sbatch", "--parsable", "--hold", "--wrap=true") == run.job_id
    tracker = site.tracker(started=False)
    tracker.load()
    after = tracker.cancel(targets)
    assert ([each.state for each in after], ended_before(targets, after)) == (["unknown"], [run.id])
    assert "held" in run.reason and not after[0].reason
    assert rig.state(run.job_id) == "PENDING"


@pytest.mark.parametrize("end", ["it exits", "it is cancelled"])
def test_a_launcher_leaves_alone_a_later_job_with_the_id_that_it_announced(site, rig, end):
    # To the keeper, a job that Slurm has forgotten is one that was only announced.
    site.write(
        "runners/launch_toy-nv.sh",
        f"echo Submitted batch job 1; until [ -e {site.dir}/go ]; do sleep 0.1; done",
    )
    site.configure(rig, {"method": "runner", "fleet": "toy-nv"})
    (run,) = site.json("launch", SINGLE, "--job", "0", "--yes", "--force")
    path = Path(run["directory"], "receipt.json")

    def receipt():
        return json.loads(path.read_text())

    ((job_id, announced),) = wait_until(lambda: receipt()["announced"]).items()
    wait_until(lambda: time.time() > announced + CLOCKS_DIFFER_SECONDS + 1)
    assert rig.slurm("sbatch", "--parsable", "--hold", "-D", "/tmp", "--wrap=true") == job_id

    if end == "it exits":
        (site.dir / "go").touch()
    else:
        site.json("cancel", run["run"], "--yes")
    wait_until(lambda: receipt().get("phase") == "ended")
    assert rig.state(job_id) == "PENDING"


def test_a_login_that_sends_jobs_to_another_cluster_launches_nothing(site, rig):
    rig.put_home_on_path()
    with open(rig.home / ".bash_profile", "a") as profile:
        profile.write("export SBATCH_CLUSTERS=other\n")
    done = site.configure(rig, HELD).run("launch", MULTI, "--job", "0", "--yes")
    assert done.returncode == 1 and "your login sets SBATCH_CLUSTERS to 'other'" in done.stderr
    assert not rig.slurm("squeue", "-h", "-t", "all")


@pytest.mark.parametrize("mishap", ["gone", "unwritable"])
def test_a_launcher_s_run_is_cancelled_without_its_directory(site, slurm, mishap):
    site.write("runners/launch_toy-nv.sh", HOLDS_ALLOCATION)
    tracker = site.configure(slurm, {"method": "runner", "fleet": "toy-nv"}).tracker()
    runs = tracker.launch(site.plans(SINGLE, jobs=(0, 1)), force=True)
    runs = [until(tracker, run, lambda now: now.job and now.job.state == "RUNNING") for run in runs]
    tracker.close()
    directory = Path(runs[0].record.directory)
    if mishap == "gone":
        shutil.rmtree(directory)
    else:
        (directory / "stop").mkdir()
    shown = site.json("cancel", runs[0].sweep, "--yes")
    shutil.rmtree(directory, ignore_errors=True)
    assert [(run["state"], run["ended"]) for run in shown] == [("cancelled", True)] * 2
    assert [slurm.state(run.job_id) for run in runs] == ["CANCELLED"] * 2


def test_a_script_without_a_scheduler_is_cancelled_without_its_directory(site):
    site.configure().script("echo begun; sleep 600")
    tracker, run = site.launched()
    pid = until(tracker, run, lambda now: now.files).status.receipt.pid
    shutil.rmtree(run.record.directory)
    assert [each.state for each in tracker.cancel(targets_of([run]))] == ["cancelled"]
    assert not Path(f"/proc/{pid}").exists()


def test_a_run_with_no_job_yet_does_not_spare_the_rest(site, slurm, stand_in, monkeypatch):
    monkeypatch.setattr(submit, "PATIENCE", 0.1)
    tracker = site.configure(slurm, HELD).tracker()
    (other,) = tracker.launch(site.plans())
    stand_in("sbatch", f'until [ -e {site.dir}/go ]; do sleep 0.05; done; exec $REAL "$@"')
    with pytest.raises(LaunchFailed) as failure:
        tracker.launch(site.plans())
    (slow,) = failure.value.runs
    targets = targets_of([slow, other])
    with pytest.raises(ActionFailed, match=f"Run {slow.id}: nothing was cancelled. Its job is not known yet"):
        tracker.cancel(targets)
    assert slurm.state(other.job_id) == "CANCELLED"

    (site.dir / "go").touch()
    wait_until(lambda: jobs_of(slurm, slow))
    assert [run.state for run in tracker.cancel(targets[:1])] == ["cancelled"]


def test_a_job_that_slurm_will_not_cancel_does_not_spare_the_rest(site, slurm, stand_in):
    tracker = site.configure(slurm, HELD).tracker()
    kept, other = tracker.launch(site.plans(jobs=(0, 1)))
    refusal = "echo 'scancel: error: Access/permission denied' >&2; exit 1"
    stand_in("scancel", f'case " $* " in *" {kept.job_id} "*) {refusal};; esac; exec $REAL "$@"')
    with pytest.raises(ActionFailed, match=f"Run {kept.id}: nothing was cancelled.*permission denied"):
        tracker.cancel(targets_of([kept, other]))
    assert (slurm.state(kept.job_id), slurm.state(other.job_id)) == ("PENDING", "CANCELLED")
    assert tracker.board().by_id[kept.id].status.cancellation is None


@pytest.mark.parametrize("hold", [["--hold"], []], ids=["waiting", "running"])
def test_a_heterogeneous_job_is_one_run_under_its_bare_id(site, slurm, hold):
    job_id = slurm.slurm("sbatch", "--parsable", *hold, "-N1", ":", "-N2", "--wrap=sleep 600")
    if not hold:
        wait_until(lambda: set(slurm.state(job_id).split()) == {"RUNNING"}, "the job to start")
    listed = json.loads(site.configure(slurm).run("status", "--json").stdout)
    (run,) = [each for each in listed if not each["ended"]]
    assert (run["job_id"], run["state"]) == (job_id, "pending" if hold else "running")
    assert hold or len(run["nodes"]) >= 2
    assert site.json("cancel", job_id, "--yes")[0]["state"] == "cancelled"
    assert set(slurm.state(job_id).split()) == {"CANCELLED"}


def test_fail_fast_waits_until_a_suspicion_is_confirmed_and_says_what_it_cancelled(site):
    tracker = site.configure().tracker()
    first, rest = tracker.launch(site.plans(jobs=(0, 1), fail_fast=True))
    bench = Benchmark.of(first)
    bench.loads()
    bench.worker_says("OSError: [Errno 98] Address already in use")
    until(tracker, first, lambda now: now.suspicion)
    assert after_first_failure(tracker.board().runs) == []

    bench.worker_says(GPU_OOM)
    ended(tracker, rest)
    tracker.close()
    (shown,) = site.json("status", rest.id)
    assert shown["warnings"] == [f"It was launched with fail-fast, and run {first.id} failed."]


def test_a_run_that_a_person_cancelled_does_not_blame_fail_fast(site):
    tracker = site.configure().tracker()
    first, second = tracker.launch(site.plans(jobs=(0, 1), fail_fast=True))
    tracker.cancel(targets_of([second]))
    Benchmark.of(first).exits(1)
    assert ended(tracker, first).has_failed and tracker.board().by_id[second.id].warnings == ()
