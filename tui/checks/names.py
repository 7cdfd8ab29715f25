"""What a name says about its content: `8k1k/ctx1dep4_gen5tep4_batch8_mtp3.yaml`, `dsr1-fp8-h200-trt`."""

import re
from functools import lru_cache
from typing import NamedTuple, TypeVar

_T = TypeVar("_T")


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])")


_GPU = _word(r"g?h[12]00|g?b[23]00|a100|mi\d{3}x|rtx\d{4}[a-z]*")
_PRECISION = _word(r"(?:mx|nv)?(fp4|fp8)|(bf16|int4)")
_LENGTHS = _word(r"(?:isl)?(\d{1,3})k(?:_osl)?(\d{1,3}k|256|512)")
_WORKERS = _word(r"(\d{1,3})p_?(\d{1,3})d|ctx(\d{1,3})[a-z0-9]*(?:_[dt]e?p\d+)?_gen(\d{1,3})[a-z0-9]*")
_LAYOUT = _word(r"(?:(ctx|gen)\d{1,3}_?)?(dep|tep|tp)(\d{1,3})")
_CONC = _word(r"(?:conc?|ccu|c)(\d{1,6})")
_BATCH = _word(r"batch(\d{1,5})")
_SPECULATION = _word(r"(stp|no-?mtp|mtp0)|mtp(\d?)|eagle\d?|dspark\d?")
_DISAGG = _word("(dis)?agg")
_ENGINE = _word("sglang|vllm|atom|trt|trtllm|tensorrt|tensorrtllm")
_ANOTHER_AXIS = re.compile(r"(?:pp|dp|cp|(?<![dt])ep|\dx[a-z]+)\d")


class Layout(NamedTuple):
    """`tp` is tensor parallelism alone, `tep` adds expert parallelism, `dep` DP attention."""

    kind: str
    gpus: int

    def __str__(self) -> str:
        return f"{self.kind}{self.gpus}"


class Claims(NamedTuple):
    """None or empty where the name is silent, or says two things."""

    gpu: str | None
    precision: str | None
    engine: str | None
    lengths: tuple[int, int] | None
    workers: tuple[int, int] | None
    layouts: dict[str, Layout]  # by role
    concs: tuple[int, ...]
    batch: int | None
    speculative: bool | None
    draft_tokens: int | None
    disagg: bool | None


@lru_cache(maxsize=8192)
def claims(name: str) -> Claims:
    name = name.lower()
    lengths = _LENGTHS.findall(name)
    workers = _WORKERS.search(name)
    counts = [int(count) for count in workers.groups() if count] if workers else []
    speculation = _SPECULATION.findall(name)
    disagg = _only([bool(prefix) for prefix in _DISAGG.findall(name)])
    return Claims(
        gpu=_only(_GPU.findall(name)),
        precision=_only([float_ or other for float_, other in _PRECISION.findall(name)]),
        engine=_only(["trtllm" if word.startswith("t") else word for word in _ENGINE.findall(name)]),
        lengths=_only(
            [(int(isl) * 1024, int(osl[:-1]) * 1024 if "k" in osl else int(osl)) for isl, osl in lengths]
        ),
        workers=(counts[0], counts[1]) if counts else None,
        layouts=_layouts(name, bool(counts) or disagg),
        concs=tuple(map(int, _CONC.findall(name))),
        batch=_only([int(size) for size in _BATCH.findall(name)]),
        speculative=_only([not without for without, _ in speculation]),
        draft_tokens=_only([int(depth) for _, depth in speculation if depth]),
        disagg=disagg,
    )


def path_claims(path: str) -> Claims:
    """Workers and layouts come from the file's own name; its folders may add the rest."""
    own, whole = claims(path.rpartition("/")[2]), claims(path)
    return whole._replace(workers=own.workers, layouts=own.layouts, concs=own.concs, batch=own.batch)


def _layouts(name: str, disagg: bool | None) -> dict[str, Layout]:
    found = [(side, Layout(kind, int(size))) for side, kind, size in _LAYOUT.findall(name)]
    if _ANOTHER_AXIS.search(name):
        return {}
    if any(side for side, _ in found):
        return {"prefill" if side == "ctx" else "decode": layout for side, layout in found if side}
    roles = {True: ("prefill", "decode"), False: ("aggregated",), None: ()}[disagg]
    return dict(zip(roles, (layout for _, layout in found), strict=True)) if len(found) == len(roles) else {}


def _only(values: list[_T]) -> _T | None:
    return values[0] if len(set(values)) == 1 else None


def is_amd(gpu: str) -> bool:
    return gpu.startswith("mi")


def same_image(one: str, other: str) -> bool:
    """enroot writes `registry#path` for `registry/path`, and a digest only pins a tag further."""
    names = [re.sub(r"^(docker://)?(docker\.io/)?", "", image.replace("#", "/")) for image in (one, other)]
    if all("@" in name for name in names):
        return names[0] == names[1]
    return names[0].partition("@")[0] == names[1].partition("@")[0]


def is_image(container: str) -> bool:
    """Otherwise it is a file, or an alias that the launcher resolves."""
    return ":" in container and not container.startswith(("/", "$", "{"))
