"""`PATH=VALUE` edits, applied to a copy of a recipe or to a job's variables."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from tui import yamlfile
from tui.catalog.recipes.values import canonical
from tui.errors import FileError, SweeptopError
from tui.runs.model import AppliedChange
from tui.secrets import HIDDEN, is_secret, redact
from tui.text import did_you_mean

VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

Steps = tuple[str | int, ...]

# Sections that srtctl knows and many recipes leave out, so that naming one is no misspelling.
_OPTIONAL_SECTION = re.compile(
    r"slurm|sbatch_directives|srun_options|health_check|infra|(.*_)?env(ironment)?"
)
_HOLDS_TEXT = re.compile(r"sbatch_directives|(.*_)?env(ironment)?")
_TIME = re.compile(r"(?:(\d{1,4})-)?(\d{1,6})(?::(\d{1,2}))?(?::(\d{1,2}))?")
_TIME_IN_WORDS = re.compile(r"(?:(\d{1,4})d)?(?:(\d{1,4})h)?(?:(\d{1,6})m(?:in)?)?")
# How alike a new name and a known one must be for the new one to be taken for a misspelling.
_NEAR_MISS = 0.85
# A password may be all digits. A smaller number under a name such as `max_adapter_token` is a count.
_LEAST_NUMERIC_SECRET = 100_000
# What a role of schema 2 holds besides engine flags and variables.
_ROLE_FIELDS = (
    "nodes",
    "workers",
    "gpus",
    "gpu_indices",
    "engine",
    "args",
    "env",
    "extra_args",
    "kv_events",
    "srun_options",
)
# What a value is, how such a one is written, and what may replace it without a remark.
_SORTS = (
    ("true or false", "true|false", "true|false"),
    ("a whole number", r"-?\d+", r"-?\d+"),
    ("a fraction", r"0\.\d+", r"0?\.\d+|0|1(\.0*)?"),
    ("a number", r"-?\d+\.\d+", r"-?[\d.]+(e[-+]?\d+)?|inf"),
)


def split_assignment(text: str) -> tuple[str, str]:
    path, equals, value = text.partition("=")
    if not equals or not path.strip("+ "):
        raise SweeptopError(f"'{text}' is not of the form PATH=VALUE, as in decode.mem-fraction-static=0.8.")
    return path.strip(), value


def names_a_variable(path: str) -> bool:
    return path.isupper() and VARIABLE.fullmatch(path.removeprefix("+")) is not None


def set_variable(env: Mapping[str, str], path: str, value: str) -> AppliedChange:
    """Checks the name against those that the job has; `+NAME` adds one that only looks misspelt."""
    name = path.removeprefix("+")
    if not VARIABLE.fullmatch(name):
        hint = did_you_mean(name.upper().replace("-", "_"), env)
        raise SweeptopError(
            f"This job has no recipe, so only its variables can be set, and not '{name}'.{hint}"
        )
    if name == path and name not in env and (close := get_close_matches(name.upper(), env, 1, _NEAR_MISS)):
        raise SweeptopError(
            f"The job has no variable {name}. Did you mean '{close[0]}'? To add it as it is, write +{name}."
        )
    return _change(name, env.get(name), value)


def set_value(recipe: dict[str, Any], path: str, text: str) -> AppliedChange:
    """Edits `recipe` in place. The end of a path will do if it is unique, and `null` removes the value."""
    steps = _resolve(recipe, path)
    before = value_at(recipe, steps)
    holds_text = len(steps) > 1 and _HOLDS_TEXT.fullmatch(str(steps[-2])) is not None
    after = _parse(text, as_text=holds_text or isinstance(before, str))
    if isinstance(before, dict) and not isinstance(after, dict | None):
        example = next(iter(before), "NAME")
        raise SweeptopError(f"{dotted(steps)} is a section. Name a value in it, such as {path}.{example}.")
    put(recipe, steps, after)
    return _change(dotted(steps), before, after)


def doubts(changes: Iterable[AppliedChange]) -> Iterator[str]:
    """Remarks on new values of another sort than the old, which are often typing mistakes."""
    for change in changes:
        if not (change.before and change.after):
            continue
        for sort, was, may_be in _SORTS:
            if re.fullmatch(was, change.before, re.IGNORECASE):
                if not re.fullmatch(may_be, change.after.strip(), re.IGNORECASE):
                    yield f"{change.path} was {sort}, and '{change.after}' is not. Is that meant?"
                break


def put(recipe: dict[str, Any], steps: Steps, value: Any) -> None:
    """Sets a value, making the sections above it. None removes it."""
    parent: Any = recipe
    for step in steps[:-1]:
        if value_at(parent, (step,)) is None:
            parent[step] = {}
        parent = parent[step]
        if not isinstance(parent, dict | list):
            raise SweeptopError(f"{dotted(steps)} cannot be set: '{step}' holds a value, not a section.")
    if value is not None:
        parent[steps[-1]] = value
    elif value_at(parent, steps[-1:]) is not None:
        del parent[steps[-1]]


def value_at(value: Any, steps: Iterable[str | int]) -> Any:
    try:
        for step in steps:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def leaves(value: Any, above: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    """Every value that is not a section, with its path."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(item, (*above, key))
    else:
        yield above, value


def dotted(steps: Steps) -> str:
    return ".".join(map(str, steps))


def masked(value: Any, name: str = "") -> Any:
    """A copy without secrets, whether a name or a shape gives them away."""
    if isinstance(value, dict):
        return {key: masked(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item, name) for item in value]
    if type(value) is int and is_secret(name) and value >= _LEAST_NUMERIC_SECRET:
        return HIDDEN
    if isinstance(value, str):
        return HIDDEN if is_secret(name) and value and not value.startswith("$") else redact(value)
    return value


def parse_time_limit(text: str) -> int | None:
    """Seconds, from any form that Slurm takes or from `1h30m`. None if it is neither."""
    text = "".join(text.lower().split())
    if found := _TIME.fullmatch(text):
        days, *clock = found.groups()
        units = (3600, 60, 1) if days or clock[2] else (60, 1, 0)
        return int(days or 0) * 86400 + sum(int(n or 0) * unit for n, unit in zip(clock, units, strict=True))
    if text and (found := _TIME_IN_WORDS.fullmatch(text)):
        return sum(int(n or 0) * unit for n, unit in zip(found.groups(), (86400, 3600, 60), strict=True))
    return None


def slurm_time(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _change(path: str, before: Any, after: Any) -> AppliedChange:
    def text(value: Any) -> str | None:
        value = masked(value, path)
        return value if isinstance(value, str | None) else json.dumps(value)

    return AppliedChange(path, text(before), text(after))


def _parse(text: str, *, as_text: bool) -> Any:
    """A typed value as YAML reads it, or as it was typed where the setting holds text."""
    word = text.strip()
    if word in ("null", "~"):
        return None
    try:
        value = yamlfile.parse(word.encode(errors="replace"), "the value").value
    except FileError:
        return text
    if isinstance(value, str):
        return value if word[0] in "\"'" and word[-1] == word[0] else text
    if isinstance(value, list | dict):  # some settings are JSON inside a string
        return yamlfile.plain_copy(value) if word[0] == "[" or (word[0] == "{" and not as_text) else text
    return text if as_text or value is None or "#" in word else value


def _resolve(recipe: dict[str, Any], path: str) -> Steps:
    """The place in the recipe that a typed path means. Refuses one that looks misspelt."""
    name = path.removeprefix("+")
    words = re.sub(r"\[(\d+)\]", r".\1", name).split(".")
    if not all(words):
        raise SweeptopError(f"'{name}' is not a path. Join its parts with single dots.")
    words = _spelt_out(recipe, words)
    found, rest = _descend(recipe, words)
    if not found and not _OPTIONAL_SECTION.fullmatch(words[0]):
        found, rest = _abbreviated(recipe, words) or ((), rest)
    parent = value_at(recipe, found)
    if not rest:
        return found
    if isinstance(parent, dict | None):
        close = get_close_matches(canonical(rest[0]), map(canonical, parent or ()), 1, _NEAR_MISS)
        new_value = found and len(rest) == 1 and not close
        if name != path or new_value or (len(rest) == 2 and _OPTIONAL_SECTION.fullmatch(rest[0])):
            return (*found, *rest)
    paths = [dotted(steps) for steps, _ in leaves(parent, found)]
    endings = {".".join(each.split(".")[-len(words) :]): each for each in paths}
    close = get_close_matches(".".join(words), endings, 1)
    hint = f" Did you mean '{endings[close[0]]}'?" if close else ""
    adding = f" To add it as it is, write +{name}." if isinstance(parent, dict) else ""
    raise SweeptopError(f"The recipe has no '{name}'.{hint}{adding}")


def _spelt_out(recipe: dict[str, Any], words: list[str]) -> list[str]:
    """In schema 2, `decode.FLAG` is short for `roles.decode.args.FLAG`, and `decode.NAME` for a variable."""
    roles = recipe.get("roles")
    short = words[1:] if words[0] == "roles" else words
    if not isinstance(roles, dict) or len(short) < 2:
        return words
    role, name = "agg" if short[0] == "aggregated" else short[0], short[1]
    if not isinstance(roles.get(role), dict):
        return words
    if name in roles[role] or name in _ROLE_FIELDS:
        return ["roles", role, *short[1:]]
    is_flag = bool(_descend(roles[role].get("args"), short[1:])[0]) or not names_a_variable(name)
    return ["roles", role, "args" if is_flag else "env", *short[1:]]


def _descend(value: Any, words: Sequence[str]) -> tuple[Steps, Sequence[str]]:
    """The steps that exist, and the words left over. A key may itself hold dots."""
    if not isinstance(value, dict | list):
        return (), words
    keys = range(len(value)) if isinstance(value, list) else value
    known = {canonical(str(key)): key for key in keys} | {str(key): key for key in keys}
    for taken in range(len(words), 0, -1):
        word = ".".join(words[:taken])
        if (key := known.get(word, known.get(canonical(word)))) is not None:
            steps, rest = _descend(value[key], words[taken:])
            return (key, *steps), rest
    return (), words


def _abbreviated(recipe: dict[str, Any], words: Sequence[str]) -> tuple[Steps, Sequence[str]] | None:
    """Like `_descend`, for words that are only the end of a path."""
    sections = {steps[:depth] for steps, _ in leaves(recipe) for depth in range(1, len(steps))}
    tries = [(section, *_descend(value_at(recipe, section), words)) for section in sorted(sections)]
    matches = [((*section, *steps), rest) for section, steps, rest in tries if steps]
    fewest = min((len(rest) for _, rest in matches), default=0)
    best = [(steps, rest) for steps, rest in matches if len(rest) == fewest]
    if len(best) > 1:
        choices = " or ".join(dotted((*steps, *rest)) for steps, rest in best[:4])
        raise SweeptopError(f"'{'.'.join(words)}' could mean {choices}. Write more of the path.")
    return best[0] if best else None
