"""A recipe or script as a flat table of settings, which is what diffs and siblings compare."""

import math
from typing import Any, NamedTuple

from tui.catalog.recipes.values import token
from tui.secrets import HIDDEN, is_secret
from tui.text import sanitize

Key = tuple[str, ...]


class Setting(NamedTuple):
    path: Key  # as spelt in the file; it carries on into JSON inside a string
    value: Any
    line: int  # the line that defines it, which may be under an anchor or in `base`
    token: str  # equal for values that mean the same, such as 8 and "8"

    @property
    def shown(self) -> Any:
        """The value as plain JSON, without secrets or escapes."""
        return _safe(self.path[-1], self.value)

    @property
    def text(self) -> str:
        """The value on one line, for people."""
        value = self.shown
        return " ".join((str(value) if isinstance(value, str | float) else token(value)).split()) or '""'


def _safe(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {sanitize(key): _safe(key, item) for key, item in value.items()}
    if isinstance(value, list):
        before = [name, *map(str, value)]  # as in ["--api-key", "..."]
        return [_safe(name if is_secret(name) else before[at], item) for at, item in enumerate(value)]
    if value is None or isinstance(value, bool):
        return value
    if is_secret(name) and value != "" and not str(value).startswith("$"):
        return HIDDEN
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return sanitize(value) if isinstance(value, str) else value


class Comparable:
    """Something whose settings can stand in a column of a diff."""

    name: str  # unique in a catalog: the file, and the selector of a variant
    file: str

    @property
    def settings(self) -> dict[Key, Setting]:
        """By canonical path, in the file's order."""
        raise NotImplementedError

    def line(self, *path: str) -> int:
        """The line of `path` as it is spelt here, or of its nearest parent that exists."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"
