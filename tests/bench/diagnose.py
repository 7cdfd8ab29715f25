"""The log filter's benchmarks, and made-up lines in the formats of real engines for logs that grow."""

import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.bench.logs import SCALE, real_logs, repeat
from tests.bench.processes import SWEEPTOP
from tui.diagnosis.signatures.load import load_signatures
from tui.diagnosis.spec import filter_spec
from tui.relay.logfilter.filter import LogFilter

SIZE = 1_000_000_000 * SCALE
_TEMPLATES = {
    "sglang": (
        (60, "[2026-03-02 TIME DP{r} TP{r}] Decode batch, #running-req: {n}, #token: {big}, "
             "token usage: 0.{p}, "
             "pre-allocated usage: 0.{p}, #prealloc-req: {r}, #transfer-req: {p}, #retracted-req: 0, "
             "cuda graph: True, gen throughput (token/s): {n}.{p}, #queue-req: {p}"),
        (20, "[2026-03-02 TIME TP{r}] Prefill batch, #new-seq: {r}, #new-token: {big}, #cached-token: {n}, "
             "token usage: 0.{p}, #running-req: {n}, #queue-req: {p}"),
        (19, '[2026-03-02 TIME] INFO:     192.0.2.{p}:{port} - "POST /v1/completions HTTP/1.1" 200 OK'),
        (1, "[2026-03-02 TIME TP{r}] Decode out of memory happened. #retracted_reqs: {r}, "
            "#new_token_ratio: 0.{n} -> 0.{n}"),
    ),
    "vllm": (
        (10, "\x1b[0;36m(APIServer pid={n})\x1b[0;0m INFO 03-02 TIME [loggers.py:257] Engine "
             "00{r}: Avg prompt "
             "throughput: {big}.0 tokens/s, Avg generation throughput: {n}.{r} tokens/s, Running: {n} reqs, "
             "Waiting: {p} reqs, GPU KV cache usage: {p}.{r}%, Prefix cache hit rate: {p}.0%"),
        (60, '\x1b[0;36m(APIServer pid={n})\x1b[0;0m INFO:     192.0.2.{p}:{port} - "POST '
             '/v1/completions HTTP/1.1" 200 OK'),
        (29, "(APIServer pid={n}) INFO 03-02 TIME [async_llm.py:270] Added request cmpl-{id}-0."),
        (1, "(APIServer pid={n}) INFO 03-02 TIME [metrics.py:98] KV Transfer metrics: Num "
             "successful transfers={n}, "
            "Num failed transfers=0, errors=0, Avg xfer time (ms)={p}.{n}"),
    ),
    "trtllm": (
        (70, "[03/02/2026-TIME] [TRT-LLM] [RANK {r}] [I] iter = {big}, global_rank = {r}, rank = {r}, "
             "currank_total_requests = {n}/{big}, host_step_time = {p}.{big}ms, num_scheduled_requests: {n}, "
             "states = {{'num_ctx_requests': {r}, 'num_ctx_tokens': {n}, 'num_generation_tokens': {n}}}"),
        (29, "2026-03-02TTIME.{big}Z  INFO dynamo_runtime::pipeline::network::ingress::push_handler: "
             "request completed request_id={id}"),
        (1, "2026-03-02TTIME.{big}Z  WARN dynamo_llm::kv_router: metrics poll timed out, "
             "retrying request_id={id}"),
    ),
}  # fmt: skip
ENGINES = tuple(_TEMPLATES)
FLOOD = (
    "[2026-03-02 TIME TP{r}] Decode transfer failed for request rank={r} decode_req.req.rid='{id}' "
    "with exception KVTransferError(bootstrap_room={big}): Failed to get kvcache from prefill instance"
)


def engine_lines(engine, count, seed=0, flood=0.0, minute="10:00"):
    """One minute of a healthy log of one of ENGINES, each line with its newline.

    A share `flood` of the lines are one repeated error instead.
    """
    rng = random.Random(seed)
    weights, templates = zip(*_TEMPLATES[engine], strict=True)
    for index, template in enumerate(rng.choices(templates, weights, k=count)):
        line = (FLOOD if rng.random() < flood else template).format(
            r=rng.randrange(8),
            p=rng.randrange(10, 99),
            n=rng.randrange(9000),
            big=rng.randrange(100_000, 999_999),
            port=rng.randrange(30000, 60000),
            id=f"{rng.getrandbits(128):032x}",
        )
        yield line.replace("TIME", f"{minute}:{index * 60 // count:02}") + "\n"


def _timed(command, **options):
    """Seconds by the clock and of CPU."""
    began, busy = time.perf_counter(), _busy_seconds()
    subprocess.run(command, capture_output=True, **options)
    return time.perf_counter() - began, _busy_seconds() - busy


def _busy_seconds():
    """Of the whole machine, since nobody waits for the greps of `diagnose`'s processes."""
    user, nice, system = Path("/proc/stat").read_text().split()[1:4]
    return (int(user) + int(nice) + int(system)) / os.sysconf("SC_CLK_TCK")


def diagnose_against_grep(size):
    """The times of the whole command, and of `grep -ciF` with the same literals. Each log grows alike."""
    with tempfile.TemporaryDirectory() as directory:
        contents = real_logs()
        logs = [Path(directory, f"node{index:02}_decode_w{index}.out") for index in range(len(contents))]
        for log, content in zip(logs, contents, strict=True):
            repeat(log, content, len(content) * size / sum(map(len, contents)))
        literals = "\n".join(filter_spec(load_signatures())["literals"])
        command = [*SWEEPTOP, "diagnose", directory, "--json"]
        (found,) = json.loads(subprocess.run(command, capture_output=True).stdout)
        assert found["cause"] and found["vitals"]
        grep, plain = ["grep", "-aciF", "-e", literals, *logs], {**os.environ, "LC_ALL": "C"}
        rounds = [(*_timed(command), *_timed(grep, env=plain)) for _ in range(3)]
        return map(statistics.median, zip(*rounds, strict=True))


def following(files=64, lines_per_second=20_000, polls_per_second=7, seconds=10):
    """The share of the time that the log filter and its grep take to keep up with growing logs."""
    log_filter = LogFilter(filter_spec(load_signatures()))
    per_poll = -(-lines_per_second // (files * polls_per_second))
    lines = [list(engine_lines(engine, per_poll * polls_per_second * seconds)) for engine in ENGINES]
    cursors, spent = {}, 0.0
    with tempfile.TemporaryDirectory() as directory:
        for start in range(0, len(lines[0]), per_poll):
            for index in range(files):
                path = f"{directory}/{index}.out"
                with open(path, "a") as file:
                    file.writelines(lines[index % len(lines)][start : start + per_poll])
                began = time.perf_counter()  # which includes the wait for grep
                _, cursors[index], _ = log_filter.read(path, f"{index}.out", cursors.get(index))
                spent += time.perf_counter() - began
    return spent / seconds


def measure():
    """Rows of (work, measured, target, whether it holds)."""
    ours, our_cpu, grep, grep_cpu = diagnose_against_grep(SIZE)
    busy = following()
    return [
        (
            f"`diagnose` on {SIZE / 1e9:g} GB of real logs, with vitals",
            f"{ours / grep:.2f}x ({ours:.1f} s against {grep:.1f} s; {our_cpu / grep_cpu:.2f}x by CPU)",
            "1.5x `grep -iF` at most",
            ours <= 1.5 * grep,
        ),
        (
            "Filtering 64 logs that grow by 20,000 lines/s",
            f"busy {busy:.0%} of the time",
            "keeps up: under 100%",
            busy < 1,
        ),
    ]
