"""The variables that InferenceX's workflows export for a job, before they call its launcher."""

import copy
import hashlib
import json
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from tui.runs.model import Task
from tui.secrets import is_secret

# The workflows' secrets. They are passed on from sweeptop's own environment.
_FORWARDED_SECRETS = ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "MODAL_TOKEN_ID", "MODAL_TOKEN_SECRET")

_CONSTANTS = {
    "RANDOM_RANGE_RATIO": "0.8",
    "SWEBENCH_USE_MODAL": "true",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONPYCACHEPREFIX": "/tmp/inferencex-pycache",
    "REQUIRE_POWER": "0",
    "AIPERF_EXPERIMENTAL_FAST": "0",
    "EVAL_LIMIT": "",
    "SWEBENCH_GEN_MODE": "",
}
_SINGLE_NODE_CONSTANTS = {
    "HF_HUB_CACHE": "/mnt/hf_hub_cache/",
    "RESULT_DIR": "/workspace/results",
    "AIPERF_FAILED_REQUEST_THRESHOLD": "0.10",
    "SALLOC_EXCLUDE": "b300-005,b300-006",
    "GITHUB_STEP_SUMMARY": "",
}
_LIKE_NAMED = (
    "exp-name",
    "model",
    "model-prefix",
    "image",
    "framework",
    "precision",
    "spec-decoding",
    "recipe-fingerprint",
    "kv-p2p-transfer",
    "kv-offloading",
)
_SIZES = {"TP": "tp", "PP_SIZE": "pp", "DCP_SIZE": "dcp-size", "PCP_SIZE": "pcp-size"}
_ROLES = ("prefill", "decode")
# The fields that say what a result is a result of, by the variable that carries each.
_ROW_FIELDS = {
    **_SIZES,
    "IMAGE": "image",
    "MODEL": "model",
    "ISL": "isl",
    "OSL": "osl",
    "EP_SIZE": "ep",
    "DP_ATTENTION": "dp-attn",
    "GPU_COUNT": "gpus-per-worker",
    "SPEC_DECODING": "spec-decoding",
}
_ROLE_FIELDS = {
    **_SIZES,
    "NUM_WORKERS": "num-worker",
    "EP": "ep",
    "DP_ATTN": "dp-attn",
    "GPUS_PER_WORKER": "gpus-per-worker",
}
# Upstream's limit, which leaves room for what its tools put before and after the name.
_RESULT_NAME_BYTES = 120
_RESULT_HASH_DIGITS = 20

Row = Mapping[str, Any]


def is_agentic(row: Row) -> bool:
    return bool(row.get("scenario-type") == "agentic-coding")


def is_multinode(row: Row) -> bool:
    return "prefill" in row


def task_environment(task: Task, runner_name: str, overrides: Mapping[str, str]) -> dict[str, str]:
    return job_environment(
        task.row, task.concs, runner_name, evaluate=task.evaluate, overrides=overrides, exports=task.exports
    )


def job_environment(
    row: Row,
    concs: Sequence[int],
    runner_name: str,
    *,
    evaluate: bool,
    overrides: Mapping[str, str],
    exports: Mapping[str, str | None] | None = None,
) -> dict[str, str]:
    """The variables of one job, whose `row` is as upstream's generator writes it, at the points `concs`.

    `exports` are what the job's layout adds to the variables that all layouts have, or removes by None.
    """
    agentic = is_agentic(row)
    backend = row.get("kv-offload-backend")
    env: dict[str, Any] = {
        **{field.upper().replace("-", "_"): row.get(field) for field in _LIKE_NAMED},
        "ISL": row.get("isl", 0),
        "OSL": row.get("osl", 0),
        "MAX_MODEL_LEN": row.get("max-model-len", 0),
        "DISAGG": row.get("disagg", False),
        "RUN_EVAL": evaluate,
        "EVAL_ONLY": evaluate,
        "SCENARIO_TYPE": row.get("scenario-type", "fixed-seq-len"),
        "SCENARIO_SUBDIR": "agentic/" if agentic else "fixed_seq_len/",
        "IS_AGENTIC": int(agentic),
        "KV_OFFLOAD_BACKEND": backend.get("name") if isinstance(backend, dict) else backend,
        "KV_OFFLOAD_BACKEND_METADATA": backend,
        "ROUTER_METADATA": row.get("router"),
        "DURATION": row.get("duration", 3600),
        "RUNNER_TYPE": row.get("runner"),
        "RUNNER_NAME": runner_name,
        **(_multi_node(row, concs, evaluate) if is_multinode(row) else _single_node(row, concs[0])),
        **_CONSTANTS,
    }
    if "offloading" in row:  # the spelling before kv-offloading
        env["OFFLOADING"] = row["offloading"]
    text = {name: _text(value) for name, value in env.items()}
    for name, value in (exports or {}).items():
        if value is None:
            text.pop(name, None)
        else:
            text[name] = value
    text.update(overrides)
    text.update(_result_names(text, is_multinode(row)))
    sizes = [text.get(name, "") for name in ("TP", "PP_SIZE", "PCP_SIZE")]
    if not is_multinode(row) and all(size.isdecimal() for size in sizes):
        text.setdefault("GPU_COUNT", str(math.prod(map(int, sizes))))
    return {**text, **additional_settings(row), **overrides}


def with_variable(row: Row, name: str, text: str) -> dict[str, Any]:
    """A copy of the row in which the field behind a variable, if there is one, has the variable's value."""
    changed: dict[str, Any] = copy.deepcopy(dict(row))
    role, _, suffix = name.partition("_")
    if role.lower() in _ROLES:
        block, field = changed.get(role.lower(), {}), _ROLE_FIELDS.get(suffix)
    else:
        block, field = changed, _ROW_FIELDS.get(name)
    before = block.get(field)
    if isinstance(before, bool) and text in ("true", "false"):
        block[field] = text == "true"
    elif type(before) is int and text.isascii() and text.isdecimal():
        block[field] = int(text)
    elif isinstance(before, str):
        block[field] = text
    return changed


def secrets_for(env: Mapping[str, str]) -> dict[str, str]:
    """Every secret that a job with these variables gets."""
    forwarded = {name: os.environ[name] for name in _FORWARDED_SECRETS if os.environ.get(name)}
    return forwarded | {name: value for name, value in env.items() if is_secret(name)}


def additional_settings(row: Row) -> dict[str, str]:
    """Prefill's, then decode's. The later one wins."""
    items = (str(item) for role in _ROLES for item in row.get(role, {}).get("additional-settings") or ())
    return {name.strip(): value for name, equals, value in (item.partition("=") for item in items) if equals}


def recipe_variable(env: Mapping[str, str], *, evaluate: bool) -> str:
    """The variable that names the job's recipe."""
    name = "SRT_RECIPE" if env.get("SRT_RECIPE") else "CONFIG_FILE"
    return f"EVAL_{name}" if evaluate and env.get(f"EVAL_{name}") else name


def _single_node(row: Row, conc: int) -> dict[str, Any]:
    return {
        **{name: row.get(field, 1) for name, field in _SIZES.items()},
        "EP_SIZE": row.get("ep", 1),
        "DP_ATTENTION": row.get("dp-attn", False),
        "CONC": conc,
        "TOTAL_CPU_DRAM_GB": row.get("total-cpu-dram-gb", 0),
        **_SINGLE_NODE_CONSTANTS,
    }


def _multi_node(row: Row, concs: Sequence[int], evaluate: bool) -> dict[str, Any]:
    env: dict[str, Any] = {
        "IS_MULTINODE": True,
        "CONC_LIST": " ".join(map(str, concs)),
        "CONC": concs[0] if is_agentic(row) else None,
        "EVAL_CONC": max(concs) if evaluate and not is_agentic(row) else None,
        "TOTAL_CPU_DRAM_GB": row.get("total-cpu-dram-gb", 600),
        "POWER_PRODUCER_SHA": None,
    }
    for role in _ROLES:
        block = row.get(role, {})
        values = {
            "NUM_WORKERS": block.get("num-worker"),
            **{name: block.get(field, 1) for name, field in _SIZES.items()},
            "EP": block.get("ep", 1),
            "DP_ATTN": block.get("dp-attn", False),
            "HARDWARE": block.get("hardware"),
        }
        env.update({f"{role.upper()}_{name}": value for name, value in values.items()})
    return env


def _result_names(env: Mapping[str, str], multinode: bool) -> dict[str, str]:
    """RESULT_FILENAME. Layouts that have RESULT_FILENAME_BASE count the attempt in it, and shorten it."""
    point, runner = _point_name(env, multinode), env["RUNNER_NAME"]
    if "RESULT_FILENAME_BASE" not in env:
        return {"RESULT_FILENAME": f"{point}_{runner}"}
    base = name = f"{point}_a1_{runner}"
    encoded = base.encode(errors="replace")
    if len(encoded) > _RESULT_NAME_BYTES:
        start = encoded[: _RESULT_NAME_BYTES - _RESULT_HASH_DIGITS - 1].decode(errors="ignore")
        name = f"{start}-{hashlib.sha256(encoded).hexdigest()[:_RESULT_HASH_DIGITS]}"
    return {"RESULT_FILENAME_BASE": base, "RESULT_FILENAME": name}


def _point_name(env: Mapping[str, str], multinode: bool) -> str:
    def shape(prefix: str, **more: str) -> str:
        parts = {"tp": "TP", "pp": "PP_SIZE", "dcp": "DCP_SIZE", "pcp": "PCP_SIZE", **more}
        return "-".join(label + env[prefix + name] for label, name in parts.items())

    if multinode:
        shapes = {role: shape(f"{role.upper()}_", ep="EP", dp="DP_ATTN", nw="NUM_WORKERS") for role in _ROLES}
        topology = "_".join(f"{role}-{text}" for role, text in shapes.items())
    else:
        topology = shape("", ep="EP_SIZE", dpa="DP_ATTENTION")
    concs = env["CONC_LIST" if multinode else "CONC"].replace(" ", "x")
    return (
        f"{env['EXP_NAME']}_{env['PRECISION']}_{env['FRAMEWORK']}_{topology}_disagg-{env['DISAGG']}"
        f"_spec-{env['SPEC_DECODING']}_conc{concs}"
    )


def _text(value: Any) -> str:
    if value is None:
        return ""
    return json.dumps(value) if isinstance(value, bool | dict) else str(value)
