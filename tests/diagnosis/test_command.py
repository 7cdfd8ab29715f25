import shutil

import pytest

from tests.diagnosis.logs import OOM, PREFILL, Run
from tests.support import sweeptop, sweeptop_json
from tui.runs.offline import find_runs

pytestmark = pytest.mark.slow


@pytest.fixture
def job(tmp_path):
    run = Run(tmp_path / "88" / "logs")
    run.start(4, 8, 16)
    run.point(4, total_token_throughput=400)
    run.begin(8)
    run.worker(f"\x1b[2J{OOM} HF_TOKEN=letmein123")
    return tmp_path / "88"


def test_json(job):
    whole, logs, quiet = sweeptop_json(
        "diagnose", job, job / "logs", job / "logs/node08_decode_w0.out", code=1
    )
    assert whole["path"] == str(job) and whole["cause"]["file"] == f"logs/{PREFILL}"
    assert [logs["cause"][field] for field in ("kind", "file", "line")] == ["gpu-oom", PREFILL, 4]
    assert [(p["conc"], p["state"]) for p in logs["points"]] == [
        (4, "passed"),
        (8, "failed"),
        (16, "not-run"),
    ]
    assert [point["cause"] for point in logs["points"]] == [None, logs["cause"], None]
    assert (quiet["cause"], quiet["points"]) == (None, [])


def test_report(job):
    done = sweeptop("diagnose", job)
    assert done.returncode == 1
    assert "GPU out of memory while serving concurrency 8 · prefill w0 · node07" in done.stdout
    assert f"{job}/logs/{PREFILL}:4" in done.stdout and "100.0" in done.stdout
    assert "letmein" not in done.stdout and "\x1b" not in done.stdout


def test_a_link_that_leads_nowhere_hides_no_other_log(job):
    for name in ("loop.log", "logs/loop.log", "logs/circle"):
        (job / name).symlink_to(job / name)
    (job / "logs/dangling.out").symlink_to("gone.out")
    (found,) = sweeptop_json("diagnose", job, code=1)
    assert found["cause"]["kind"] == "gpu-oom"


def test_signatures_from_settings(tmp_path):
    (tmp_path / "settings.yaml").write_text("signatures: own.yaml\n")
    (tmp_path / "own.yaml").write_text(
        "signatures:\n- {kind: disk, anchors: [evicted], remedy: Ask storage.}\n"
    )
    (tmp_path / "log").write_text("client evicted\n")
    assert sweeptop("diagnose", tmp_path / "log").returncode == 0
    (found,) = sweeptop_json("diagnose", tmp_path / "log", "--settings", tmp_path / "settings.yaml", code=1)
    assert (found["cause"]["kind"], found["cause"]["remedy"]) == ("disk", "Ask storage.")


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent", "No such file"), ("logs.tar.gz", "logs.tar.gz"), ("server.log.gz", "Unpack it")],
)
def test_bad_paths(job, tmp_path, name, message):
    (tmp_path / "logs.tar.gz").touch()
    (tmp_path / "server.log.gz").touch()
    done = sweeptop("diagnose", tmp_path / name)
    assert done.returncode == 2 and message in done.stderr


RECIPE = """\
model: {path: dsr1}
engine: sglang
schema: 2
roles:
  prefill: {nodes: 1, workers: 1, args: {mem-fraction-static: %s, served-model-name: m}}
  decode: {nodes: 1, workers: 1, args: {mem-fraction-static: 0.5}}
benchmark: {type: sa-bench, concurrencies: 4x8}
"""


def srt_job(folder, fraction, fails):
    run = Run(folder / "logs")
    run.sweep("Sweep Orchestrator")
    (folder / "config.yaml").write_text(RECIPE % fraction)
    if fails:
        run.worker(OOM)
    else:
        run.start(4, 8)
        run.point(4)
        run.point(8)


def test_each_run_below_a_folder_gets_an_entry_and_advice_from_those_that_passed(tmp_path):
    srt_job(tmp_path / "monday/good", 0.8, fails=False)
    srt_job(tmp_path / "tuesday/bad", 0.95, fails=True)
    (tmp_path / "notes.log").write_text("nothing to see\n")
    notes, good, bad = sweeptop_json("diagnose", tmp_path, code=1)
    assert [each["state"] for each in (notes, good, bad)] == ["unknown", "passed", "failed"]
    assert (bad["path"], bad["cause"]["file"]) == (str(tmp_path / "tuesday/bad"), f"logs/{PREFILL}")
    assert [(point["conc"], point["state"]) for point in bad["points"]] == [(4, "failed"), (8, "not-run")]
    assert bad["cause"]["remedy"].endswith(
        "In the recipe, prefill.mem-fraction-static is 0.95 (0.8 in 1 sibling that passed)."
    )
    assert (bad["vitals"], bad["health"]) == ([], [])


@pytest.mark.parametrize(
    ("files", "runs"),
    [
        (["a/server.log", "b/server.log"], ["a", "b"]),
        (["slurm-1.out", "slurm-2.out"], ["slurm-1.out", "slurm-2.out"]),
        (["slurm-1.out", "slurm-1.err", "server.log"], ["."]),
        (["benchmark.out", "node1/server.log", "out/m_conc4.json"], ["."]),
        (["launcher.log", "results/server.log", "LOGS/agentic/conc_8/benchmark.log"], ["."]),
        (["results/a/server.log", "results/b/server.log"], ["results/a", "results/b"]),
        (["server.log", "old/server.log"], [".", "old"]),
        (["88/logs/sweep_88.log"], ["."]),
    ],
)
def test_which_folders_are_runs(tmp_path, files, runs):
    for name in files:
        Run(tmp_path).say(name, "text")
    assert find_runs(tmp_path) == [tmp_path / run for run in runs]


def test_an_eval_is_held_against_the_checkouts_threshold_for_its_model(tmp_path):
    run = Run(tmp_path)
    run.say("eval/results_1.json", '{"results": {"gsm8k": {"exact_match,strict-match": 0.92}}}')
    run.say("eval/meta_env.json", '{"infmax_model_prefix": "glm5"}')
    run.say("repo/infx/evals/thresholds.yaml", "default: {gsm8k: 0.9}", "models: {glm5: {gsm8k: 0.94}}")
    assert "Eval: scored" in sweeptop("diagnose", tmp_path / "eval", "--repo", tmp_path / "eval").stdout
    (found,) = sweeptop_json("diagnose", tmp_path / "eval", "--repo", tmp_path / "repo", code=1)
    assert (found["eval"]["state"], found["cause"]["kind"]) == ("failed", "bad-output")


def test_an_archive_is_read_as_its_folder_is(job, tmp_path):
    archive = shutil.make_archive(tmp_path / "packed", "gztar", job)
    (packed,), (plain,) = (sweeptop_json("diagnose", path, code=1) for path in (archive, job))
    assert (packed["path"], packed["points"]) == (archive, plain["points"])
