"""The JSON of runs, points and causes, which outside scripts rely on."""

from typing import TYPE_CHECKING

from msgspec.structs import asdict

from tui.diagnosis.model import Cause, Evaluation, Point
from tui.diagnosis.vitals.documents import health_json, vitals_json
from tui.text import plain

if TYPE_CHECKING:  # `diagnose` has no runs, and starts sooner without them
    from tui.runs.run import Run


def cause_json(cause: Cause | None) -> dict[str, object] | None:
    if cause is None:
        return None
    return {
        "kind": cause.kind,
        "file": plain(cause.file) or None,
        "line": cause.line or None,
        "text": cause.text,
        "worker": cause.worker,
        "node": cause.node,
        "phase": cause.phase,
        "repeats": cause.repeats,
        "consequences": cause.consequences,
        "remedy": cause.remedy,
    }


def point_json(point: Point) -> dict[str, object]:
    return {
        "conc": point.conc,
        "state": point.state,
        "cause": cause_json(point.cause),
        "suspicion": cause_json(point.suspicion),
        "completed": point.completed,
        "asked": point.asked,
        "metrics": point.metrics and asdict(point.metrics),
    }


def run_json(run: "Run") -> dict[str, object]:
    task, job = run.task, run.job
    return {
        "run": run.id,
        "sweep": run.sweep,
        "key": run.key,
        "cluster": run.cluster,
        "job_id": run.job_id,
        "state": run.state,
        "cause": cause_json(run.cause),
        "suspicion": cause_json(run.suspicion),
        "provisional": cause_json(run.provisional),
        "points": [point_json(point) for point in run.points],
        "evaluation": evaluation_json(run.evaluation),
        "job": task and task.job,
        "title": run.title,
        "image": run.image,
        "ended": not run.live,
        "stale": run.stale,
        "stage": run.stage,
        "activity": run.activity and run.activity.words,
        "slurm_state": job and job.state,
        "reason": run.reason or None,
        "nodes": run.nodes,
        "gpus": run.gpus,
        "recipe": task and task.recipe_name,
        "commit": task and task.commit,
        "changes": [asdict(change) for change in run.changes],
        "trial": run.trial and {"values": run.trial.values, "kept": run.kept},
        "previous": run.record.previous,
        "directory": run.record.directory or None,
        "logs": [plain(file.path) for file in run.files],
        "note": run.note or None,
        "warnings": run.warnings,
        "vitals": vitals_json(run.vitals),
        "health": health_json(run.health),
        "origin": run.origin,
        "elsewhere": run.elsewhere,
        "user": run.record.user or None,
        "hidden": run.hidden,
        "guess": run.guess and {"key": run.guess.task.key, "job": run.guess.task.job, "why": run.guess.why},
    }


def evaluation_json(evaluation: Evaluation | None) -> dict[str, object] | None:
    if evaluation is None:
        return None
    return {
        "state": evaluation.verdict,
        "scores": dict(evaluation.scores),
        "thresholds": dict(evaluation.thresholds),
    }
