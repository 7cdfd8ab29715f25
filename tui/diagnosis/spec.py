"""Tells the log filter, which knows nothing of engines or layouts, what to look for."""

from functools import cache
from typing import Any

from tui.diagnosis.lines.marks import BOUNDARIES, IGNORED, LATEST_MARKS, MARKS
from tui.diagnosis.results.job_event import EVENT_KEYS
from tui.diagnosis.results.outcomes import RESULT_KEYS
from tui.diagnosis.results.power import POWER_KEYS
from tui.diagnosis.signatures.load import Signatures
from tui.diagnosis.timestamps import CARRIER_STAMP, STAMP
from tui.diagnosis.vitals import remarks
from tui.diagnosis.vitals.formats import VITALS_SPEC

# What carried a line, not what wrote it.
_PREFIX = (
    rf"(?:{CARRIER_STAMP})?"
    r"(?:[\w.-]+-\d+ +\| )?"  # Docker Compose
    r"(?: *\d+: |\[\d+,\d+\]<std(?:out|err)>:|\[default\d+\]:)?"  # the labels of srun, mpirun and torchrun
    r"(?:\[rank\d+\]: ?)*"  # PyTorch's
)
_FILES = (
    r"(?:^|/)(?:[^/.][^/]*\.(?:out|err|log)|job_event\.json|gpu_metrics\.csv"
    # A long result name is cut and ends in a hash, and may have lost its concurrency that way.
    r"|(?!power_|\.)[^/]*(?:conc|result|-[0-9a-f]{20})[^/]*\.json)$"
)
# A launcher's workspace is a whole checkout, and aiperf's artifacts repeat its output.
_SKIPPED = (
    r"(?:^|/)(?:\.[^/]*|benchmarks|configs|docs|experimental|runners|utils|recipes|src|srt-slurm[^/]*"
    r"|[^/]*venv|node_modules|__pycache__|aiperf_artifacts|agent_out|power|profiles)/?$|(?:[^/]+/){6}"
)
# GNU grep keeps tables for 1,024 states of its automaton, and builds them anew once it has met more. With
# whole anchors that doubles its time. Their starts let hardly any more lines through.
_LITERAL_LENGTH = 14


@cache
def filter_spec(signatures: Signatures) -> dict[str, Any]:
    """The log filter's instructions, as plain JSON. Callers share it, so they must not change it."""
    faults = [
        {
            "anchors": list(each.anchors),
            "pattern": each.wanted,
            "unless": each.unwanted,
            "harmless": each.kind == "none",
        }
        for each in signatures.lines
    ]
    marks = [
        {"name": name, "anchors": list(anchors), "pattern": pattern, "boundary": name in BOUNDARIES}
        for name, anchors, pattern in MARKS
    ]
    latest = [
        {"name": rule.name, "anchors": list(rule.anchors), "pattern": rule.pattern} for rule in LATEST_MARKS
    ]
    anchors = [anchor for each in signatures.lines if each.kind != "none" for anchor in each.anchors]
    return {
        "literals": _fewest([*anchors, *(anchor for mark in MARKS for anchor in mark.anchors)]),
        "faults": faults,
        "marks": [{"anchors": [], "pattern": IGNORED, "harmless": True}, *marks],
        "latest": latest,
        "vitals": VITALS_SPEC,
        "prefix": _PREFIX,
        "stamp": STAMP,
        "result_keys": [*RESULT_KEYS, *POWER_KEYS, *EVENT_KEYS, *remarks.RESULT_KEYS],
        "files": _FILES,
        "skipped": _SKIPPED,
    }


def _fewest(anchors: list[str]) -> list[str]:
    """Short texts of which each anchor holds one. Only ASCII letters change case, as in grep's C locale."""
    starts = {anchor[:_LITERAL_LENGTH].encode().lower().decode() for anchor in anchors}
    kept: list[str] = []
    for start in sorted(starts, key=lambda text: (len(text), text)):
        if not any(shorter in start for shorter in kept):
            kept.append(start)
    return kept
