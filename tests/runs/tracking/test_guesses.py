"""What cannot be known now is never made final, and what was seen is never lost."""

import json
import os
import shutil
import signal
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.runs.player import GPU_OOM, Benchmark
from tests.runs.site import MULTI, SINGLE, ended, states, until
from tests.support import wait_until
from tui.diagnosis.model import Snapshot
from tui.runs.model import Allocation, Record, RunStatus
from tui.runs.run import Run
from tui.runs.store import Store
from tui.runs.tracking.status import state
from tui.runs.tracking.status.reading import LogReading

pytestmark = pytest.mark.slow


@contextmanager
def _away(directory):
    elsewhere = directory.rename(directory.with_name("away"))
    yield
    elsewhere.rename(directory)


def _look(site, *ids):
    """What one `status` sees, in this process."""
    with site.tracker(started=False) as tracker:
        tracker.load()
        board = tracker.sync(ids)
    return [board.by_id[run_id] for run_id in ids]


def _ended_unseen(site, slurm=None):
    """A run that passed and one that ran out of memory, both while sweeptop was closed."""
    passes, oom = site.configure(slurm).json("launch", MULTI, "--yes")
    good, bad = Benchmark.of(passes), Benchmark.of(oom)
    good.succeeds()
    good.exits(0)
    bad.start()
    bad.begins(16)
    bad.worker_says(GPU_OOM)
    bad.exits(1)
    for run in (passes, oom):
        if slurm:
            wait_until(lambda run=run: slurm.state(run["job_id"]) in ("COMPLETED", "FAILED"))
        else:
            wait_until(lambda run=run: '"ended"' in Path(run["directory"], "receipt.json").read_text())
    return passes["run"], oom["run"]


@pytest.mark.parametrize("scheduler", ["slurm", "none"])
def test_storage_that_is_away_makes_runs_stale_and_nothing_final(site, slurm, monkeypatch, scheduler):
    monkeypatch.setattr(state, "SETTLE_SECONDS", 0)
    ids = _ended_unseen(site, slurm if scheduler == "slurm" else None)
    with _away(site.dir / "work"):
        for run in _look(site, *ids):
            assert run.stale and "cannot be found" in run.warnings[0]
            assert set(states(run).values()) == {"unknown"}
        (again,) = site.json("rerun", ids[0], "--failed", "--dry-run")
        assert again["notes"] == [
            f"The logs of run {ids[0]} cannot be found, so these points may have passed."
        ]
        assert site.json("status", ids[0], code=1)[0]["stale"]
    passes, oom = _look(site, *ids)
    assert (passes.state, passes.stale, passes.warnings, passes.note) == ("passed", False, (), "")
    assert (oom.cause.kind, states(oom), oom.status.settled) == (
        "gpu-oom",
        {16: "failed", 32: "not-run"},
        True,
    )


def test_an_open_board_notices_that_storage_is_back(site, slurm):
    passes, _ = _ended_unseen(site, slurm)
    with _away(site.dir / "work"):
        tracker = site.tracker()
        until(tracker, passes, lambda now: now.status.missing_since)
    until(tracker, passes, lambda now: now.state == "passed" and not now.stale)


def test_a_live_run_goes_on_after_its_storage_was_away(site, monkeypatch):
    monkeypatch.setattr(state, "SETTLE_SECONDS", 0)
    site.configure().script("echo begun; sleep 600")
    tracker, run = site.launched()
    until(tracker, run, lambda now: now.files)
    with _away(site.dir / "work"):
        until(tracker, run, lambda now: now.stale)
        assert tracker.sync().by_id[run.id].live
    assert until(tracker, run, lambda now: not now.stale).state == "running"


def test_a_script_that_has_ended_without_its_directory_is_not_running(site):
    tracker, run = site.configure().launched()
    Benchmark.of(run).start()
    until(tracker, run, lambda now: now.stage != "waiting")
    shutil.rmtree(run.record.directory)  # which ends the script
    run = ended(tracker, run)
    assert (run.state, run.stale) == ("unknown", True)


def test_logs_that_stay_missing_are_given_up_in_the_end(site, slurm, monkeypatch):
    monkeypatch.setattr(state, "SETTLE_SECONDS", 0)
    passes, _ = _ended_unseen(site, slurm)
    shutil.rmtree(site.dir / "work")
    assert _look(site, passes)[0].stale
    monkeypatch.setattr(state, "MISSING_SECONDS", 0)
    (run,) = _look(site, passes)
    assert (run.state, run.stale, run.status.settled) == ("unknown", False, True)


@pytest.mark.parametrize("how", ["rotated", "truncated", "removed"])
@pytest.mark.parametrize("watching", [True, False], ids=["watching", "closed"])
def test_a_failure_that_was_seen_survives_its_log(site, how, watching):
    tracker, run = site.configure().launched()
    bench = Benchmark.of(run)
    bench.start()
    bench.passes(4)
    bench.begins(8)
    bench.worker_says(GPU_OOM)
    until(tracker, run, lambda now: states(now)[8] == "failed" and states(now)[4] == "passed")
    if not watching:
        tracker.close()
    log = bench.logs / "n1_prefill_w0.out"
    if how == "rotated":
        log.rename(site.dir / "old.log")
        log.write_text("a new log\n")
    elif how == "truncated":
        log.write_text("")
    else:
        log.unlink()
    bench.worker_says("RuntimeError: Connection closed by peer [10.0.0.1]:5000", "n2_decode_w0")
    bench.sweep_says("Benchmark failed with exit code 1")
    if not watching:
        tracker = site.tracker()
    now = until(tracker, run, lambda now: any(line.file == "n2_decode_w0.out" for line in now.failures))
    assert (now.state, now.cause.kind, now.points[1].cause.kind) == ("running", "gpu-oom", "gpu-oom")
    bench.exits(1)
    now = ended(tracker, run)
    assert (now.state, now.cause.kind, now.points[1].cause.kind) == ("failed", "gpu-oom", "gpu-oom")
    assert states(now)[4] == "passed"


@pytest.mark.parametrize(
    ("options", "script", "expected"),
    [
        ([], f"echo '{GPU_OOM}'; exit 1", ("failed", "gpu-oom", False)),
        (["--output=/dev/null"], "exit 3", ("failed", "crash", False)),
        (["--output=gone.out"], "rm gone.out", ("unknown", None, True)),
    ],
    ids=["with-a-log", "without", "deleted"],
)
def test_the_first_status_to_see_an_ended_job_says_how_it_ended(site, slurm, options, script, expected):
    job_id = slurm.slurm("sbatch", "--parsable", *options, "--wrap", script)
    wait_until(lambda: slurm.state(job_id) in ("FAILED", "COMPLETED"))
    listed = json.loads(site.configure(slurm).run("status", "--json").stdout)
    (run,) = [each for each in listed if each["job_id"] == job_id]
    assert (run["state"], run["cause"] and run["cause"]["kind"], run["stale"]) == expected and run["ended"]


def test_a_suspended_job_is_not_running(site, slurm):
    tracker, run = site.configure(slurm).launched()
    bench = Benchmark.of(run)
    bench.start()
    bench.begins(4)
    until(tracker, run, lambda now: states(now)[4] == "running" and now.job.state == "RUNNING")
    slurm.slurm("scontrol", "suspend", run.job_id)
    now = until(tracker, run, lambda now: now.suspended)
    assert (now.state, states(now)[4], now.live) == ("pending", "pending", True)
    assert " suspended " in site.run("status", run.id).stdout
    slurm.slurm("scontrol", "resume", run.job_id)
    until(tracker, run, lambda now: (now.state, states(now)[4]) == ("running", "running"))


def test_an_allocation_that_outlives_its_launcher_is_warned_of(site, slurm):
    site.write("runners/launch_toy-nv.sh", 'salloc --no-shell --job-name="$RUNNER_NAME"; exec sleep 600')
    tracker, run = site.configure(slurm, {"method": "runner", "fleet": "toy-nv"}).launched(SINGLE)
    run = until(tracker, run, lambda now: now.job and now.job.state == "RUNNING")
    assert not run.warnings
    for pid in (*slurm.processes(f"sweeptop-keeper\0{run.record.tag}"), run.status.receipt.pid):
        os.kill(pid, signal.SIGKILL)
    (warning,) = until(tracker, run, lambda now: now.warnings).warnings
    assert f"launcher is gone, but job {run.job_id} lives on" in warning
    assert site.json("cancel", run.id, "--yes")[0]["state"] == "cancelled"


def test_a_log_whose_name_is_not_text(site):
    tracker = site.configure().tracker()
    odd, other = tracker.launch(site.plans(jobs=(0, 1)))
    Benchmark.of(odd).write(os.fsdecode(b"caf\xe9.log"), GPU_OOM)
    Benchmark.of(odd).exits(1)
    Benchmark.of(other).succeeds()
    Benchmark.of(other).exits(0)
    assert (ended(tracker, odd).cause.kind, ended(tracker, other).state) == ("gpu-oom", "passed")
    tracker.close()
    assert not tracker.board().problems and "caf\\xe9.log:1" in site.run("status", odd.id).stdout
    (shown,) = site.json("status", odd.id, code=1)
    assert shown["cause"]["file"] == "caf\\xe9.log" and any("/caf\\xe9.log" in log for log in shown["logs"])


def test_a_job_whose_logs_are_ahead_of_the_queue_is_not_said_to_wait():
    def reason(stage, restarts=0):
        job = Allocation("7", "PENDING", True, reason="waiting for nodes", restarts=restarts)
        return Run(Record("k3fb", "c", "script", 0), RunStatus(Snapshot(stage=stage), jobs=(job,))).reason

    assert reason("waiting") == reason("starting") == reason("workers", restarts=1) == "waiting for nodes"
    assert reason("workers") == ""


def test_a_fault_in_following_one_run_stops_no_other(site, monkeypatch):
    tracker = site.configure().tracker()
    take = LogReading.take

    def faulty(reading, event):
        if getattr(event, "name", "") == "poison.log":
            raise ValueError("a fault of ours")
        take(reading, event)

    monkeypatch.setattr(LogReading, "take", faulty)
    odd, other = tracker.launch(site.plans(jobs=(0, 1)))
    Benchmark.of(odd).write("poison.log", GPU_OOM)
    assert "a fault of ours" in until(tracker, odd, lambda now: now.warnings).warnings[0]
    Benchmark.of(other).succeeds()
    Benchmark.of(other).exits(0)
    assert ended(tracker, other).state == "passed"


def test_a_home_directory_that_hangs_delays_no_news(site, monkeypatch):
    tracker, run = site.configure().launched()
    back, save = threading.Event(), Store.save
    monkeypatch.setattr(Store, "save", lambda *args: back.wait() and save(*args))
    bench = Benchmark.of(run)
    bench.succeeds()
    bench.exits(0)
    assert ended(tracker, run).state == "passed" and Store().outcome(run.id) is None
    back.set()
    tracker.close()
    assert Store().outcome(run.id).diagnosis.state == "passed"


def test_a_live_run_without_points_has_failed_as_soon_as_its_cause_is_certain(site):
    tracker, run = site.configure().launched(evaluate=True)
    bench = Benchmark.of(run)
    bench.loads()
    bench.worker_says(GPU_OOM)
    run = until(tracker, run, lambda now: now.cause)
    assert (run.state, run.points, run.has_failed) == ("running", (), True)
    assert tracker.board().failing == {run.id}
