import json
import os
import re
import shutil
import subprocess
import tempfile
from glob import glob
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.diagnosis.logs import OOM, PREFILL, TIMEOUT, Run, Watcher, diagnose, summary
from tests.support import ROOT
from tui.diagnosis.signatures.load import load_signatures
from tui.diagnosis.spec import filter_spec
from tui.relay.logfilter.filter import LogFilter
from tui.relay.logfilter.literals import Scanner
from tui.relay.logfilter.rules import LineRules, shape_of
from tui.relay.logfilter.summaries import can_wait

HEALTHY = b"[2026-03-02 10:00:00 TP0] Decode batch, #running-req: 12, gen throughput (token/s): 910.11\n"


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path)


@pytest.fixture
def watcher(tmp_path):
    return Watcher(tmp_path)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"\r 10%|#" * 10_000 + b"\r", b"\r 11%|#\n"),
        (b"\xff\xfe bad \xe2\x82 bytes ", b"\n"),
        (b"\x1b]0;title\x07\x1b[31m", b"\x1b[0m\r\n"),
        (b"\0" * 5000, b"\n"),
        (b"x" * 10_000_000 + b" ", b"\n"),
        (b"x" * 5_000_000 + b" ", b" y" * 2_500_000 + b"\n"),
        (b"", b""),
    ],
    ids=["progress bar", "bad bytes", "escapes", "a hole", "end of 10 MB", "middle of 10 MB", "no newline"],
)
def test_an_error_is_found_on_its_line(run, watcher, before, after):
    run.append(PREFILL, HEALTHY * 9000 + before + OOM.encode() + after)
    cause = watcher.look().cause
    assert (cause.kind, cause.line, cause.offset) == ("gpu-oom", 9001, len(HEALTHY) * 9000)
    assert OOM in cause.text and cause.text.isprintable() and watcher.sent < 20_000


def test_an_unfinished_line_counts_once_and_may_turn_out_harmless(run, watcher):
    run.append(PREFILL, b"[2026-03-02 10:00:00] Connection refused")
    assert watcher.look().suspicion.kind == "connection-lost"
    run.append(PREFILL, b", retrying\n")
    assert watcher.look().suspicion is None
    for byte in f"{OOM} Größe\n".encode():
        run.append(PREFILL, bytes([byte]))
        cause = watcher.look().cause
    assert (cause.line, cause.repeats, cause.text) == (2, 1, f"{OOM} Größe")


def test_an_idle_or_healthy_log_sends_only_summaries(run, watcher):
    run.append(PREFILL, HEALTHY)
    watcher.look()
    path, cursor = str(run.directory / PREFILL), watcher.cursors[PREFILL]
    assert watcher.log_filter.read(path, PREFILL, cursor) == ([], cursor, False)
    run.append(PREFILL, HEALTHY * 100)
    items, moved, _ = watcher.log_filter.read(path, PREFILL, cursor)
    assert all(map(can_wait, items))
    assert (moved["offset"], cursor["offset"]) == (len(HEALTHY) * 101, len(HEALTHY))


@pytest.mark.parametrize("new", ["", "short\n", f"{TIMEOUT:<200}\n", f"{'':<200}\n{TIMEOUT}\n"], ids=len)
def test_a_log_rewritten_in_place_is_read_anew(run, watcher, new):
    run.say(PREFILL, f"{OOM:<200}")
    assert watcher.look().cause.kind == "gpu-oom"
    (run.directory / PREFILL).write_text(new)
    cause = watcher.look().cause or watcher.look().suspicion
    assert (cause and (cause.kind, cause.line)) == (
        ("socket-timeout", new.count("\n")) if TIMEOUT in new else None
    )


def test_a_flood_is_folded_and_hides_nothing(run, watcher):
    run.start(4, 8, 16)
    run.begin(4)
    flood = f"[{run.date()} TP0] Decode transfer failed for request rid='%032x'\n"
    run.append(PREFILL, "".join(flood % (index * 7919**7) for index in range(20_000)).encode())
    run.now += 5
    run.finish(4, completed=3)
    run.point(8)
    run.begin(16)
    assert (watcher.look().cause.repeats, summary(watcher.look())) == (
        20_000,
        "4 partial kv-transfer, 8 passed, 16 running",
    )
    run.worker("Decode transfer failed for request rid='0'")
    assert watcher.look().points[2].suspicion.kind == "kv-transfer"
    run.say(PREFILL, *(f"KeyError: '{'ghijklmnop'[i % 10] * (i // 10 % 30)}{i}'" for i in range(5000)), OOM)
    assert summary(watcher.look()).endswith("16 failed gpu-oom")
    assert watcher.sent < 200_000


def test_the_excerpt_has_the_traceback_and_no_secret(run):
    frames = [f'  File "/opt/layer{index}.py", line 1, in load_model' for index in range(60)]
    header = f"[{run.date()} TP0] Scheduler hit an exception: Traceback (most recent call last):"
    run.say(PREFILL, "+ export HF_TOKEN=letmein123", header, *frames, f"{OOM} api_key=letmein123", "more")
    cause = diagnose(run.directory).cause
    assert (cause.excerpt[1], cause.excerpt[-3], cause.excerpt[-1]) == (header, frames[-1], "more")
    assert (cause.phase, cause.time) == ("load", int(run.now - run.step))
    assert "letmein" not in repr(cause) and len(cause.excerpt) < 25


@pytest.mark.parametrize("requests", [10, 20_000])
def test_a_result_counts_only_when_whole(run, watcher, requests, monkeypatch):
    values = {"max_concurrency": 4, "num_prompts": 40, "completed": 39, "total_token_throughput": 80.0}
    values |= {"generated_texts": ['{"completed": 40} ]}'] * requests, "errors": ["", TIMEOUT] * requests}
    whole = json.dumps(values | {"median_tpot_ms": 20, "median_ttft_ms": float("nan")}).encode()
    path = run.directory / "results_concurrency_4_gpus_4.json"
    for size in (0, 50, len(whole) // 3, len(whole) - 1):
        path.write_bytes(whole[:size])
        assert watcher.look().points == ()
    path.write_bytes(whole)
    sizes, pread = [], os.pread
    monkeypatch.setattr(os, "pread", lambda file, size, at: sizes.append(size) or pread(file, size, at))
    (point,) = watcher.look().points
    assert (point.state, point.cause.kind) == ("partial", "socket-timeout")
    assert (point.metrics.tput_per_gpu, point.metrics.interactivity, point.metrics.ttft) == (20, 50, None)
    assert sum(sizes) < 60_000


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from([*filter_spec(load_signatures())["result_keys"], "errors"]), JSON))
def test_no_result_is_too_odd(values):
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "results_concurrency_4_gpus_0.json").write_text(json.dumps({"completed": 1} | values))
        assert all(point.state != "passed" or point.completed for point in diagnose(Path(directory)).points)


LITERALS = (b"error", b"a.b", b"[x] (y", b"\xc3\xa4|$")
SCANNER = Scanner(LITERALS)


@given(
    st.lists(st.sampled_from([*LITERALS, b"ERROR", b"axb", b"\n", b"\r", b"\0", b"\xff", b":", b"z" * 900]))
)
def test_grep_finds_what_a_plain_search_does(pieces):
    block = b"z" * 3000 + b"".join(pieces)
    wanted, offset = [], 0
    for number, line in enumerate(block.split(b"\n")):
        if any(literal in line.lower() for literal in LITERALS):
            wanted.append((number, offset, line))
        offset += len(line) + 1
    assert SCANNER.scan(block) == SCANNER._with_python(block) == (wanted, block.count(b"\n"))
    assert SCANNER._usable


def test_grep_leaves_out_lines_of_unwanted_shapes_and_still_counts_them():
    frames = b"".join(b"ERROR 10:00:%02d   File x.py, line %d\n" % (n % 60, n) for n in range(200))
    unwanted = {shape_of(b"ERROR 11:11:11   File x.py, line 1")}
    block = frames + b"12:34:error\n" + frames
    assert SCANNER.scan(block, unwanted) == ([(200, len(frames), b"12:34:error")], 401)
    assert len(SCANNER.scan(block)[0]) == 401


def test_an_anchor_in_the_middle_of_a_long_line_is_found_though_its_start_holds_it_too(run, watcher):
    padding = "x " * 3000
    run.append(PREFILL, f"on_out of memory=None {padding}{OOM} {padding}on_out of memory=None\n".encode())
    assert OOM in watcher.look().cause.text


def test_without_grep(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    assert Scanner(LITERALS).scan(HEALTHY * 99 + b"Error") == ([(99, len(HEALTHY) * 99, b"Error")], 99)


def test_which_files_are_read(watcher):
    wanted = [
        "slurm-8.out",
        "results/server.log",
        "m_conc4_r0.json",
        "eval_results/results_1.json",
        "log.err",
        "agg_m_conc4.json",
        "gpu_metrics.csv",
    ]
    others = ["config.yaml", "88.json", "benchmark-rollup.csv", "fingerprint_agg_w0.json"]
    assert list(filter(watcher.log_filter.wants, wanted + others)) == wanted
    entered = ["agentic/conc_8", "benchmark_logs/logs/slurm_job-8", "sa-bench_isl_8_osl_8"]
    assert (
        list(filter(watcher.log_filter.enters, [*entered, ".git", "utils", "results/aiperf_artifacts"]))
        == entered
    )


def test_the_oldest_python_sends_the_same(shared_data, watcher):
    oldest = shutil.which("python3.6", path=":".join(glob(os.path.expanduser("~/.pyenv/versions/3.6*/bin"))))
    if not oldest:
        pytest.skip("needs Python 3.6")
    script = (
        "import json, re, sys; from tui.relay.logfilter.filter import LogFilter; spec = json.load(sys.stdin);"
        "[re.compile(rule['pattern']) for rule in spec['faults'] + spec['marks']];"
        "print(json.dumps(LogFilter(spec).read(sys.argv[1], 'x.out', None)))"
    )
    log = str(shared_data / "srtctl-output/sa-bench-run/logs/benchmark.out")
    spec = json.dumps(filter_spec(load_signatures()))
    done = subprocess.run([oldest, "-Bc", script, log], input=spec, text=True, capture_output=True, cwd=ROOT)
    assert json.loads(done.stdout) == json.loads(json.dumps(watcher.log_filter.read(log, "x.out", None)))


def test_a_long_prefix_does_not_make_two_errors_one(run):
    prefix = "(EngineCore_DP0 pid=1) (RayWorkerWrapper pid=2) ERROR 03-02 10:00:00 [multiproc_executor.py:9]"
    run.say(PREFILL, *[f"{prefix} Mooncake transfer failed"] * 99, f"{prefix} NIXL_ERR_NOT_FOUND")
    snapshot = diagnose(run.directory)
    assert (snapshot.cause.repeats, snapshot.cause.consequences, snapshot.failures[-1].line) == (99, 1, 100)


@pytest.mark.parametrize("number", [b"0", b"7", b"200"])
def test_a_line_fares_the_same_after_one_that_differs_only_in_its_numbers(number):
    spec = filter_spec(load_signatures())
    lines = (ROOT / "tests/diagnosis/signatures/excerpts.txt").read_bytes().splitlines()
    differing = 0
    fresh, primed = LineRules(spec["faults"], spec["prefix"]), LineRules(spec["faults"], spec["prefix"])
    for line in {shape_of(line): line for line in lines}.values():
        before = primed.match(re.sub(rb"\b\d+\b", number, line), shape_of(line))
        expected = fresh.match(line, shape_of(line))
        assert primed.match(line, shape_of(line)) == expected, line
        differing += bool(before) != bool(expected)
    assert differing


def test_of_a_progress_bar_only_the_last_state_is_sent(tmp_path):
    bar = {"name": "bar", "anchors": ["shards:"], "pattern": r"shards: +(\d+)%"}
    log_filter = LogFilter(filter_spec(load_signatures()) | {"latest": [bar]})
    (tmp_path / "a.out").write_bytes(HEALTHY + b"\rshards: 1%\rshards: 2%\rshards: 41%\rshards: 4")
    items, _, _ = log_filter.read(str(tmp_path / "a.out"), "a.out", None)
    assert [(item["values"], item["line"]) for item in items if item["is"] == "latest"] == [(["41"], 2)]
