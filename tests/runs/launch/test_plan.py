"""Plans, the variables of upstream's workflows, and changes. Nothing here is launched."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.runs.site import AGENTIC, MULTI, RECIPES, SINGLE, master, recipe
from tui.catalog.catalog import Catalog
from tui.catalog.recipes.recipe import dump
from tui.errors import ActionFailed, SweeptopError
from tui.runs.launch.changes import leaves, parse_time_limit, set_value, slurm_time
from tui.runs.launch.clusters import choose_cluster
from tui.runs.launch.describe import summary, table_of
from tui.runs.launch.environment import job_environment
from tui.runs.launch.plan import require_no_errors
from tui.runs.launch.select import Selection, plan_launch, select
from tui.settings import SrtSlurm

SLURM = {"launch": {"method": "script", "script": "job.sh"}}
RUNNER = {"launch": {"method": "runner", "fleet": "gb200-nv"}}


@pytest.fixture(scope="module")
def matrix(shared_data):
    return json.loads((shared_data / "matrix-head.json").read_text())


def _env(row, evaluate=False, **overrides):
    concs = row["conc"] if isinstance(row["conc"], list) else [row["conc"]]
    return job_environment(row, concs, "b200-nscale-slurm_bcdf2345", evaluate=evaluate, overrides=overrides)


def _has(env, text):
    wanted = dict(item.split("=", 1) for item in text.split())
    assert {name: env.get(name) for name in wanted} == wanted


def test_variables_of_each_kind_of_job(matrix):
    single = _env(matrix["dsr1-fp4-b200-sglang"][0])
    _has(
        single,
        "TP=4 EP_SIZE=1 DP_ATTENTION=false CONC=1 GPU_COUNT=4 ISL=8192 MAX_MODEL_LEN=9472 IS_AGENTIC=0",
    )
    _has(
        single,
        "SCENARIO_SUBDIR=fixed_seq_len/ KV_OFFLOADING= TOTAL_CPU_DRAM_GB=0 RUNNER_TYPE=b200 DURATION=3600",
    )
    assert "IS_MULTINODE" not in single and single["RESULT_FILENAME"] == (
        "dsr1_8k1k_fp4_sglang_tp4-pp1-dcp1-pcp1-ep1-dpafalse_disagg-false_spec-none_conc1_b200-nscale-slurm_bcdf2345"
    )
    multi = _env(matrix["dsr1-fp4-b200-dynamo-trt"][0])
    _has(
        multi, "IS_MULTINODE=true CONC_LIST=90 CONC= PREFILL_TP=4 DECODE_EP=8 DECODE_DP_ATTN=true DISAGG=true"
    )
    _has(multi, "TOTAL_CPU_DRAM_GB=600 EVAL_CONC= RUN_EVAL=false KV_P2P_TRANSFER=nixl")
    assert json.loads(multi["ROUTER_METADATA"])["name"] == "dynamo-router" and "TP" not in multi
    assert "_prefill-tp4-pp1-dcp1-pcp1-ep4-dptrue-nw1_decode-tp8-" in multi["RESULT_FILENAME"]
    assert multi["CONFIG_FILE"].endswith("ctx1_gen1_dep8_batch8_eplb0_mtp3.yaml")
    agentic = _env(matrix["kimik3-fp4-h200-vllm-agentic"][0])
    _has(agentic, "ISL=0 OSL=0 MAX_MODEL_LEN=0 CONC=1 CONC_LIST=1 IS_AGENTIC=1 SCENARIO_SUBDIR=agentic/")
    _has(
        _env(matrix["dsr1-fp4-b200-dynamo-trt"][0], evaluate=True),
        "RUN_EVAL=true EVAL_ONLY=true EVAL_CONC=90",
    )


def test_no_result_name_of_upstream_s_jobs_is_too_long_for_a_file(matrix):
    for row in (row for rows in matrix.values() for row in rows):
        suffix = (
            "_sa-bench_isl_8192_osl_1024_conc8192_gpus_64_ctx_32_gen_32.json" if "isl" in row else ".json"
        )
        assert len(_env(row)["RESULT_FILENAME"] + (suffix if "prefill" in row else "")) <= 255


@pytest.mark.slow
def test_every_job_of_upstream_can_be_planned(site, inferencex, srt_slurm):
    catalog = Catalog.open(inferencex, SrtSlurm(str(srt_slurm), "sa-submission-q2-2026"))
    settings = site.configure_all({"c": SLURM}).settings
    plans = plan_launch(catalog, settings, [Selection(job) for job in catalog.jobs])
    assert len({plan.id for plan in plans}) == 1820 and all(plan.nodes and plan.gpus for plan in plans)
    for plan in plans:
        if plan.recipe and plan.recipe["benchmark"]["type"] == "sa-bench":
            listed = plan.recipe["benchmark"]["concurrencies"]
            listed = listed.split("x") if isinstance(listed, str) else map(str, listed)
            assert " ".join(listed) == plan.env["CONC_LIST"] and "base" not in plan.recipe


def test_selecting_jobs_and_points(site):
    def chosen(*args):
        return [(job.index, concs) for job, concs in select(site.catalog, *args)]

    assert chosen(MULTI, [], [32, 16]) == [(0, (16,)), (1, (16, 32))]
    assert chosen(SINGLE, [], [8]) == [(1, (8,))]
    assert chosen(MULTI, [1, 1]) == [(1, ())]
    for jobs, concs, words in (
        ([2], [], "from 0 to 1"),
        ([-1], [], "no job -1"),
        ([0], [32], "have: 4, 8, 16"),
    ):
        with pytest.raises(SweeptopError, match=words):
            chosen(MULTI, jobs, concs)


def test_choosing_a_cluster(site):
    clusters = {"a": SLURM, "b": SLURM | {"runners": ["gb200"]}, "watched": {}}
    settings = site.configure_all(clusters).settings
    assert (choose_cluster(settings, "gb200"), choose_cluster(settings, "gb200", "a")) == ("b", "a")
    for named, words in (
        (None, "--cluster: a, b"),
        ("watchd", "mean 'watched'"),
        ("watched", "no `launch:`"),
    ):
        with pytest.raises(SweeptopError, match=words):
            choose_cluster(settings, "b200", named)
    assert choose_cluster(site.configure_all({"a": SLURM, "watched": {}}).settings, "b200") == "a"


def test_the_cost_comes_from_the_limit_that_will_hold(site):
    site.script("#!/bin/bash\n#SBATCH -t 2:00:00 -x n9  # slow\necho\n#SBATCH --time=1\n")
    site.configure_all({"c": SLURM})
    assert summary(site.plans(jobs=())) == "2 jobs, 5 points, 5 nodes, 10 GPUs: at most 20 GPU hours."
    (plan,) = site.plans(time_limit="30", exclude="n1, n[3-4]")
    assert plan.gpu_hours == 2 and "--time=00:30:00 '--exclude=n9,n1,n[3-4]'" in plan.command
    assert plan.changes[0].words == "time limit: 02:00:00 → 00:30:00"
    site.configure_all({"c": {"launch": SLURM["launch"] | {"options": ["--time", "1-0"]}}})
    assert site.plans()[0].gpu_hours == 96
    site.configure_all({"c": RUNNER}).write(
        "runners/launch_gb200-nv.sh", "srun --time=30 x; salloc --time=180"
    )
    assert site.plans(SINGLE)[0].gpu_hours == 6
    assert "while sweeptop is watching" in summary(site.plans(fail_fast=True))


def test_errors_need_force_and_belong_to_their_own_job(site):
    site.configure().write(f"{RECIPES}/toy/1p1d.yaml", recipe("1p1d", 3, "4x8"))
    wrong, right = site.plans(jobs=())
    require_no_errors([right])
    with pytest.raises(ActionFailed, match="--force"):
        site.tracker().launch([wrong])
    assert wrong.recipe["benchmark"]["concurrencies"] == "4x8x16" and "This runs 4, 8, 16" in wrong.notes[0]

    site.configure_all({"c": RUNNER})
    (as_in_ci,) = site.plans()
    assert (as_in_ci.task.concs, as_in_ci.env["CONC_LIST"]) == ((4, 8), "4 8 16")


def test_a_recipe_that_lives_elsewhere_cannot_be_narrowed_for_a_launcher(site):
    text = yaml.safe_dump(master()).replace("recipes/toy/1p1d", "recipes/far/away")
    site.configure_all({"c": RUNNER}).write("configs/nvidia-master.yaml", text)
    assert site.plans()[0].env["CONFIG_FILE"] == "recipes/far/away.yaml"
    with pytest.raises(SweeptopError, match="srt-slurm: "):
        site.plans(concs=[8])


@pytest.mark.parametrize(
    ("assignment", "path", "after"),
    [
        ("backend.sglang_config.decode.mem-fraction-static=0.8", "decode.mem-fraction-static", 0.8),
        ("decode.MEM_FRACTION_STATIC=0.8", "decode.mem-fraction-static", 0.8),
        ("prefill.tp-size=1", "prefill.tensor-parallel-size", 1),
        ("decode.enable-torch-compile=true", "decode.enable-torch-compile", True),
        ("decode.cuda-graph-bs=[1, 2]", "decode.cuda-graph-bs", [1, 2]),
        ("+decode.max-running-request=1", "decode.max-running-request", 1),
        ("decode.max-running-requests=null", "decode.max-running-requests", None),
        ("model.precision=8", "model.precision", "8"),
        ("model.path=a: b # c=d", "model.path", "a: b # c=d"),
        ('model.path={"a": 1}', "model.path", '{"a": 1}'),
        ("slurm.time_limit=4:00:00", "slurm.time_limit", "4:00:00"),
        ("backend.decode_environment.NCCL_DEBUG=1", "decode_environment.NCCL_DEBUG", "1"),
    ],
)
def test_a_change_reaches_one_value_of_the_recipe(site, assignment, path, after):
    (plan,), (unchanged,) = site.configure().plans(values=(assignment,)), site.plans()
    before, now = dict(leaves(unchanged.recipe)), dict(leaves(yaml.safe_load(plan.recipe_text)))
    (steps,) = (steps for steps in before | now if before.get(steps) != now.get(steps))
    assert ".".join(steps).endswith(path) and plan.changes[0].path == ".".join(steps)
    assert (now.get(steps), type(now.get(steps))) == (after, type(after))


@pytest.mark.parametrize(
    ("key", "changes", "words"),
    [
        (MULTI, {"values": ("decode.max-runing-requests=1",)}, r"mean '.*decode\.max-running-requests'"),
        (MULTI, {"values": ("backend.sglang_config.decod.tp=1",)}, r"no 'backend\.sglang_config\.decod\.tp'"),
        (MULTI, {"values": ("no.such.thing=1",)}, "has no 'no.such.thing'"),
        (MULTI, {"values": ("mem-fraction-static=1",)}, "could mean"),
        (MULTI, {"values": ("resources=1",)}, "is a section"),
        (MULTI, {"values": ("+model.path.x=1",)}, "has no 'model.path.x'"),
        (MULTI, {"values": ("model..path=1",)}, "not a path"),
        (MULTI, {"values": ("model.path",)}, "PATH=VALUE"),
        (MULTI, {"values": ("benchmark.concurrencies=many",)}, "not a list of concurrencies"),
        (MULTI, {"values": ("RUNNER_NAME=gb200-nv_0",)}, "cannot be changed"),
        (SINGLE, {"values": ("MAX_MODLE_LEN=1",)}, "mean 'MAX_MODEL_LEN'"),
        (SINGLE, {"values": ("tp=1",)}, "mean 'TP'"),
        (SINGLE, {"values": ("max-model-len=1",)}, "no recipe.*mean 'MAX_MODEL_LEN'"),
        (SINGLE, {"values": ("IMAGE=a\0b",)}, "NUL"),
        (MULTI, {"values": ("name=\udcff",)}, "not UTF-8"),
        (SINGLE, {"time_limit": "soon"}, "not a time limit"),
        (SINGLE, {"time_limit": "0"}, "not a time limit"),
        (SINGLE, {"exclude": "n1;reboot"}, "not a list of nodes"),
        (SINGLE, {"exclude": "n[1-"}, "not a list of nodes"),
        (SINGLE, {"values": ("CONC_LIST=4 8",)}, "not one concurrency"),
    ],
)
def test_a_bad_change_says_what_to_write(site, key, changes, words):
    with pytest.raises(SweeptopError, match=words):
        site.configure().plans(key, **changes)


@pytest.mark.parametrize(
    ("assignment", "sort"),
    [
        ("decode.mem-fraction-static=0,8", "a fraction"),
        ("decode.mem-fraction-static=8", "a fraction"),
        ("decode.max-running-requests=1O24", "a whole number"),
        ("decode.max-running-requests=0.7", "a whole number"),
        ("DECODE_DP_ATTN=ture", "true or false"),
        ("decode.mem-fraction-static=.75", None),
        ("decode.mem-fraction-static=null", None),
        ("decode.max-running-requests=1024", None),
    ],
)
def test_a_value_of_another_sort_gets_a_remark(site, assignment, sort):
    (plan,) = site.configure().plans(values=(assignment,))
    assert [note.partition(" was ")[2].partition(",")[0] for note in plan.notes] == ([sort] if sort else [])


def test_what_follows_from_a_change_follows(site):
    site.configure()
    (plan,) = site.plans(AGENTIC, values=("TP=8", "CONC=3"))
    _has(plan.env, "TP=8 GPU_COUNT=8 CONC=3")
    assert (plan.gpus, plan.task.concs, plan.changes[0].words) == (8, (3,), "TP: 2 → 8")
    assert "_tp8-" in plan.env["RESULT_FILENAME"]
    (plan,) = site.plans(values=("prefill_nodes=3", "prefill_workers=3", "concurrencies=2x6"))
    assert (plan.nodes, plan.gpus, plan.task.concs, plan.env["CONC_LIST"]) == (4, 8, (2, 6), "2 6")


def test_changes_are_checked_as_files_are(site):
    values = ("prefill.tensor-parallel-size=16", "decode.context-length=100")
    (plan,) = site.configure().plans(values=values)
    messages = " ".join(finding.message for finding in plan.findings if finding.severity != "hint")
    assert "16" in messages and "100" in messages and plan.errors
    assert not site.plans(values=("decode.mem-fraction-static=0.8", "IMAGE=toy:2"))[0].errors


def test_a_value_that_the_job_has_already_is_no_change(site):
    (plan,) = site.configure().plans(values=("decode.mem-fraction-static=0.9",))
    assert plan.changes == ()
    assert plan.notes == ("Setting decode.mem-fraction-static changes nothing: that is the value already.",)


def test_the_later_of_two_values_counts(site):
    (plan,) = site.configure().plans(
        values=("decode.mem-fraction-static=0.6", "decode.mem_fraction_static=0.5")
    )
    assert [(change.before, change.after) for change in plan.changes] == [("0.9", "0.5")]


@pytest.mark.parametrize("key", [SINGLE, MULTI])
@pytest.mark.parametrize("name", ["CONC", "CONC_LIST"])
def test_either_variable_chooses_the_points(site, key, name):
    (plan,) = site.configure().plans(key, values=(f"{name}=48",))
    assert (plan.task.concs, plan.env.get("CONC_LIST") or plan.env["CONC"]) == ((48,), "48")


def test_jobs_that_are_given_the_same_point_are_named(site):
    first, _ = site.configure().plans(SINGLE, [0, 1], values=("CONC=48",))
    assert first.notes[-1] == "Jobs 0, 1 would each measure TP2 8k1k at 48. One may do."
    other_shapes = site.plans(MULTI, [0, 1], values=("CONC_LIST=48",))
    assert [plan.notes for plan in other_shapes] == [(), ()]


def test_an_eval_is_previewed_at_its_own_concurrency(site):
    assert "eval at 16 " in table_of(site.configure().plans(evaluate=True))[1]


@pytest.mark.parametrize("value", ["x90210x90210", "902109021", "[a90210, b90210]"])
def test_a_secret_flag_of_any_type_is_in_no_preview_or_record(site, value):
    (plan,) = site.configure().plans(values=(f"decode.api-key={value}",))
    assert "90210" in str(plan.spec.task.recipe)
    assert "90210" not in f"{plan.task} {plan.details} {plan.notes}"


def test_a_new_image_is_the_container_too(site):
    (plan,) = site.configure().plans(values=("IMAGE=toy:2",))
    assert (plan.image, plan.env["IMAGE"], plan.recipe["model"]["container"]) == ("toy:2",) * 3
    assert [change.path for change in plan.changes] == ["IMAGE", "model.container"]


@pytest.mark.parametrize(
    ("launch", "script"),
    [
        ({"options": ["--clusters=other"]}, ""),
        ({"options": ["-M", "other"]}, ""),
        ({}, "#SBATCH --cluster other\n"),
        ({"options": ["-vMother"]}, ""),
        ({"options": ["-HvM", "other"]}, ""),
        ({"env": {"SBATCH_CLUSTERS": "other"}}, ""),
        ({"env": {"SLURM_CLUSTERS": "other"}}, ""),
    ],
)
def test_a_job_for_another_slurm_cluster_is_refused(site, launch, script):
    site.configure_all({"c": {"launch": SLURM["launch"] | launch}}).script(f"#!/bin/sh\n{script}true\n")
    with pytest.raises(SweeptopError, match="cluster 'other', where it could not be followed"):
        site.plans()


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("\n", "is empty"),
        ("#!/bin/sh\rtrue\r", "holds a CR"),
        ("#!/bin/sh\r\ntrue\n", "holds a CR"),
        ("#\0!\0", "NUL"),
    ],
)
def test_a_script_that_could_not_run_is_refused(site, script, words):
    site.configure().script(script)
    with pytest.raises(SweeptopError, match=words):
        site.plans()


def test_a_change_to_one_use_of_an_anchor_leaves_the_others(site):
    shared = recipe("1p1d", 1, "4x8x16")
    engines = shared["backend"]["sglang_config"]
    engines["decode"] = engines["prefill"]
    assert "*id001" in site.configure().write(f"{RECIPES}/toy/1p1d.yaml", shared).read_text()
    (plan,) = site.plans(values=("decode.tp=1",))
    assert [each["tensor-parallel-size"] for each in plan.recipe["backend"]["sglang_config"].values()] == [
        2,
        1,
    ]


@pytest.mark.parametrize(
    ("text", "seconds"),
    {
        "90": 5400,
        "5:30": 330,
        "4:00:00": 14400,
        "2-3": 183600,
        "1-0:30": 88200,
        " 1H 30m": 5400,
        "x": None,
    }.items(),
)
def test_time_limits(text, seconds):
    assert parse_time_limit(text) == seconds


@given(st.integers(1, 10**8))
def test_a_time_limit_reads_back(seconds):
    assert parse_time_limit(slurm_time(seconds)) == seconds


@given(st.text("+.[]0 _-aname=modelpath", max_size=14), st.text(max_size=12))
def test_any_change_gives_a_recipe_that_reads_back_or_a_message(path, value):
    changed = recipe("x", 1, [4])
    try:
        set_value(changed, path, value)
    except SweeptopError:
        return
    assert dump(yaml.safe_load(dump(changed))) == dump(changed)
