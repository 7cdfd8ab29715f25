"""A recipe's file name, folders and `name` against its content."""

import posixpath
from collections.abc import Iterator

from tui.catalog.topology import Workers
from tui.checks.finding import Place
from tui.checks.names import Claims, Layout, claims, path_claims
from tui.checks.rule import Slip, Slips, listed, on_recipe
from tui.checks.subjects import Sheet

_WORDS = {
    "gpu": ("resources", "gpu_type"),
    "precision": ("model", "precision"),
    "engine": ("backend", "type"),
}
_DRAFT_FLAGS = (
    ("speculative-num-steps",),
    ("speculative-config", "num-speculative-tokens"),
    ("speculative-config", "num-nextn-predict-layers"),
    ("speculative-config", "max-draft-len"),
)


def _names(sheet: Sheet, aspect: str) -> Iterator[tuple[str, Claims]]:
    """The path, and `name` too where it says something else about this aspect."""
    recipe = sheet.recipe
    # The file of several variants may be named for the first, or for none.
    path = posixpath.dirname(recipe.file) + "/" if recipe.selector else recipe.file
    by_path, by_name = path_claims(path.rpartition("recipes/")[2]), claims(sheet.text("name"))
    yield "its path", by_path
    if getattr(by_name, aspect) != getattr(by_path, aspect):
        yield "its name", by_name


def _contradicts(sheet: Sheet, source: str, says: object, has: str, place: Place, topic: str) -> Slip:
    problem, advice = f"The recipe has {has}, but {source} says {says}.", "Correct whichever is wrong."
    if source == "its name":
        return Slip(sheet.at("name"), problem, advice, (place,), topic)
    return Slip(place, problem, advice, (sheet.at("name"),), topic)


@on_recipe("name", "hint")
def lengths(sheet: Sheet) -> Slips:
    isl, osl = sheet.recipe.lengths
    for source, said in _names(sheet, "lengths"):
        if (
            said.lengths
            and isl
            and osl
            and max(abs(said.lengths[0] / isl - 1), abs(said.lengths[1] / osl - 1)) > 0.1
        ):
            place = sheet.at("benchmark", "isl" if said.lengths[0] != isl else "osl")
            says = "/".join(map(str, said.lengths))
            slip = _contradicts(sheet, source, says, f"the lengths {isl}/{osl}", place, "lengths")
            yield slip._replace(severity="warning") if source == "its path" else slip


@on_recipe("name", "hint")
def hardware_precision_and_engine(sheet: Sheet) -> Slips:
    for aspect, path in _WORDS.items():
        has = getattr(claims(sheet.text(*path)), aspect)
        for source, said in _names(sheet, aspect):
            if has and (says := getattr(said, aspect)) and says != has:
                yield _contradicts(sheet, source, says, f"{'.'.join(path)} {has}", sheet.at(*path), aspect)


@on_recipe("name", "hint")
def concurrency(sheet: Sheet) -> Slips:
    runs, place = sheet.recipe.concurrencies, sheet.at("benchmark", "concurrencies")
    workers = sheet.recipe.topology.role(sheet.recipe.generating_role)
    # Some families name the concurrency of one worker.
    meant = {*runs, *(conc / workers.workers for conc in runs if workers and workers.workers)}
    for source, said in _names(sheet, "concs"):
        if runs and said.concs and not meant & set(said.concs):
            yield _contradicts(
                sheet, source, listed(said.concs), f"concurrency {listed(runs)}", place, "conc"
            )


@on_recipe("name", "hint")
def workers(sheet: Sheet) -> Slips:
    roles = sheet.recipe.topology.roles
    for source, said in _names(sheet, "workers") if roles and all(w.workers for w in roles) else ():
        has = " and ".join(f"{w.workers} {w.role}" for w in roles) + " workers"
        # Some families count nodes.
        counts = (tuple(w.workers for w in roles), tuple(w.nodes for w in roles))
        if said.workers and said.workers not in counts:
            wrong = roles[0] if said.workers[0] != roles[0].workers else roles[-1]
            says = "{}P{}D".format(*said.workers)
            yield _contradicts(sheet, source, says, has, sheet.at_resource(wrong.role, "workers"), "workers")


def _fits(layout: Layout, workers: Workers) -> bool:
    if layout.gpus not in (workers.gpus_each, workers.tp):
        return False
    if layout.kind == "tp":  # often written for any layout without DP attention
        return not workers.dp_attention or layout.gpus != workers.gpus_each
    return layout.gpus == 1 or workers.dp_attention == (layout.kind == "dep")


@on_recipe("name", "hint")
def parallelism(sheet: Sheet) -> Slips:
    for source, said in _names(sheet, "layouts"):
        for role, layout in said.layouts.items():
            found = sheet.recipe.topology.role(role)
            if found and found.tp and found.gpus_each and not _fits(layout, found):
                place = sheet.at_flag(role, "tp", "dp")
                yield _contradicts(sheet, source, layout, f"{role} {found.mode}", place, "parallelism")


@on_recipe("name", "hint")
def speculation(sheet: Sheet) -> Slips:
    recipe = sheet.recipe
    for source, said in _names(sheet, "speculative") if recipe.engine else ():
        if said.speculative is not None and said.speculative != recipe.speculative:
            says, has = ("it speculates", "no speculation") if said.speculative else ("none", "speculation")
            yield _contradicts(sheet, source, says, has, sheet.at_speculation, "speculation")


@on_recipe("name", "hint")
def draft_tokens(sheet: Sheet) -> Slips:
    recipe = sheet.recipe
    draft = next(filter(None, (recipe.flag(recipe.generating_role, *names) for names in _DRAFT_FLAGS)), None)
    for source, said in _names(sheet, "draft_tokens"):
        if draft and said.draft_tokens and draft.token != str(said.draft_tokens):
            says, has = f"mtp{said.draft_tokens}", f"{draft.text} draft tokens"
            yield _contradicts(sheet, source, says, has, sheet.of(draft), "draft")


@on_recipe("name", "hint")
def batch_size(sheet: Sheet) -> Slips:
    capacity = sheet.recipe.capacity if sheet.recipe.engine == "trtllm" else None
    for source, said in _names(sheet, "batch"):
        if capacity and said.batch and str(said.batch) != capacity.cap.token:
            has = f"{capacity.cap.path[-1]} {capacity.cap.text}"
            yield _contradicts(sheet, source, f"batch{said.batch}", has, sheet.of(capacity.cap), "batch")
